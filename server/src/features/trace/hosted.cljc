;; Calls `code` with the functions of the plan wrapped, and leaves the story as JSON for fetch.cljc.
;; It is one form, which every dialect can be sent. `wrap!` is one of those in wrap/, and `render` and `json` are the
;; runtime's. A frame is a volatile map.
(fn [wrap! render json {:keys [id namespaces vars]} code]
  (let [base (volatile! {:depth -1 :kids [] :called {}})
        top (volatile! base)
        counts (volatile! {:calls 0 :kept 0})
        origin (volatile! nil)
        texts (volatile! [])
        own-thread? #?(:cljs (constantly true)
                       :default (let [own (Thread/currentThread)] #(identical? own (Thread/currentThread))))]
    (letfn [(end! [frame result threw]
              (let [{:keys [parent title]} (vswap! frame assoc :result result :threw threw)
                    repeats (get (:called @parent) title 0)]
                (vreset! top parent)
                (vswap! parent assoc-in [:called title] (inc repeats))
                (when (and (< repeats 4) (or (< (:kept @counts) 2000) (identical? base parent)))
                  (vswap! counts update :kept inc)
                  (vswap! parent update :kids conj frame))
                result))

            (root-cause [e]
              (last (take 12 (take-while some? (iterate ex-cause e)))))

            (recorded [title args call]
              (if (and @top (own-thread?))
                (let [frame (volatile! {:title title :args args :parent @top :depth (inc (:depth @@top)) :kids [] :called {}})]
                  (vswap! counts update :calls inc)
                  (vreset! top frame)
                  (try (end! frame (call) false)
                       (catch #?(:cljs :default :default Throwable) e
                         (when-not (identical? (root-cause e) (first @origin)) (vreset! origin [(root-cause e) frame]))
                         (throw (end! frame e true)))))
                (call)))

            ;; As much of a value as can be printed without computing any of it.
            (tame [value depth]
              (let [inner #(tame % (dec depth))
                    pending? #(try (not (realized? %)) (catch #?(:cljs :default :default Exception) _ false))]
                (cond (and (coll? value) (zero? depth)) '...
                      (seq? value) (loop [s value items []]
                                     (cond (pending? s) (seq (conj items '<lazy>))
                                           (empty? s) (apply list items)
                                           (= 20 (count items)) (seq (conj items '...))
                                           :else (recur (rest s) (conj items (inner (first s))))))
                      (map? value) (cond-> (into {} (map (fn [[k v]] [(inner k) (inner v)])) (take 20 value))
                                     (< 20 (count value)) (assoc '... '...))
                      (coll? value) (cond-> (into (if (set? value) #{} []) (map inner) (take 20 value))
                                      (< 20 (count value)) (conj '...))
                      (fn? value) '<fn>
                      (some #(% value) [nil? string? number? keyword? symbol? boolean? char? inst? uuid?]) value
                      :else (or (some->> (ex-message value) (list 'error)) (symbol "<object>")))))

            ;; The story has to fit in one value.
            (number [value]
              (let [printed #(:text (render (tame value 3) 21 %))
                    room? (< (reduce + (map count (apply concat @texts))) 3000)]
                (dec (count (vswap! texts conj [(printed (if room? 50 12)) (printed (if room? 200 12))])))))

            (told [frame]
              (let [{:keys [title args result threw]} @frame]
                {:name title :args (mapv number (take 6 args)) :result (number result) :threw threw}))

            (tree []
              (let [levels (take-while seq (iterate #(mapcat (comp :kids deref) %) (:kids @base)))
                    ranks (zipmap (take 24 (apply concat levels)) (range))]
                (vec (for [frame (rest (tree-seq any? #(filter ranks (:kids @%)) base))]
                       (assoc (told frame) :rank (ranks frame) :depth (:depth @frame) :called (:called @frame))))))

            (chain [e]
              (let [frames (when (identical? (root-cause e) (first @origin))
                             (take-while #(not (identical? base %)) (iterate (comp :parent deref) (second @origin))))]
                {:chain (mapv told (take 12 frames)) :skipped (when (< 12 (count frames)) [12 (- (count frames) 12)])}))

            (leave-story! [story]
              (let [text (json (merge {:calls (:calls @counts) :chain [] :tree [] :values @texts} story))]
                #?(:cljs (js/Reflect.set js/globalThis (str "pillion-trace-" id) text)
                   :default (System/setProperty (str "pillion-trace-" id) text))))]
      (let [wanted (concat (map (fn [lib] [lib any?]) namespaces)
                           (map (fn [v] (let [v (symbol v)] [(namespace v) #{(name v)}])) vars))
            undos (into [] (mapcat (fn [[lib wanted?]] (wrap! lib wanted? recorded #(some? @top)))) wanted)
            finish! (fn [] (vreset! top nil) (run! (fn [undo] (undo)) (reverse undos)))]
        (try (let [value (code)]
               ;; A lazy value does its work as it is printed.
               (render value 100 11000)
               (finish!)
               (leave-story! {:end :value :tree (tree) :called (:called @base)})
               value)
             (catch #?(:cljs :default :default Throwable) e
               (finish!)
               (leave-story! (assoc (chain e) :end :throw))
               (throw e)))))))
