(ns pillion.cljs.names
  "What the compiler knows of names. The runtime is not asked, so there need be none."
  (:require [clojure.java.io :as io]
            [clojure.string :as str]
            [pillion.cljs.closure-library :as closure-library]
            [pillion.runtime :as runtime]))

;;; Resolving

(defn- macro
  "Macros are vars of the JVM."
  [lib simple]
  (when-let [found (some-> lib find-ns ns-interns (get simple) meta)]
    (when (:macro found)
      (assoc found :name (symbol (str lib) (str simple))))))

(defn- defined [namespaces lib simple]
  (if (closure-library/has? lib)
    (closure-library/definition lib simple)
    (or (get-in namespaces [lib :defs simple]) (macro lib simple))))

(defn- library
  "The namespace that an alias or a name stands for."
  [namespaces here qualifier]
  (let [written (symbol qualifier)
        lib (or (some #(get-in here [% written]) [:requires :require-macros :as-aliases :reader-aliases :imports]) written)
        ported (symbol (str/replace (str lib) #"^clojure\." "cljs."))]
    (cond (closure-library/has? lib) lib
          ;; The compiler's own names for JavaScript modules say nothing that the source does not.
          (re-find #"^(module\$|shadow\.(js|esm)\.|\")" (str lib)) nil
          (get-in namespaces [lib :defs]) lib
          (get-in namespaces [ported :defs]) ported
          (or (contains? namespaces lib) (contains? (set (vals (:require-macros here))) lib)) lib)))

(defn definition
  "The analyzer's entry for a symbol, as `here` sees it."
  [namespaces here qualifier simple-name]
  (let [simple (symbol nil simple-name)
        renamed (some #(get-in here [% simple]) [:renames :rename-macros])]
    (cond qualifier (some-> (library namespaces here qualifier) (as-> lib (defined namespaces lib simple)))
          renamed (defined namespaces (symbol (namespace renamed)) (symbol (name renamed)))
          :else (or (get-in here [:defs simple])
                    (some #(some-> (get-in here [% simple]) (as-> lib (defined namespaces lib simple))) [:uses :use-macros])
                    (when-not (contains? (set (:excludes here)) simple)
                      (defined namespaces 'cljs.core simple))))))

;;; Answers

(defn- arglists [found]
  (let [written (or (:arglists found) (:method-params found))]
    (some-> (if (= 'quote (first written)) (second written) written) seq pr-str)))

(defn- describe [found doc?]
  {:var (str (:name found))
   :doc (when doc? (some-> (:doc found) str))
   :undocumented (and (some? (:arglists found)) (nil? (:doc found)))
   :arglists (arglists found)
   :file (some-> (:file found) str)
   :line (:line found)
   :macro (boolean (:macro found))
   :private (boolean (:private found))
   :dynamic (boolean (:dynamic found))
   :deprecated (when-let [since (:deprecated found)] (if (true? since) "" (str since)))})

(defn- meaning [namespaces here [qualifier simple-name]]
  (if-let [found (definition namespaces here qualifier simple-name)]
    {:var (describe found true)}
    (let [lib (library namespaces here (or qualifier simple-name))]
      (if (and (not qualifier) (closure-library/has? lib) (re-find #"\.[A-Z]\w*$" (str lib)))
        {:class (str lib)}
        {:namespace (some-> lib str)}))))

(defn- vars [namespaces lib]
  (when-let [found (library namespaces nil lib)]
    (let [own (if (closure-library/has? found) (closure-library/definitions found) (get-in namespaces [found :defs]))
          macros (keep #(macro found %) (remove (set (keys own)) (some-> (find-ns found) ns-interns keys)))]
      (mapv #(describe % false) (filter :name (concat (vals own) macros))))))

(defn look-up
  "Answers as live.cljc does."
  [namespaces {:keys [scope symbols vars-of classpath] :as question}]
  (let [here (when scope (get namespaces (symbol (if (= "user" scope) "cljs.user" scope))))]
    {:scope (some? here)
     :symbols (mapv #(meaning namespaces here %) symbols)
     :vars (some->> vars-of (vars namespaces))
     :namespaces (when (:namespaces question)
                   (remove #(re-find #"^(pillion|goog)\." %) (map str (filter some? (keys namespaces)))))
     :classpath (when classpath
                  (map #(.getAbsolutePath (io/file %)) (.split (System/getProperty "java.class.path") java.io.File/pathSeparator)))}))

(defn metadata
  "What was written on a var, beyond what `describe` gives."
  [found items limit]
  (some-> (:meta found)
          (dissoc :file :line :column :end-line :end-column :doc :arglists :top-fn :test :source)
          not-empty
          (runtime/render items limit)))
