(ns pillion.cljs.frames
  "Turns a JavaScript stack trace into frames of the project's ClojureScript."
  (:require [cljs.source-map :as source-map]
            [clojure.string :as str]
            [clojure.walk :as walk]
            [pillion.cljs.host :as host])
  (:import [java.io File]))

(defn read-mappings
  "Those of a source map on disk. Both its fields are plain, so it takes no JSON reader."
  [^File file]
  (when (.isFile file)
    (when-let [[_ mappings] (re-find #"\"mappings\"\s*:\s*\"([^\"]*)\"" (slurp file))]
      (source-map/decode {:mappings (str/replace mappings "\\/" "/") :sources (repeat "") :names (repeat "")}))))

(defn- script-places
  "V8 writes `at name (url:1:2)`, and the other engines `name@url:1:2`."
  [stack]
  (for [line (str/split-lines stack)
        :let [[_ url row column] (re-find #"(?:^\s+at (?:[^(]*\()?|@)(.*?\.js)(?:\?[^:]*)?:(\d+):(\d+)\)?$" line)]
        :when url]
    [(str/replace url "\\" "/") (Long/parseLong row) (Long/parseLong column)]))

(defn- source-line
  "Mappings count from 0, and stack traces from 1. The compiler maps where a form starts."
  [mappings row column]
  (let [on-row (sort-by key (get mappings (dec row)))
        nearest (or (last (filter #(< (key %) column) on-row)) (first on-row))]
    (some-> nearest val last :line inc)))

(defn- definition-at [analyzed line]
  (->> (vals (:defs analyzed))
       (filter #(and (host/file-of (:file %)) (some-> (:line %) (<= line))))
       (sort-by :line)
       last
       :name))

(defn- frames [host stack]
  (let [map-of (memoize #(host/source-map host %))]
    (->> (for [[url row column] (script-places stack)
               :let [{:keys [file ns mappings]} (map-of url)
                     line (when file (source-line mappings row column))]
               :when line]
           {:name (str (or (definition-at (get (host/namespaces host) ns) line) ns)) :file file :line line})
         ;; A function of several arities is two frames.
         (partition-by :name)
         (map first)
         distinct
         (take 8))))

(defn mapped
  "`report` with frames in place of each :stack, and with the files that the compiler names made absolute."
  [host report]
  (walk/postwalk (fn [part]
                   (cond (not (map? part)) part
                         (:stack part) (-> part (dissoc :stack) (assoc :frames (frames host (:stack part))))
                         (:place part) (update part :place host/place)
                         :else part))
                 report))
