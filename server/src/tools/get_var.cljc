;; A var's value and metadata, bounded. It reads namespaces' tables and does not `resolve`, which would initialise any
;; class that a dotted symbol names. Nil when there is no such var.
(fn [{:keys [ns qualifier simple-name items value-limit meta-limit]}]
  (let [here (find-ns (symbol ns))
        sym (symbol nil simple-name)
        interned (fn [home] (when home (get (ns-interns home) sym)))
        v (if qualifier
            (interned (or (when here (get (ns-aliases here) (symbol qualifier))) (find-ns (symbol qualifier))))
            (when here (or (interned here) (get (ns-map here) sym))))]
    (when (var? v)
      ;; The root, because this session's own bindings are not the caller's.
      (let [root #?(:bb @v :clj (.getRawRoot ^clojure.lang.Var v) :default @v)
            ;; Only references that give their value at once, and run nothing for it.
            holder (some (fn [[kind word]] (when (instance? kind root) word))
                         #?(:bb [[clojure.lang.Atom "atom"]]
                            :clj [[clojure.lang.Atom "atom"] [clojure.lang.Ref "ref"] [clojure.lang.Agent "agent"]
                                  [clojure.lang.Volatile "volatile"]]
                            :default [[(type (atom nil)) "atom"]]))
            more (dissoc (meta v) :ns :name :file :line :column :col :end-line :end-col :end-column :doc :arglists)]
        {:var (subs (str v) 2)
         :holder holder
         :dynamic (boolean (:dynamic more))
         :value (render (if holder @root root) items value-limit)
         :meta (when (seq more) (render more items meta-limit))}))))
