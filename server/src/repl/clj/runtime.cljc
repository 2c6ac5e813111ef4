;; What Pillion keeps inside every REPL: a bounded printer and a JSON writer.
;; Other files of this folder follow it, in the same namespace. Each driver names those that it takes.
(ns pillion.runtime
  (:require [clojure.string :as str]))

;;; Printing

(defn clip
  "At most `limit` characters of `text`, without splitting a surrogate pair."
  [text limit]
  (if (<= (count text) limit)
    text
    (let [split? #?(:lpy false
                    :cljs (and (pos? limit) (<= 0xD800 (.charCodeAt text (dec limit)) 0xDBFF))
                    :default (and (pos? limit) (<= 0xD800 (int (nth text (dec limit))) 0xDBFF)))]
      (subs text 0 (if split? (dec limit) limit)))))

(defn- print-opaque
  "What `pr` makes of a value that has a printer of its own, stopping soon after `limit` characters."
  [value items depth limit]
  (binding [*print-length* items *print-level* (max depth 1) *print-readably* true]
    #?(:bb (pr-str value)
       :lpy (pr-str value)
       :cljs (pr-str value)
       :clj (let [text (StringBuilder.)
                  full (ex-info "full" {})
                  out (proxy [java.io.Writer] []
                        (flush [])
                        (close [])
                        (write
                          ([x] (cond (string? x) (.append text ^String (clip x (inc limit)))
                                     (integer? x) (.append text (char x))
                                     :else (.append text ^chars x))
                               (when (> (.length text) limit) (throw full)))
                          ([x from length]
                           (.write ^java.io.Writer this
                                   ^String (if (string? x) (subs x from (+ from length)) (String. ^chars x (int from) (int length)))))))]
              (try (print-method value out)
                   (catch clojure.lang.ExceptionInfo e (when-not (identical? e full) (throw e))))
              (str text)))))

(defn- short-name
  "A few words for a value whose usual printing is mostly its address, twice."
  [value]
  #?(:bb nil
     :lpy nil
     :cljs nil
     :clj (when (identical? (get-method print-method (type value)) (get-method print-method Object))
            (cond (instance? clojure.lang.Namespace value) (str "#namespace[" value "]")
                  (instance? clojure.lang.MultiFn value) (str "#multifn[" (count (methods value)) " methods]")
                  (fn? value) (str "#function["
                                   (str/replace (clojure.lang.Compiler/demunge (.getName (class value))) #"--\d+|/eval\d+" "")
                                   "]")))))

(defn- brackets
  "The opener and closer of a collection that prints the usual way. Others may hide or tag their contents."
  [value]
  (or #?(:bb nil
         :lpy nil
         :cljs nil
         :clj (cond (instance? clojure.lang.PersistentQueue value) ["#queue [" "]"]
                    (some-> value class .isArray) ["#array [" "]"]))
      (when #?(:bb (not (record? value))
               :lpy (not (record? value))
               :cljs (not (record? value))
               :clj (and (coll? value)
                         (not *print-meta*)
                         (some #(identical? (get-method print-method (type value)) (get-method print-method %))
                               [clojure.lang.IPersistentMap clojure.lang.IPersistentVector clojure.lang.ISeq
                                clojure.lang.IPersistentSet clojure.lang.IRecord])))
        (cond (record? value) [(str "#" #?(:clj (.getName (class value)) :default "") "{") "}"]
              (map? value) ["{" "}"]
              (vector? value) ["[" "]"]
              (set? value) ["#{" "}"]
              (or (seq? value) (list? value)) ["(" ")"]))))

(defn- remainder
  "The mark for the `remaining` items of a collection. A long range claims to be counted, and is counted by walking it."
  [value shown remaining]
  (if (and (counted? value) (not (and (seq? value) (seq (drop 100000 remaining)))))
    (str "... " (- (count value) shown) " more")
    "..."))

(defn- print-within
  "{:text :cut :full}: `value` with at most `items` of each collection, `depth` levels and `chars` of each string.
  It gives up, as :full, on reaching `limit` characters."
  [value [items depth chars] limit]
  (let [parts (volatile! []) size (volatile! 0) cut (volatile! false)
        emit (fn [text] (vswap! parts conj text) (vswap! size + (count text)))
        elide (fn [text] (vreset! cut true) (emit text))
        walk (fn walk [value depth]
               (if-let [[opener closer] (brackets value)]
                 (do (emit opener)
                     (loop [remaining (seq value) shown 0]
                       (when (and remaining (<= @size limit))
                         (when (pos? shown) (emit (if (map? value) ", " " ")))
                         (cond (zero? depth) (elide "...")
                               (>= shown items) (elide (remainder value shown remaining))
                               :else (let [item (first remaining)]
                                       (if (map? value)
                                         (do (walk (key item) (dec depth)) (emit " ") (walk (val item) (dec depth)))
                                         (walk item (dec depth)))
                                       (recur (next remaining) (inc shown))))))
                     (emit closer))
                 (cond (and (string? value) (> (count value) chars))
                       (elide (str (pr-str (clip value chars)) "... " (count value) " chars"))

                       (or (nil? value) (number? value) (keyword? value) (string? value)) (emit (pr-str value))
                       :else (let [text (or (short-name value) (print-opaque value items depth limit))]
                               (if (some #(str/includes? text %) [" ...)" " ...]" " ...}"]) (elide text) (emit text))))))]
    (walk value depth)
    (let [text (apply str @parts)]
      (if (> @size limit)
        {:text (str (clip text limit) "...") :cut true :full true}
        {:text text :cut @cut}))))

(defn- fit
  "The most detailed printing that has at most `limit` characters."
  [value items limit]
  (loop [[bounds & tighter] (cons [items 10 (max 10 (- limit 40))]
                                  (map (fn [[most depth chars]] [(min items most) depth chars])
                                       [[100 6 400] [20 4 100] [5 3 60] [3 2 30] [3 1 20] [0 0 10]]))]
    (let [printed (print-within value bounds limit)]
      (if (and (:full printed) tighter) (recur tighter) printed))))

(defn- fit-map
  "A map with as many of its keys as there is room for, the values sharing what is left."
  [value items limit]
  (let [[opener closer] (brackets value)
        least 10
        entries (loop [[entry & more] (seq value) room (- limit 40) entries []]
                  (let [label (when entry (fit (key entry) items 200))
                        room (- room (count (:text label)) 3 least)]
                    (if (and entry (pos? room)) (recur more room (conj entries [label (val entry)])) entries)))
        share (quot (- limit 40 (reduce + (map #(+ 3 (count (:text (first %)))) entries))) (max 1 (count entries)))
        small (mapv (fn [[_ item]] (let [printed (print-within item [items 9 share] share)] (when-not (:full printed) printed)))
                    entries)
        spare (reduce + (map #(- share (count (:text %))) (remove nil? small)))
        share (+ share (quot spare (max 1 (count (filter nil? small)))))
        items (mapv (fn [[_ item] printed] (or printed (fit item items share))) entries small)
        hidden (- (count value) (count entries))]
    {:text (str opener
                (str/join ", " (map (fn [[label] item] (str (:text label) " " (:text item))) entries items))
                (when (pos? hidden) (str ", ... " hidden " more"))
                closer)
     :cut (boolean (or (pos? hidden) (some :cut items) (some (comp :cut first) entries)))}))

(defn render
  "{:text :cut}: `value` printed in about `limit` characters, bounded by length and depth before size."
  [value items limit]
  (binding [*print-readably* true]
    (let [printed (print-within value [items 10 (max 10 (- limit 40))] limit)]
      (select-keys (cond (not (:cut printed)) printed
                         (and (map? value) (brackets value) (>= limit 300)) (fit-map value items limit)
                         (:full printed) (fit value items limit)
                         :else printed)
                   [:text :cut]))))

;;; JSON

(defn- json-string [text]
  #?(:lpy (.dumps (python/__import__ "json") text)
     :cljs (js/JSON.stringify (if (.-toWellFormed ^js text) (.toWellFormed ^js text) text))
     :bb (str \" (str/replace text (re-pattern "[\"\\\\\\p{Cntrl}]") #(format "\\u%04x" (int (first %)))) \")
     :clj (let [text (str text) out (StringBuilder. "\"")]
            (dotimes [index (.length text)]
              (let [c (.charAt text index) code (int c)]
                (cond (or (== code 34) (== code 92)) (.append (.append out "\\") c)
                      (== code 10) (.append out "\\n")
                      (< code 32) (.append out ^String (format "\\u%04x" code))
                      :else (.append out c))))
            (str (.append out "\"")))))

(defn json [value]
  (let [joined (fn [opener items closer] (str opener (str/join "," items) closer))]
    (cond (string? value) (json-string value)
          (nil? value) "null"
          (true? value) "true"
          (false? value) "false"
          (integer? value) (str (long value))
          (keyword? value) (json-string (subs (str value) 1))
          (map? value) (joined "{" (mapv (fn [[k v]] (str (json (if (keyword? k) k (str k))) ":" (json v))) value) "}")
          (coll? value) (joined "[" (mapv json value) "]")
          (and (float? value) (< -1e300 value 1e300)) (str value)
          :else (json-string (str value)))))
