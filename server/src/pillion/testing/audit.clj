(ns pillion.testing.audit
  "The half of a proof that only the live JVM can give: that what some tests reach is as a fresh load would leave it.

  Each check gives words for what is not so, or nil."
  (:require [clojure.string :as str]
            [pillion.reload.ledger :as ledger]
            [pillion.reload.live :as live]
            [pillion.reload.load :as load]
            [pillion.reload.survey :as survey])
  (:import (clojure.lang DynamicClassLoader IPending Namespace RT Var)
           (java.lang.reflect Field Modifier)
           (java.util Locale TimeZone)
           (java.util.regex Pattern)))

;;; Values

(def ^:private constant-class
  #"java\.lang\.(Object|String|Long|Integer|Short|Byte|Double|Float|Boolean|Character|Class)|java\.(math|time)\..*|sun\.nio\.cs\..*|java\.util\.(UUID|Locale|regex\.Pattern)|java\.net\.URI|java\.io\.File|clojure\.lang\.(Keyword|Symbol|BigInt|Ratio|Var|Var\$Unbound|Namespace)")

(defn- fields
  "What a function has closed over, or the fields of a type. Any that can change is given as ::state."
  [value]
  (for [^Field field (.getDeclaredFields (class value))
        :when (not (Modifier/isStatic (.getModifiers field)))]
    (if (or (fn? value) (Modifier/isFinal (.getModifiers field)))
      (.get (doto field (.setAccessible true)) value)
      ::state)))

(defn- parts [value]
  (let [class-name (some-> value class .getName)]
    (cond (or (nil? value) (instance? Enum value) (re-matches constant-class class-name)) nil
          (or (live/protocol? value) (live/multi? value)) nil
          (instance? IPending value) (if (and (seq? value) (realized? value)) [(first value) (rest value)] [::state])
          (instance? clojure.lang.Cons value) [(first value) (rest value)]
          (or (record? value) (and (coll? value) (str/starts-with? class-name "clojure.lang."))) (seq value)
          (or (fn? value) (instance? DynamicClassLoader (.getClassLoader (class value)))) (fields value)
          :else [::state])))

(defn- constant?
  "Whether nothing that is done with the value can change it. A very large one is taken not to be."
  [value]
  (loop [pending (list (list value)) left 200000]
    (let [items (seq (peek pending))]
      (cond (empty? pending) true
            (nil? items) (recur (pop pending) left)
            (or (zero? left) (identical? ::state (first items))) false
            :else (recur (conj (pop pending) (rest items) (parts (first items))) (dec left))))))

(defn- same? [one other]
  (cond (not= (class one) (class other)) false
        (instance? Pattern one) (= (str one) (str other))
        (and (or (coll? one) (some-> one class .isArray)) (not (set? one)))
        (and (= (count one) (count other)) (every? true? (map same? one other)))
        :else (= one other)))

(defn- recomputed?
  "Whether the var has the value that its `def` gives, which the server has found to have no effects."
  [^Var v written]
  (binding [*ns* (.ns v)]
    (let [form (some-> written load/read-at)]
      (when (and (seq? form) ('#{def defonce} (first form)) (same? (live/root v) (eval (last form))))
        (ledger/seal! v :sure)))))

(defn- table?
  "An array of primitives is as good as a constant while it is as its `def` made it."
  [v]
  (some-> (live/root v) class .getComponentType .isPrimitive))

(defn- doubt-var [{:keys [name form]}]
  (let [v (live/named name)]
    (cond (nil? v) (str name " is not defined at the REPL")
          (not (or (constant? (live/root v)) (table? v))) (str name " holds state")
          (and (ledger/seal v) (not (ledger/intact? v))) (str name " was redefined at the REPL")
          (contains? #{nil :unseen} (:trust (ledger/seal v))) (str "it is not known which version of " name " the REPL has")
          (and (or (table? v) (= :adopted (:trust (ledger/seal v)))) (not (recomputed? v form)))
          (str name " may have been changed at the REPL"))))

;;; Multimethods and protocols

(defn- loaded-from-file? [f]
  (let [loaders (take-while some? (iterate #(.getParent ^ClassLoader %) (.getClassLoader (class f))))]
    (some #(.contains ledger/loaders %) (take 4 loaders))))

(defn- library? [lib]
  (and (not= 'user lib) (some->> (survey/source lib) (re-find #"^jar:|[/\\]\.gitlibs[/\\]"))))

(defn- doubt-table
  "Of a library's table, only the entries that no library made are looked at."
  [namespaces {:keys [name size is-own]}]
  (when-let [v (live/named name)]
    (let [table (live/root v)
          entries (map live/functions (vals (live/entries v)))
          entries (if is-own entries (remove #(every? (comp library? live/home) %) entries))
          sound? #(and (namespaces (live/home %)) (loaded-from-file? %) (constant? %))]
      (cond (not (and (= size (count entries)) (every? sound? (apply concat entries))))
            (str name " has other methods at the REPL than these files give it")

            (and is-own (live/multi? table) (or (seq (prefers table)) (seq (:parents @#'clojure.core/global-hierarchy))))
            (str name " dispatches by a hierarchy that is the whole JVM's")))))

;;; Namespaces

(defn- linked [^Namespace space]
  (into (set (vals (ns-aliases space))) (comp (filter var?) (map #(.ns ^Var %))) (vals (.getMappings space))))

(defn- known? [^Namespace space sym]
  (if-let [qualifier (some-> (namespace sym) symbol)]
    (or (.lookupAlias space qualifier) (find-ns qualifier) (.getMapping space qualifier))
    (.getMapping space (symbol (str/replace (name sym) #"\.$" "")))))

(defn- doubt-namespace [{:keys [ns strangers tests]}]
  (let [space (find-ns (symbol ns))
        vars (live/interns (symbol ns))
        named #(some-> (first (filter % vars)) live/var-name)]
    (or (when-not space (str ns " is not loaded"))
        (some #(when-not (identical? % (find-ns (ns-name %))) (str ns " uses a " % " that was removed")) (linked space))
        (some #(when (known? space (symbol %)) (str "`" % "` in " ns " means something only at the REPL")) strangers)
        (some-> (named #(= :kept (:trust (ledger/seal %)))) (str " kept an earlier value"))
        (when tests
          (some-> (named #(not= (contains? (set tests) (live/var-name %)) (some? (:test (meta %)))))
                  (str " is a test either only at the REPL or only on disk"))))))

(defn- doubt-class [libraries class-name]
  (when-let [found (try (RT/classForNameNonLoading class-name) (catch Throwable _ nil))]
    (let [maker (symbol (str/replace (str/replace class-name #"\.[^.]*$" "") "_" "-"))]
      (when (and (instance? DynamicClassLoader (.getClassLoader ^Class found)) (not (libraries maker)))
        (str "the class " class-name " may exist only at the REPL")))))

(defn- with-linked
  "The names of these libraries and of all that they use, but for those that the server knows."
  [names known?]
  (loop [found #{} [lib & more] (map symbol names)]
    (cond (nil? lib) found
          (or (found lib) (known? (str lib))) (recur found more)
          :else (recur (conj found lib) (into more (some->> (find-ns lib) linked (map ns-name)))))))

(defn- doubt-library [libraries lib]
  (let [own? #(or (libraries %) (str/starts-with? (str %) "clojure."))
        made-by (fn [v] (mapcat live/functions (cons (live/root v) (vals (live/entries v)))))
        foreign? (fn [v] (some #(and (fn? %) (not (own? (live/home %)))) (made-by v)))]
    (some #(cond (not (constant? (live/root %))) (str "the library " lib " holds state, in " (live/var-name %))
                 (foreign? %) (str (live/var-name %) " has been changed or extended from outside its library"))
          (live/interns lib))))

(defn- doubt-defaults []
  (let [differs? #(some-> (System/getProperty %1) not-empty (not= %2))]
    (when (or (differs? "user.language" (.getLanguage (Locale/getDefault)))
              (differs? "user.country" (.getCountry (Locale/getDefault)))
              (differs? "user.timezone" (.getID (TimeZone/getDefault))))
      "the REPL's locale or time zone has been changed")))

(defn audit [{:keys [namespaces vars tables classes required called known]}]
  (let [own (set (map (comp symbol :ns) namespaces))
        called (with-linked called (set known))
        required (delay (with-linked required (set known)))]
    (try (or (some doubt-var vars)
             (some doubt-namespace namespaces)
             (some #(doubt-table own %) tables)
             (some #(doubt-class @required %) classes)
             (some #(doubt-library called %) called)
             (doubt-defaults))
         (catch Exception e (str "the REPL's state could not be examined: " e)))))
