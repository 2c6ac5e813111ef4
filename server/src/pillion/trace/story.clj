(ns pillion.trace.story
  "Chooses the frames that explain a result, and prints them. The server fits them into an answer, in order of :rank."
  (:require [pillion.runtime :as runtime]
            [pillion.trace.clues :as clues]
            [pillion.trace.record :as record]
            [pillion.trace.values :as values])
  (:import (java.util ArrayList IdentityHashMap Map)
           (pillion.trace.record Frame Lane Run Site)))

(def ^:private most-ordinary 400)
(def ^:private most-weighed 2000)
(def ^:private most-told 80)
(def ^:private innermost 10)
(def ^:private outermost 4)

;;; One frame

(defn- title [{:keys [name inner? line var]}]
  (if inner? (str name "/fn" (when line (str ":" (+ line (::runtime/moved (meta var) 0))))) name))

(defn- locals [view]
  (into [] (comp (filter first) (map #(update % 1 values/regained))) (record/in-scope view)))

(defn- numbering
  "A function that gives a value's place in `table`, where it is printed at two lengths. Both then show the `clue`."
  [^ArrayList table]
  (let [places (IdentityHashMap.)]
    (fn [clue value]
      (let [place (or (.get places value)
                      (let [long-text (values/show value 300)]
                        (.add table [(if (> (count long-text) 70) (values/show value 70) long-text) long-text])
                        (.put places value (dec (.size table)))
                        (dec (.size table))))
            with-clue #(if-let [excerpt (clues/excerpt value % clue)] (str % " <has " excerpt ">") %)]
        (when clue (.set table place (mapv with-clue (.get table place))))
        place))))

(defn- arguments-of [{:keys [^objects arguments] {:keys [params]} :info}]
  (mapv #(values/regained (aget arguments %)) params))

(defn- call [numbering {:keys [kind outcome result nanos clue] {:keys [variadic? opaque?] :as info} :info :as view} with-locals?]
  (let [number (partial numbering clue)
        given (arguments-of view)
        [given more] (if variadic? [(pop given) (peek given)] [given nil])
        spread? (and (counted? more) (<= (count more) 8))]
    {:name (title info)
     :start (= :start kind)
     :opaque (boolean opaque?)
     :args (mapv number (concat given (when spread? more)))
     :rest (when (and more (not spread?)) (number more))
     :result (when outcome (number (values/regained result)))
     :threw (= :threw outcome)
     :nanos nanos
     :locals (if with-locals? (mapv (fn [[local value]] [(str local) (number value)]) (take-last 24 (locals view))) [])}))

;;; The chain

(defn- worth-telling?
  "A macro's function, or the traced code itself, is there only for its locals."
  [{:keys [kind] :as view}]
  (case kind :base false (:thunk :start) (seq (locals view)) true))

(defn- merged
  "One macro may make several functions, each calling the next."
  [views]
  (reduce (fn [chain {:keys [kind name] :as view}]
            (if (and (= :thunk kind (:kind (peek chain))) (= name (:name (peek chain)))) chain (conj chain view)))
          []
          (filter worth-telling? views)))

(defn thrown-from
  "The views of the frames that `e` and its causes came through, the innermost first."
  [^Run run e]
  (let [^Map failures (.failures run)
        origins (locking failures (vec (keep #(.get failures %) (reverse (runtime/causes-of e)))))
        seen (java.util.HashSet.)]
    (filterv #(.add seen (:frame %)) (mapcat record/stack origins))))

(defn open-stack [^Lane lane]
  (vec (record/stack (.top lane))))

;;; The tree

(defn- called
  "How many calls of each name a frame made. Those that were not kept have a name only if it is the same for all."
  [{:keys [kids omitted ^Site omitted-site]}]
  (merge-with + (reduce-kv #(merge-with + %1 {(title (.info ^Site %2)) %3}) {} (frequencies (map #(.site ^Frame %) kids)))
              (when (pos? omitted) {(if omitted-site (title (.info omitted-site)) "") omitted})))

(defn- breadth-first
  "Views, each with the index of the one :above it. Past the first few hundred, only those that lead to something new."
  [roots]
  (loop [nodes (mapv #(assoc % :depth 0) roots) index 0]
    (if (or (= index (count nodes)) (> (count nodes) most-weighed))
      nodes
      (let [{:keys [kids depth novelty]} (nodes index)
            wanted? #(or (< (count nodes) most-ordinary) (pos? %))
            below (comp (map record/view) (filter (comp wanted? :novelty)) (map #(assoc % :above index :depth (inc depth))))]
        (recur (into nodes below (when (wanted? novelty) (reverse kids))) (inc index))))))

(defn- grades
  "For each node: -1 if it has a clue; 0 if it took a branch that no call before it had, which in a test includes the assertions that passed;
  1 if it is slow or the first to take its path here; and more for each repeat. Nil for one that only repeats a long loop."
  [nodes top]
  (let [slow (into #{} (comp (filter #(> (or (:nanos %) 0) 10000000)) (take 3) (map :frame)) (sort-by #(- (or (:nanos %) 0)) nodes))
        counts (java.util.HashMap.)
        before (fn [k] (let [n (.getOrDefault counts k 0)] (.put counts k (inc n)) n))]
    (reduce (fn [grades {:keys [site path novelty above frame depth clue]}]
              (let [same-path (before [site path])
                    repeats (before [above site :repeats])
                    in-long-loop? (pos? (:omitted (if above (nodes above) top) 0))]
                (conj grades
                      (cond clue -1
                            (or (= 2 novelty) (and (zero? depth) (zero? repeats))) 0
                            (or (zero? same-path) (slow frame)) 1
                            (or (and above (nil? (grades above))) (and in-long-loop? (>= repeats 3))) nil
                            :else (+ 2 same-path)))))
            []
            nodes)))

(defn- ranked
  "The indices of the nodes to tell, each after those above it."
  [nodes top]
  (let [grades (grades nodes top)
        lineage #(reverse (take-while some? (iterate (fn [index] (some-> index nodes :above)) %)))]
    (into [] (comp (mapcat lineage) (distinct) (take most-told)) (sort-by grades (filter grades (range (count nodes)))))))

(defn- tree
  "The chosen views in the order of their calls."
  [roots {:keys [top clues]}]
  (let [nodes (breadth-first roots)
        nodes (reduce-kv #(assoc-in %1 [%2 :clue] %3) nodes (clues/origins clues nodes arguments-of))
        ranks (zipmap (ranked nodes top) (range))
        below (group-by (comp :above nodes) (sort (keys ranks)))]
    (for [index (rest (tree-seq any? below nil))]
      (assoc (nodes index) :rank (ranks index)))))

(defn- totals [^Run run]
  (let [sum (IdentityHashMap.)]
    (locking run
      (doseq [[site tally] (.tallies run)] (.put sum site (aclone ^longs tally)))
      (doseq [lane (.lanes run)] (record/add-tallies! sum lane)))
    (let [functions (for [[^Site site ^longs tally] sum :when (.timed site)]
                      {:name (:name (.info site)) :calls (aget tally record/calls) :nanos (aget tally record/own-nanos)})
          by-name (for [[name arities] (group-by :name functions)]
                    {:name name :calls (reduce + (map :calls arities)) :nanos (reduce + (map :nanos arities))})]
      {:calls (reduce + (map :calls by-name)) :slowest (vec (take 3 (sort-by (comp - :nanos) by-name)))})))

(defn elsewhere
  "The calls that were made on other threads."
  [^Run run]
  (mapv #(assoc (record/view %) :elsewhere? true) (locking run (vec (.elsewhere run)))))

(defn tell
  "The :story for the server, and the :frames that it numbers. `top` stands for the caller of the `roots`."
  [run end stack roots {:keys [top] :as options}]
  (let [chain (merged stack)
        skipped (max 0 (- (count chain) innermost outermost))
        chain (if (pos? skipped) (into (subvec chain 0 innermost) (take-last outermost chain)) chain)
        nodes (tree roots options)
        table (ArrayList.)
        number (numbering table)
        chain-calls (vec (map-indexed #(call number %2 (< %1 3)) chain))
        tree-calls (mapv (fn [{:keys [rank depth] :as view}]
                           (assoc (call number view (< rank 3))
                                  :rank rank :depth depth :called (called view) :elsewhere (boolean (:elsewhere? view))))
                         nodes)]
    {:story (assoc (totals run) :end end :chain chain-calls :tree tree-calls :values (vec table) :called (if top (called top) {})
                   :skipped (when (pos? skipped) [innermost skipped]))
     :frames (mapv (fn [view] {:ns (str (:ns (:info view))) :locals (locals view)}) (concat chain nodes))}))

(defn of-throw
  "The chain, and what its innermost frames had called before, apart from the good calls of what then failed."
  [run end stack]
  (let [failing (set (map :site stack))
        earlier (for [view (reverse (take 3 (remove (comp #{:thunk} :kind) stack)))
                      kid (reverse (take 4 (remove (comp failing :site) (map record/view (:kids view)))))]
                  kid)]
    (tell run end stack earlier nil)))

(defn of-value
  "All calls of the run, whose own thread had the frame `base`."
  [run base]
  (let [lift (fn [frame] (let [view (record/view frame)] (when (= :start (:kind view)) view)))
        starts (keep lift (:kids base))
        top (assoc base
                   :kids (mapcat #(if-let [start (lift %)] (:kids start) [%]) (:kids base))
                   :omitted (reduce + (map :omitted (cons base starts)))
                   :omitted-site (let [sites (distinct (map :omitted-site (filter (comp pos? :omitted) (cons base starts))))]
                                   (when-not (next sites) (first sites))))]
    (tell run :value [] (into (mapv record/view (reverse (:kids top))) (elsewhere run)) {:top top})))
