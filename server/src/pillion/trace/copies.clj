(ns pillion.trace.copies
  "Makes the function that a run calls in place of one of the app's.

  That is a rewritten copy if the source is known for sure to be that of the loaded function. Otherwise it is the
  original, with only its arguments and result recorded. A source has a :form or a :text, and the :ns to compile in."
  (:require [clojure.java.io :as io]
            [pillion.reload.ledger :as ledger]
            [pillion.reload.live :as live]
            [pillion.runtime :as runtime]
            [pillion.trace.record :as record]
            [pillion.trace.rewrite :as rewrite])
  (:import (clojure.lang LineNumberingPushbackReader RT Var)
           (java.io File StringReader)
           (java.lang.reflect Field Modifier)
           (java.util Collections Map WeakHashMap)))

;;; Without source

(defn- plain-site [{:keys [arglists] :as info} size variadic?]
  (let [names (or (first (filter #(and (not variadic?) (= size (count %)) (not-any? '#{&} %)) arglists)) (repeat nil))]
    (record/site (assoc info :kind :function :opaque? true :params (range size) :variadic? variadic?
                        :slots (mapv (fn [slot local] [(when (symbol? local) (with-meta local nil)) (dec slot)])
                                     (range size)
                                     names)))))

(defmacro ^:private recording [site call & params]
  `(let [~'frame (record/enter ~site nil)]
     (try ~@(map-indexed (fn [slot param] `(.bind ~'frame ~slot ~param)) params)
          (.leave ~'frame ~call)
          (catch Throwable e# (.fail ~'frame e#) (throw e#)))))

(defn plain [info f]
  (let [sites (mapv #(plain-site info % (= 5 %)) (range 6))]
    (fn ([] (recording (sites 0) (f)))
      ([a] (recording (sites 1) (f a) a))
      ([a b] (recording (sites 2) (f a b) a b))
      ([a b c] (recording (sites 3) (f a b c) a b c))
      ([a b c d] (recording (sites 4) (f a b c d) a b c d))
      ([a b c d & more] (recording (sites 5) (apply f a b c d more) a b c d more)))))

;;; Sources

(defn- read-source [{:keys [form text line]}]
  (or form (read {:read-cond :allow} (doto (LineNumberingPushbackReader. (StringReader. text)) (.setLineNumber (int line))))))

(defn- library-source
  "A jar does not change while its JVM runs."
  [v]
  (let [{:keys [file line ns]} (meta v)
        url (when (and (string? file) line) (.getResource (RT/baseLoader) ^String file))
        text (when (and url (not (runtime/source-file file))) (slurp url))]
    (when (and text (not (.contains ^String text "*unchecked-math*")))
      {:ns ns :file file :line line
       :text (apply str (interleave (drop (dec line) (line-seq (io/reader (StringReader. text)))) (repeat "\n")))})))

(defn- var-source [sources v original]
  (let [typed (get @runtime/typed-forms v)
        written (get sources (live/var-name v))]
    (cond (and written (ledger/intact? v) (= :sure (:trust (ledger/seal v))))
          ;; A stack trace adds as much again to the line.
          (update written :line - (::runtime/moved (meta v) 0))

          (and (identical? (:meta typed) (meta v)) (identical? (:class typed) (class original))) typed
          (ledger/own-function? v) (library-source v))))

(defn- loaded-from-file? [^Class made]
  (some #(.contains ledger/loaders %) (take 4 (take-while some? (iterate #(.getParent ^ClassLoader %) (.getClassLoader made))))))

(defn- table-sources
  "The forms that may have put the function `f` in the multimethod or protocol `v`."
  [sources v f]
  (when (loaded-from-file? (class f))
    (filter #(= (munge (:ns %)) (munge (str (live/home f)))) (get sources (str "table " (live/var-name v))))))

(defn- type-sources [sources ^Class type]
  (when (loaded-from-file? type) (keep sources [(.getName type)])))

;;; Finding a function in its source

(defn- leaves
  "Each [form env] that evaluating `form` is sure to come to."
  [env form]
  (let [[head bindings & body :as form] (let [form (rewrite/expand env form)] (when (seq? form) form))]
    (case head
      do (mapcat #(leaves env %) (rest form))
      let* (mapcat #(leaves (reduce rewrite/with-local env (take-nth 2 bindings)) %) body)
      [[form env]])))

(defn- function-in [env form]
  (let [[form env] (last (leaves env form))]
    (when (= 'fn* (first form)) {:form form :env env})))

(defn- class-named?
  "Whether the compiler would have given the class of `f` its name, had it been made by this definition."
  [f defined init {[_ own-name] :form}]
  (let [expected (cond (symbol? own-name) own-name (= 'fn* (first init)) defined :else 'fn)]
    (and (= (munge (str *ns*)) (munge (str (live/home f))))
         (re-find (re-pattern (str "\\$\\Q" (.replace ^String (munge (name expected)) "." "_DOT_") "\\E(__\\d+)*$")) (.getName (class f))))))

(defn- defining
  "A macro may define a var and then wrap its function, so the definition alone does not tell what it holds."
  [^Var v original]
  (fn [[head defined :as form] env]
    (when (and (= 'def head) (= (name defined) (name (.sym v))))
      (when-let [found (function-in env (last form))]
        (when (class-named? original defined (rewrite/expand env (last form)) found) found)))))

(defn- defining-test [^Var v]
  (fn [[head defined] env]
    (when (and (= 'def head) (= (name defined) (name (.sym v))))
      (function-in env (:test (meta defined))))))

(defn- alters-var? [[form]]
  (some #(#{"alter-var-root" ".bindRoot" "bindRoot" "intern"} (name %)) (when-not (= 'def (first form)) (rewrite/symbols-in form))))

(defn- value-of
  "The value of a form that calls nothing."
  [env form]
  (if (or (and (seq? form) (= 'quote (first form))) (not-any? #(or (seq? %) (contains? env %)) (tree-seq coll? seq form)))
    (if (keyword? form) form (eval form))
    (if (and (seq? form) (= 'Class/forName (first form)) (string? (second form))) (eval form) ::unknown)))

(defn- adding-method [v dispatch-value]
  (fn [[head table method value f] env]
    (when (and (= '. head) (symbol? method) (= "addMethod" (name method)) (= v (rewrite/var-named env table)) (= dispatch-value (value-of env value)))
      (function-in env f))))

(defn- extending [protocol extended method-key]
  (fn [[head type & tables] env]
    (when (and (= #'extend (rewrite/var-named env head)) (= extended (value-of env type)))
      (first (for [[table methods] (partition 2 tables)
                   :when (and (= protocol (rewrite/var-named env table)) (map? methods))]
               (function-in env (get methods method-key)))))))

(defn- method-as-arity
  "A type's method reads the fields that a function has to ask `this` for. Mutable ones are private."
  [class-name fields [_ [this & others :as params] & body]]
  (let [self (with-meta (if (= '_ this) (gensym "this__") this) {:tag class-name})
        used (filter (every-pred (rewrite/symbols-in body) (complement (set params))) fields)
        primitive? #('#{long double int float boolean char byte short} (:tag (meta %)))]
    (when-not (some #(some (or (meta %) {}) [:volatile-mutable :unsynchronized-mutable]) used)
      `([~self ~@others]
        (let* [~@(mapcat (fn [field] [(cond-> field (primitive? field) (with-meta nil)) `(. ~self ~(symbol (str "-" field)))]) used)]
              ~@body)))))

(defn- implementing [^Class type method-key]
  (fn [[head _ class-name fields & more] env]
    (when (and (= 'deftype* head) (= (str class-name) (.getName type)) (empty? env))
      (let [methods (filter #(and (seq? %) (symbol? (first %)) (= (name method-key) (name (first %)))) more)
            arities (map #(method-as-arity class-name fields %) methods)]
        (when (and (seq arities) (every? some? arities))
          {:form (with-meta (cons 'fn* arities) (meta (first methods))) :env env :fixed 1})))))

;;; Compiling

(def ^:dynamic *handed*
  "Objects cannot be written into code, so a copy takes them from here."
  nil)

(defn- closed-over
  "The bindings that give a copy the locals around its definition, and their values, which are the original's fields."
  [{:keys [form env]} original]
  (let [fields (into {} (map (juxt #(.getName ^Field %) identity)) (.getDeclaredFields (class original)))
        locals (vec (filter (rewrite/symbols-in form) (keys env)))
        field-of (fn ^Field [local]
                   (or (fields (munge (name local))) (throw (ex-info "The original lacks a local." {:local local}))))
        taken (fn [index local]
                (let [type (.getType ^Field (field-of local))
                      value `(nth *handed* ~(inc index))]
                  [local (if (.isPrimitive type) (list (symbol "clojure.core" (.getName type)) value) value)]))]
    [(apply concat (map-indexed taken locals))
     (mapv #(.get (doto ^Field (field-of %) (.setAccessible true)) original) locals)]))

(defn compile-function
  "Takes what `rewrite/function` does. The class of the copy, and so its frame in a stack trace, is named `class-name`."
  [{:keys [class-name original] :as options}]
  (let [sites-local (with-meta (gensym "sites__") {:tag 'objects})
        {:keys [form sites]} (rewrite/function (assoc options :sites-local sites-local))
        [bindings values] (when (seq (:env options)) (closed-over (assoc options :form form) original))
        local (symbol (.replace (str class-name) "." "_"))]
    (binding [*handed* (into [sites] values)]
      (eval `(let* [~sites-local (first *handed*) ~@bindings ~local ~form] ~local)))))

(defn- could-be?
  "Whether the original closes over nothing but the locals around the definition. A wrapper holds what it wraps."
  [original {:keys [env]}]
  (let [locals (into #{"__meta"} (map (comp munge name)) (keys env))]
    (or (class? original)
        (every? #(or (Modifier/isStatic (.getModifiers ^Field %)) (locals (.getName ^Field %))) (.getDeclaredFields (class original))))))

(defn- copy-from [source find-function options]
  (let [file (:file source "NO_SOURCE_FILE")]
    (binding [*ns* (the-ns (symbol (str (:ns source))))
              *file* file
              *source-path* (.getName (File. ^String file))
              *compiler-options* (dissoc *compiler-options* :direct-linking)
              *warn-on-reflection* false
              *unchecked-math* *unchecked-math*
              *assert* *assert*]
      (doseq [setting (:settings source)] (eval (read-source {:text setting :line 1})))
      (when *unchecked-math* (set! *unchecked-math* true))
      (let [form (read-source source)
            parts (leaves {} form)]
        (when-let [found (when (not-any? alters-var? parts) (last (keep #(apply find-function %) parts)))]
          (when (could-be? (:original options) found)
            (compile-function (merge {:kind :function :source form} (update options :info assoc :ns *ns*) found))))))))

(def ^:private ^Map made
  "By original, its copies. A function that is loaded again is another."
  (Collections/synchronizedMap (WeakHashMap.)))

(defn- copy
  "Nil if there is no source, or if its copy does not compile, as when that is too large for the JVM."
  [sources find-function {:keys [original info] :as options}]
  (or (get (.get made original) (:name info))
      (when-let [f (try (some #(copy-from % find-function options) (reverse sources))
                        (catch Exception _ nil)
                        (catch LinkageError _ nil)
                        (catch AssertionError _ nil)
                        (catch StackOverflowError _ nil))]
        (.put made original (assoc (.get made original) (:name info) f))
        f)))

(defn- options-for [^Var v suffix original]
  {:original original
   :class-name (.sym v)
   :info {:name (str (live/var-name v) suffix) :var v :ns (.ns v) :arglists (:arglists (meta v))}})

(defn of-var [sources v original]
  (let [options (options-for v nil original)]
    (or (copy (keep identity [(var-source sources v original)]) (defining v original) options)
        (plain (:info options) original))))

(defn of-test [sources v]
  (let [original (:test (meta v))]
    (or (copy (keep identity [(var-source sources v (live/root v))]) (defining-test v) (assoc (options-for v nil original) :kind :start))
        original)))

(defn of-method [sources v dispatch-value original]
  (let [options (options-for v (str "[" (:text (runtime/render dispatch-value 5 60)) "]") original)]
    (or (copy (table-sources sources v original) (adding-method v dispatch-value) options)
        (plain (:info options) original))))

(defn of-protocol
  "For the method `v` of a protocol, on instances of `type`. `original` is the function that dispatches. `known` gives
  the stand-in of an implementation that has a var of its own."
  [sources ^Var v original known instance]
  (let [protocol (:protocol (meta v))
        {:keys [impls on-interface] :as table} (live/root protocol)
        type (class instance)
        method-key (keyword (.sym v))
        methods (find-protocol-impl table instance)
        [extended] (first (filter #(identical? methods (val %)) impls))
        f (when-not (instance? on-interface instance) (get methods method-key))]
    (or (cond (instance? on-interface instance)
              (copy (type-sources sources type) (implementing type method-key) (options-for v nil type))

              (not (fn? f)) nil
              (not (identical? f (known f))) (known f)
              :else (copy (table-sources sources protocol f) (extending protocol extended method-key) (options-for v nil f)))
        (plain (:info (options-for v nil original)) original))))
