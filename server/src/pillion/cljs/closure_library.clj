(ns pillion.cljs.closure-library
  "The functions of the `goog` namespaces, from their JavaScript on the classpath. Its layout is regular enough for
  patterns, which spares the seconds that a parser takes to start."
  (:require [clojure.java.io :as io]
            [clojure.string :as str]))

(def ^:private files
  (delay (into {"goog" "goog/base.js"}
               (for [[_ file provides] (re-seq #"addDependency\(.([^'\"]+)., \[([^\]]*)\]" (str (some-> (io/resource "goog/deps.js") slurp)))
                     provided (re-seq #"goog[\w.]*" provides)]
                 [provided (str "goog/" file)]))))

(defn has? [lib]
  (and (str/starts-with? (str lib) "goog") (contains? @files (str lib))))

(def ^:private documented
  "A JSDoc comment at the top level, the dotted name that it is of, and the parameters of a function."
  #"(?ms)^/\*\*((?:(?!\*/).)*+)\*/\n(?:function |const |let )?([\w.$]+)\s*(?:=\s*(?:function\s*)?)?(?:\(([^()]*)\)\s*(?:\{|=>))?")

(defn- line-at [source offset]
  (- (inc offset) (count (str/replace (subs source 0 offset) "\n" ""))))

(def ^:private definitions-in
  (memoize
   (fn [lib file]
     (let [source (str (some-> (io/resource file) slurp))
           matcher (re-matcher documented source)]
       (loop [found {}]
         (if-let [[_ doc dotted parameters] (re-find matcher)]
           (let [simple (str/replace-first dotted (re-pattern (str "^(\\Q" lib "\\E|exports)\\.")) "")]
             (recur (cond-> found
                      (not (or (str/includes? simple ".") (re-find #"@private|@fileoverview|@license" doc)))
                      (assoc (symbol simple)
                             {:name (symbol (str lib) simple)
                              :doc (str/trim (str/replace doc #"(?m)^ \* ?" ""))
                              :arglists (when parameters (list (mapv (comp symbol second) (re-seq #"(?:^|,)\s*([\w$.]+)" parameters))))
                              :file file
                              :line (line-at source (.start matcher 2))}))))
           found))))))

(defn definitions [lib]
  (definitions-in lib (get @files (str lib))))

(defn definition
  "Some, such as goog.string/format, have a file of their own."
  [lib simple]
  (or (get (definitions lib) simple)
      (some->> (get @files (str lib "." simple)) (definitions-in lib) simple)))
