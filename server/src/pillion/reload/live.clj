(ns pillion.reload.live
  "Reading and changing the vars, multimethods and protocols of a live namespace."
  (:require [clojure.string :as str])
  (:import (clojure.lang Compiler DynamicClassLoader MultiFn Namespace RT Var)))

(defn- dynamic-loaders [loader]
  (filter #(instance? DynamicClassLoader %) (take-while some? (iterate #(.getParent ^ClassLoader %) loader))))

(defn share-classpath!
  "What one nREPL session has added to its classpath, the others see only by chance. This gives it to the current one."
  []
  (let [threads (make-array Thread (+ 16 (Thread/activeCount)))
        added (fn [loader] (mapcat #(.getURLs ^DynamicClassLoader %) (dynamic-loaders loader)))
        own (set (map str (added (RT/baseLoader))))]
    (Thread/enumerate threads)
    (doseq [^Thread thread threads
            :when (and thread (str/starts-with? (.getName thread) "nREPL-session"))
            url (added (.getContextClassLoader thread))
            :when (not (own (str url)))]
      (.addURL ^DynamicClassLoader (last (dynamic-loaders (RT/baseLoader))) url))))

(defn var-name [^Var v]
  (str (.ns v) "/" (.sym v)))

(defn named
  "The var with this full name, if there is one."
  [full-name]
  (let [sym (symbol full-name)]
    (some-> ^Namespace (find-ns (symbol (namespace sym))) (.findInternedVar (symbol (name sym))))))

(defn original
  "The function that `value` stands in for while a trace runs, or else `value` itself."
  [value]
  (if (and (instance? java.util.function.Supplier value) (str/starts-with? (.getName (class value)) "pillion.trace."))
    (.get ^java.util.function.Supplier value)
    value))

(defn root [^Var v]
  (original (.getRawRoot v)))

(defn interns
  "The vars of a namespace, and none if it does not exist."
  [target]
  (when-let [^Namespace found (find-ns target)]
    (reduce-kv #(if (and (var? %3) (identical? found (.ns ^Var %3))) (conj %1 %3) %1) [] (.getMappings found))))

(defn protocol? [value]
  (and (map? value) (not (sorted? value)) (contains? value :on-interface)))

(defn multi? [value]
  (instance? MultiFn value))

(defn state-kind
  "A word for a value that the app would miss if it were made anew."
  [value]
  (condp instance? value
    clojure.lang.Atom "atom" clojure.lang.Ref "ref" clojure.lang.Agent "agent" clojure.lang.Volatile "volatile"
    clojure.lang.Delay (when (realized? value) "delay")
    java.lang.AutoCloseable "resource" java.util.concurrent.Executor "resource" Thread "resource" nil))

(defn hide!
  "Takes the var out of its namespace, where its name then means what it would without it."
  [^Var v]
  (ns-unmap (.ns v) (.sym v))
  (when-let [core (.findInternedVar (the-ns 'clojure.core) (.sym v))]
    (when (.isPublic core) (.refer (.ns v) (.sym v) core))))

(defn core-var? [value]
  (and (var? value) (= 'clojure.core (ns-name (.ns ^Var value)))))

(defn unhide! [^Var v]
  (let [now (.getMapping (.ns v) (.sym v))]
    (when (or (nil? now) (core-var? now))
      (ns-unmap (.ns v) (.sym v))
      (.refer (.ns v) (.sym v) v))))

(defn home
  "The namespace that a function was compiled in."
  [f]
  (symbol (Compiler/demunge (first (str/split (.getName (class f)) #"\$" 2)))))

(defn- superseded? [value]
  (and (class? value)
       (try (not= value (RT/classForNameNonLoading (.getName ^Class value))) (catch ClassNotFoundException _ false))))

(defn entries
  "By dispatch value or type, the method or the map of methods that the multimethod or protocol has. Those for a type's
  old class are left out: its instances are about, and need them."
  [v]
  (let [table (some-> v root)]
    (into {} (comp (remove (comp superseded? key)) (map (juxt key (comp original val))))
          (cond (multi? table) (methods table) (protocol? table) (:impls table)))))

(defn functions [entry]
  (if (map? entry) (vals entry) [entry]))

(defn set-entry!
  "Nil takes the entry out."
  [v k entry]
  (let [table (root v)]
    (cond (protocol? table)
          (-reset-methods (alter-var-root v update :impls #(if entry (assoc % k entry) (dissoc % k))))

          entry (.addMethod ^MultiFn table k entry)
          :else (remove-method table k))))

(defn keeping-methods
  "Calls `define`, whose `defmulti` would do nothing while one of `vars` holds a multimethod, and keeps the methods."
  [vars define]
  (let [old (into {} (comp (map (juxt identity root)) (filter (comp multi? second))) vars)]
    (doseq [[v table] old] (alter-var-root v (constantly #(apply table %&))))
    (try (define)
         (doseq [[v table] old :when (multi? (root v))]
           (doseq [[k method] (methods table) :when (not (contains? (methods (root v)) k))] (set-entry! v k method))
           (doseq [[k others] (prefers table) other others] (prefer-method (root v) k other)))
         (catch Throwable e
           (doseq [[v table] old] (alter-var-root v (constantly table)))
           (throw e)))))
