;; Evaluates one file's forms in place, so that other namespaces keep the same vars, and yet ends where a fresh JVM would.
;;
;; :scope is "whole" (every form), "changed" (new forms, code, and what those affect) or "affected" (by other files alone).
;; The taint names what has changed. A :soft name matters to forms that use its value while loading. A :hard one, such
;; as a macro, a class or a var that is gone, matters to every form that mentions it.
(letfn [(head [form] (when (and (seq? form) (symbol? (first form))) (name (first form))))
        (defined-name [form]
          (when (and (some-> (head form) (str/starts-with? "def")) (symbol? (second form))) (second form)))
        ;; Evaluating these again loses nothing, and keeps their line numbers right.
        (code? [form]
          (#{"ns" "in-ns" "defn" "defn-" "defmacro" "defmethod" "deftest" "deftest-" "declare" "require" "use" "import"
             "alias" "refer" "set!"} (head form)))
        (type-form? [form] (#{"defrecord" "deftype" "defprotocol" "definterface"} (head form)))
        (deferred? [form] (or (code? form) (type-form? form) (#{"extend-type" "extend-protocol"} (head form))))
        (parts [form skip?] (tree-seq #(and (coll? %) (not (skip? %))) #(concat % (vals (meta %))) form))
        (symbols [form skip?] (into #{} (filter symbol?) (parts form skip?)))
        (var-form? [form] (= "var" (head form)))
        ;; It can define nothing but its own name.
        (plain? [form]
          (and (#{"ns" "def" "defonce" "defn" "defn-" "defmacro" "defmethod" "defmulti" "deftest"} (head form))
               (not-any? #(some->> (head %) (re-find #"^(def|declare$|intern$)")) (rest (parts form (constantly false))))))

        (var-name [^clojure.lang.Var v] (str (.ns v) "/" (.sym v)))
        (root [^clojure.lang.Var v] (.getRawRoot v))
        ;; Not `resolve`, which would initialise classes.
        (meanings [sym]
          (let [mapped #(.getMapping ^clojure.lang.Namespace *ns* (symbol %))
                class-name #(let [found (mapped %)] (if (class? found) (.getName ^Class found) %))]
            (if-let [qualifier (namespace sym)]
              [(str (or (get (ns-aliases *ns*) (symbol qualifier)) qualifier) "/" (name sym)) (class-name qualifier)]
              (let [found (mapped (name sym))]
                [(if (var? found) (var-name found) (str *ns* "/" sym)) (class-name (str/replace (name sym) #"\.$" ""))]))))
        (mentions? [syms tainted] (and (seq tainted) (some tainted (mapcat meanings syms))))
        (compiled-in? [v old-meta old-root]
          (or (some (some-fn :macro :inline :const :protocol) [(meta v) old-meta])
              (not= (:dynamic (meta v)) (:dynamic old-meta))
              (:direct-linking *compiler-options*)
              (protocol? old-root)
              (and (fn? old-root) (some #(str/includes? (.getName ^Class %) "IFn$") (.getInterfaces (class old-root))))))
        (protocol? [value] (and (map? value) (not (sorted? value)) (contains? value :on-interface)))
        (state-kind [value]
          (condp instance? value
            clojure.lang.Atom "atom" clojure.lang.Ref "ref" clojure.lang.Agent "agent" clojure.lang.Volatile "volatile"
            clojure.lang.Delay "delay" java.lang.AutoCloseable "resource" nil))

        (interns [target] (if-let [found (find-ns target)] (ns-interns found) {}))
        (versions [target] (into {} (for [[_ v] (interns target)] [v [(meta v) (root v)]])))
        (hide! [^clojure.lang.Var v]
          (when (identical? v (.getMapping (.ns v) (.sym v)))
            (ns-unmap (.ns v) (.sym v))
            (when-let [core (.findInternedVar (the-ns 'clojure.core) (.sym v))]
              (when (.isPublic core) (.refer (.ns v) (.sym v) core)))))
        (unhide! [^clojure.lang.Var v]
          (let [now (.getMapping (.ns v) (.sym v))]
            (when (or (nil? now) (and (var? now) (= 'clojure.core (ns-name (.ns ^clojure.lang.Var now)))))
              (ns-unmap (.ns v) (.sym v))
              (.refer (.ns v) (.sym v) v))))
        ;; Gives the function that puts back whatever a failed load did not.
        (clear-requires! [found]
          (let [aliases (ns-aliases found)
                refers (remove #(= 'clojure.core (ns-name (.ns ^clojure.lang.Var (val %)))) (ns-refers found))]
            (run! #(ns-unalias found (key %)) aliases)
            (run! #(ns-unmap found (key %)) refers)
            (fn []
              (doseq [[short other] aliases :when (not (get (ns-aliases found) short))]
                (.addAlias ^clojure.lang.Namespace found short other))
              (doseq [[short v] refers :when (not (get (ns-map found) short))]
                (.refer ^clojure.lang.Namespace found short v)))))
        (own-methods [target wanted?]
          (doall (for [found (all-ns)
                       [short v] (ns-interns found)
                       :when (and (instance? clojure.lang.MultiFn (root v)) (wanted? (name short)))
                       [value method] (methods (root v))
                       :when (str/starts-with? (.getName (class method)) (str (munge (str target)) "$"))]
                   [v value method])))
        ;; `defmulti` does nothing while its var holds a multimethod.
        (redefine-multi [form]
          (let [v (get (ns-interns *ns*) (second form))
                old (some-> v root)]
            (if (instance? clojure.lang.MultiFn old)
              (try (alter-var-root v (constantly #(apply old %&)))
                   (eval form)
                   (doseq [[value method] (methods old)] (.addMethod ^clojure.lang.MultiFn (root v) value method))
                   (doseq [[value others] (prefers old) other others] (prefer-method (root v) value other))
                   (finally (when-not (instance? clojure.lang.MultiFn (root v)) (alter-var-root v (constantly old)))))
              (eval form))))
        (read-at [{:keys [text line column]}]
          (read {:read-cond :allow :eof nil}
                (doto (LineNumberingPushbackReader. (StringReader. (str (apply str (repeat (min 200 (dec column)) " ")) text)))
                  (.setLineNumber (int line)))))
        (follow! [{:keys [hard]}]
          (doseq [[short found] (ns-map *ns*)]
            (cond (and (class? found) (hard (.getName ^Class found)))
                  (.importClass ^clojure.lang.Namespace *ns* short (RT/classForNameNonLoading (.getName ^Class found)))

                  (and (var? found) (hard (var-name found))
                       (not (identical? found (.getMapping (.ns ^clojure.lang.Var found) (.sym ^clojure.lang.Var found)))))
                  (ns-unmap *ns* short))))]

  (fn [{:keys [ns file source forms scope departed recompiled multis taint]}]
    (let [target (symbol ns)
          existed? (some? (find-ns target))
          whole? (= "whole" scope)
          from-file? #(let [defined-in (str (:file (meta (or (:protocol (meta %)) %))))]
                        (or (= source defined-in) (= file defined-in)))
          taint (volatile! {:soft (set (:soft taint)) :hard (set (:hard taint))})
          ;; Old vars that the file has not yet defined again. A fresh JVM would not have them at this point.
          pending (volatile! (case scope
                               "whole" (set (vals (interns target)))
                               "changed" (set (keep (interns target) (map symbol (concat departed recompiled))))
                               #{}))
          old-methods (when (and existed? (not= "affected" scope)) (own-methods target (if whole? any? (set multis))))
          redefined (volatile! #{})
          result (volatile! {:evaluated 0 :failures [] :reset []})
          restore (volatile! nil)
          finished? (volatile! false)

          evaluate!
          (fn [form changed?]
            (let [before (versions target)
                  own (when-not (= "defmethod" (head form)) (defined-name form))
                  hidden (when (and (plain? form) (seq @pending))
                           (let [named (into #{} (mapcat meanings) (disj (symbols form (constantly false)) own))]
                             (filterv #(named (var-name %)) @pending)))
                  class-name (when (type-form? form) (str (namespace-munge *ns*) "." own))]
              (when (and (= "ns" (head form)) (= target (second form)) existed? (or whole? changed?))
                (vreset! restore (clear-requires! (find-ns target))))
              (try (run! hide! hidden)
                   (if (and changed? (= "defmulti" (head form))) (redefine-multi form) (eval form))
                   (finally (run! unhide! hidden)))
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
                (vswap! redefined conj (var-name v))
                (when kind
                  (vswap! result update :reset conj (str kind " " (if (= "record type" kind) class-name (var-name v)))))
                (when (and existed? replaced? (or changed? kind class-name))
                  (vswap! taint update (if (and old-meta (compiled-in? v old-meta old-root)) :hard :soft) conj (var-name v))))))

          consider!
          (fn [form known?]
            (let [own (defined-name form)
                  own-var (get (interns target) own)
                  ;; Never loaded after all, or since defined anew at the REPL.
                  drifted? (and (not= "affected" scope) (= "def" (head form)) (not (some-> own-var from-file?)))
                  hard? (mentions? (symbols form (constantly false)) (:hard @taint))
                  soft? (mentions? (disj (symbols form var-form?) own) (:soft @taint))
                  changed? (or (not known?) drifted? hard? soft?)
                  ;; As in (alter-var-root #'f memoize), after f was defined again.
                  amends? (and (nil? own) (not (code? form))
                               (mentions? (keep #(when (var-form? %) (second %)) (parts form var-form?)) @redefined))]
              (when (and existed? own (or soft? (and changed? (= "defmethod" (head form)))) (deferred? form))
                (vswap! taint update :soft conj (first (meanings own))))
              (when (or whole? hard? (not known?) drifted? amends?
                        (and soft? (not (deferred? form)))
                        (and (= "changed" scope) (code? form)))
                (evaluate! form changed?))))]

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
                   (when (and form (not= "comment" (head form))) (consider! form known)))
                 (catch InterruptedException e (throw e))
                 (catch ThreadDeath e (throw e))
                 (catch Throwable e
                   (let [failure (describe-failure e)]
                     (when (some #(#{"java.lang.InterruptedException" "java.lang.ThreadDeath"} (:class %)) (:causes failure))
                       (throw e))
                     (vswap! result update :failures conj
                             (update failure :place #(if (:file %) % {:file file :line line :column column}))))))))
        (when (empty? (:failures @result))
          (vreset! finished? true)
          (when-not (false? (:clojure.tools.namespace.repl/unload (meta (find-ns target))))
            (let [{gone true kept false} (group-by #(or (not whole?) (from-file? %)) @pending)]
              (run! hide! gone)
              (vswap! taint update :hard into (map var-name gone))
              (vswap! result assoc
                      :removed (sort (map var-name gone))
                      :kept (sort (map var-name (filter #(= "NO_SOURCE_PATH" (:file (meta %))) kept)))))
            (doseq [[v value method] old-methods
                    :when (and (instance? clojure.lang.MultiFn (root v)) (identical? method (get (methods (root v)) value)))
                    ;; Instances of a type's old class are still about, and still need its methods.
                    :when (not (and (class? value) ((:hard @taint) (.getName ^Class value))))]
              (remove-method (root v) value)
              (vswap! taint update :soft conj (var-name v))
              (vswap! result update :removed concat [(str "method " (var-name v) " " (:text (render value 5 60)))]))))
        (assoc @result :taint @taint)
        (finally
          (when-not @finished?
            (if existed? (some-> @restore .call) (remove-ns target))
            (forget-half-loaded!)))))))
