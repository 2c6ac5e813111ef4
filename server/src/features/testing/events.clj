;; The bindings of a `letfn` around each runner: they turn clojure.test's events into data.
[(show [value]
   (if (instance? Throwable value) (clip (str value) 1000) (:text (render value 30 1000))))
 (brief [value] (:text (render value 10 200)))
 ;; Where two values differ, as lines. Sequences are bounded, since one may be endless.
 (differences [path expected actual]
   (let [at (fn [path text] [(str (when (seq path) (str "at " (brief path) ": ")) text)])
         keyed (fn [expected actual]
                 (mapcat (fn [k]
                           (cond (not (contains? actual k)) (at (conj path k) (str "missing " (brief (get expected k))))
                                 (not (contains? expected k)) (at (conj path k) (str "extra " (brief (get actual k))))
                                 :else (differences (conj path k) (get expected k) (get actual k))))
                         (distinct (concat (keys expected) (keys actual)))))
         indexed #(into (sorted-map) (map-indexed vector) (take 10000 %))]
     (cond (and (sequential? expected) (sequential? actual)) (keyed (indexed expected) (indexed actual))
           (= expected actual) nil
           (and (map? expected) (map? actual) (= (record? expected) (record? actual)))
           (keyed (into {} expected) (into {} actual))

           (and (set? expected) (set? actual))
           (concat (some->> (seq (remove #(contains? actual %) expected)) set brief (str "missing ") (at path))
                   (some->> (seq (remove #(contains? expected %) actual)) set brief (str "extra ") (at path)))

           (and (string? expected) (string? actual) (< 40 (count expected)))
           (let [same (count (take-while true? (map = expected actual)))
                 around #(brief (clip (subs % (max 0 (- same 10))) 50))]
             (at path (str "from character " same ": expected " (around expected) ", actual " (around actual))))

           (seq path) (at path (str "expected " (brief expected) ", actual " (brief actual))))))
 (halt? [e] (or (instance? ThreadDeath e) (interrupted?)))
 (problem [{:keys [type expected actual message file line]}]
   (let [test (meta (first clojure.test/*testing-vars*))
         test-file (or (source-file (:file test)) (:file test))
         failure (when (and (= :error type) (instance? Throwable actual)) (describe-failure actual))
         compared (when (and (seq? actual) (= 'not (first actual)) (seq? (second actual))) (second actual))
         equality? (and (#{'= 'clojure.core/=} (first compared)) (= 3 (count compared)))
         own-frame (last (filter #(= test-file (:file %)) (:frames failure)))]
     {:test (when test (str (:ns test) "/" (:name test)))
      :place (cond own-frame own-frame
                   (or failure (nil? line)) (when (:line test) {:file (source-file test-file) :line (:line test)})
                   (str/ends-with? (str test-file) (str file)) {:file test-file :line line}
                   :else {:file (re-find #".*\.clj[cs]?$" (str file)) :line line})
      :context (not-empty (clojure.test/testing-contexts-str))
      :message (some-> message str (clip 500))
      :form (when (and expected (or equality? failure)) (brief expected))
      :expected (when-not failure (show (if equality? (nth compared 1) expected)))
      :actual (when-not failure (show (if equality? (nth compared 2) actual)))
      :diff (when equality? (vec (take 8 (differences [] (nth compared 1) (nth compared 2)))))
      :failure failure}))
 ;; The server keeps these, for a run that never returns.
 (tell! [results news]
   (progress! (json (merge (select-keys @results [:tests :pass :fail :error]) news))))
 (begin! [results test-name]
   ;; The test before may have set its own interrupt flag, or swallowed the caller's interrupt.
   (Thread/interrupted)
   (when (interrupted?) (throw (InterruptedException.)))
   (swap! results update :tests inc)
   (tell! results {:running test-name}))
 ;; `kind` is :fail or :error.
 (record! [results kind event]
   (let [kept (when (< (count (:problems @results)) 20) [(problem event)])]
     (swap! results #(-> % (update kind inc) (update :problems into kept)))
     (when kept (tell! results {:problems kept}))))]
