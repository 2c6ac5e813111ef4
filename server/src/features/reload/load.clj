;; Evaluates one file's forms in place, so that other namespaces keep the same vars, and yet ends where a fresh JVM would.
;;
;; :scope is "whole" (every form), "changed" (new forms, code, and what those affect) or "affected" (by other files alone).
;; "unsure" is for a file that was loaded in an unknown version: every form but a `def` that holds the app's state.
;; The taint names what has changed. A :soft name matters to forms that use its value while loading. A :hard one, such
;; as a macro, a class or a var that is gone, matters to every form that mentions it.
;; :sharing is "alone", "main" (it loads more files into its namespace) or "guest" (it has no `ns` form).
(fn [{:keys [ns file source forms scope sharing departed multis taint stamp]}]
  (let [target (symbol ns)
        existed? (some? (find-ns target))
        whole? (contains? #{"whole" "unsure"} scope)
        from-file? #(let [defined-in (str (:file (meta (or (:protocol (meta %)) %))))]
                      (or (= source defined-in)
                          (= file defined-in)
                          (and (.isAbsolute (File. defined-in)) (= file (.getCanonicalPath (File. defined-in))))))
        ;; Whether every file that gives the namespace anything is loaded here.
        complete? (or (= "alone" sharing) (and whole? (= "main" sharing)))
        fixtures [:clojure.test/each-fixtures :clojure.test/once-fixtures]
        taint (volatile! {:soft (set (:soft taint)) :hard (set (:hard taint))})
        ;; Old vars that the file has not yet defined again. A fresh JVM would not have them at this point.
        pending (volatile! (case scope
                             ("whole" "unsure") (set (filter #(or complete? (from-file? %)) (vals (interns target))))
                             "changed" (set (keep (interns target) (map symbol departed)))
                             #{}))
        ;; Likewise those that it defines further down, by forms that may not be evaluated again.
        vars-of (let [old-vars (interns target)] #(keep (comp old-vars symbol) (:defines %)))
        ahead (volatile! (set (when (= "changed" scope) (filter from-file? (mapcat vars-of forms)))))
        ;; By name, the functions so far that use it. One that is declared or has methods can change after its callers.
        callers (volatile! {})
        old-methods (when (and existed? complete? (not= "affected" scope))
                      (own-methods target (if whole? any? (set multis))))
        declared (volatile! #{})
        moved? (volatile! nil)
        redefined (volatile! #{})
        result (volatile! {:evaluated 0 :failures [] :reset [] :spared []})
        restore (volatile! nil)
        finished? (volatile! false)
        spared (volatile! [])
        loader (Thread/currentThread)

        taint!
        (fn [kind changed]
          (vswap! taint update kind conj changed)
          (loop [names (get @callers changed)]
            (when-let [reached (seq (remove (:soft @taint) names))]
              (vswap! taint update :soft into reached)
              (recur (doall (mapcat @callers reached))))))

        named-by
        (fn [form own vars]
          (when (seq vars)
            (let [named (disj (into #{} (mapcat meanings) (symbols form (constantly false))) (str *ns* "/" own))]
              (filterv #(named (var-name %)) vars))))

        unborn
        (fn [form own]
          (when (plain? form) (named-by form own (remove @declared (concat @pending @ahead)))))

        ;; Compiles a value that is not computed again, in case what it uses has moved below it.
        check-order!
        (fn [form own]
          (when-let [hidden (seq (unborn form own))]
            (try (run! hide! hidden)
                 (eval (list* 'fn* [] (drop 2 form)))
                 (finally (run! unhide! hidden)))))

        spare!
        (fn [v]
          (vswap! pending disj v)
          (vswap! spared conj (root v))
          (vswap! result update :spared conj (str (state-kind (root v)) " " (var-name v)))
          ;; A file that fills it while loading would now have filled it twice.
          (add-watch (root v) ::spared
                     (fn [& _] (when (identical? loader (Thread/currentThread)) (vswap! result assoc :mismatched true)))))

        evaluate!
        (fn [form changed?]
          (let [before (versions target)
                own (when-not (= "defmethod" (head form)) (defined-name form))
                hidden (unborn form own)
                class-name (when (type-form? form) (str (namespace-munge *ns*) "." own))
                reopened (when (and existed? (= "ns" (head form)) (= target (second form))) (find-ns target))
                ns-meta (meta reopened)]
            (when (and reopened (or whole? changed?))
              (vreset! moved? (watch-names reopened))
              (vreset! restore (clear-requires! reopened)))
            (try (run! hide! hidden)
                 (cond (and changed? (= "defmulti" (head form))) (redefine-multi form)
                       (= "declare" (head form))
                       (do (vswap! declared into (map (ns-interns *ns*) (filter defined? (rest form))))
                           (eval (with-meta (cons (first form) (remove defined? (rest form))) (meta form))))

                       :else (eval form))
                 ;; In Clojure 1.11 an `ns` form replaces the vars that have the name of one of the core's.
                 (finally (run! unhide! (if reopened (keys before) hidden))))
            ;; An `ns` form with a docstring drops the fixtures, and one without keeps those that left the file.
            (when reopened
              (alter-meta! reopened #(cond whole? (apply dissoc % fixtures)
                                           changed? (merge % (select-keys ns-meta fixtures))
                                           :else ns-meta)))
            (vswap! result update :evaluated inc)
            (when (and existed? class-name)
              (vswap! taint update :hard conj class-name))
            (doseq [[v [now-meta now-root]] (versions target)
                    :let [[old-meta old-root] (get before v)
                          extended? (and (protocol? old-root) (protocol? now-root)
                                         (= (:on-interface old-root) (:on-interface now-root)))
                          replaced? (not (or extended? (identical? old-root now-root)))
                          kind (cond (not replaced?) nil
                                     (protocol? old-root) "protocol"
                                     (and class-name old-meta (= (str "->" own) (str (:name old-meta)))) "record type"
                                     :else (state-kind old-root))]
                    :when (or replaced? (not (identical? old-meta now-meta)))]
              (vswap! pending disj v)
              (vswap! ahead disj v)
              (vswap! redefined conj (var-name v))
              (when kind
                (vswap! result update :reset conj (str kind " " (if (= "record type" kind) class-name (var-name v)))))
              (when (and existed? replaced? (or changed? kind class-name))
                (taint! (if (and old-meta (compiled-in? v old-meta old-root)) :hard :soft) (var-name v))))))

        consider!
        (fn [form known?]
          (let [own (defined-name form)
                own-var (when-let [found (and own (find-ns target))] (.findInternedVar ^clojure.lang.Namespace found own))
                ;; Never loaded after all, or since defined anew at the REPL.
                drifted? (and (not= "affected" scope)
                              (case (head form)
                                "def" (not (some-> own-var from-file?))
                                ("defonce" "defmulti" "defprotocol" "defrecord" "deftype") (not (get (ns-map *ns*) own))
                                false))
                hard? (let [named (symbols form (constantly false))]
                        (or (mentions? named (:hard @taint)) (some-> @moved? (some named))))
                uses (disj (used form) own)
                soft? (mentions? uses (:soft @taint))
                changed? (or (not known?) drifted? hard? soft?)
                spare? (and (= "unsure" scope) (= "def" (head form)) (not drifted?) (not hard?) (@pending own-var)
                            (#{"atom" "ref"} (state-kind (root own-var))))
                ;; As in (alter-var-root #'f memoize) or (def f (memoize f)), after f was defined again.
                amends? (and (not (code? form))
                             (mentions? (if own [own] (keep #(when (var-form? %) (second %)) (parts form var-form?)))
                                        @redefined))]
            (when (and existed? own (deferred? form))
              (let [caller (first (meanings own))]
                (if (or soft? (and changed? (= "defmethod" (head form))))
                  (taint! :soft caller)
                  (doseq [callee (mapcat meanings uses)] (vswap! callers update callee conj caller)))))
            (cond spare? (spare! own-var)
                  (or whole? hard? (not known?) drifted? amends?
                      (and soft? (not (deferred? form)))
                      (and (= "changed" scope)
                           (or (code? form) (and @restore (requires? form)) (and (seq old-methods) (adds-method? form)))))
                  (evaluate! form changed?)

                  ;; A macro may declare the names that it is given.
                  (not (plain? form)) (vswap! ahead #(reduce disj % (named-by form own %)))
                  (= "def" (head form)) (check-order! form own))))]

    (try
      (binding [*ns* (or (find-ns target) (the-ns 'user))
                *file* source
                *source-path* (.getName (File. ^String file))
                *warn-on-reflection* *warn-on-reflection*
                *unchecked-math* *unchecked-math*
                *data-readers* *data-readers*
                *assert* *assert*]
        (when existed? (follow! @taint))
        ;; A dependent goes on after a failure, so that every caller of a deleted function is named.
        (doseq [{:keys [line column known] :as written} forms
                :while (or (= "affected" scope) (empty? (:failures @result)))]
          (try (let [form (read-at written)]
                 (when (seq @ahead) (vswap! ahead #(reduce disj % (vars-of written))))
                 (when (and form (not= "comment" (head form))) (consider! form known)))
               (catch ThreadDeath e (throw e))
               (catch Throwable e
                 (when (interrupted?) (throw e))
                 (let [failure (describe-failure e)]
                   (when (and known (contains? #{nil :execution} (:phase failure)) (seq (:reset @result)))
                     (vswap! result assoc :mismatched true))
                   (vswap! result update :failures conj
                           (update failure :place #(if (:file %) % {:file file :line line :column column}))))))))
      (when (empty? (:failures @result))
        (vreset! finished? true)
        (when-not (false? (:clojure.tools.namespace.repl/unload (meta (find-ns target))))
          (let [{gone true kept false} (group-by #(or (not whole?) (from-file? %)) @pending)]
            (doseq [^clojure.lang.Var v gone]
              (if (@declared v)
                (do (.unbindRoot v) (alter-meta! v assoc :declared true))
                (hide! v)))
            (vswap! taint update :hard into (map var-name gone))
            (vswap! result assoc
                    :removed (sort (map var-name gone))
                    :kept (sort (map var-name (filter #(= "NO_SOURCE_PATH" (:file (meta %))) kept)))))
          (doseq [[v value method] old-methods
                  :when (and (instance? clojure.lang.MultiFn (root v)) (identical? method (get (methods (root v)) value)))
                  ;; Instances of a type's old class are still about, and still need its methods.
                  :when (not (superseded? value))]
            (remove-method (root v) value)
            (taint! :soft (var-name v))
            (vswap! result update :removed concat [(str "method " (var-name v) " " (:text (render value 5 60)))]))))
      (assoc @result :taint @taint)
      (finally
        (run! #(remove-watch % ::spared) @spared)
        ;; For a server that starts later, which would else have to load the whole file again.
        (alter-meta! (the-ns 'pillion.runtime) assoc-in [::stamps file] (when @finished? stamp))
        (when-not complete? (some-> @restore .call))
        (when-not @finished?
          (if existed? (some-> @restore .call) (remove-ns target))
          (forget-half-loaded!))))))
