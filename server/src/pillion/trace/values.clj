(ns pillion.trace.values
  "Looks at recorded values without running any of the app's code: no lazy seq is realised, and no printer is called."
  (:require [clojure.string :as str]
            [pillion.reload.live :as live]
            [pillion.runtime :as runtime])
  (:import (clojure.lang ChunkedCons Compiler Cons Cycle IRecord Iterate LazySeq)
           (java.lang.ref WeakReference)
           (java.lang.reflect Array Field Modifier)
           (java.util IdentityHashMap Map$Entry)))

(defn- in-package? [value prefix]
  (.startsWith (.getName (class value)) prefix))

;;; Seqs

(def ^:private lazy-fields
  "`realized?` would wait for a thread that is stuck in the seq. Only Clojure 1.12 has the lock."
  (into {} (for [^Field field (.getDeclaredFields LazySeq)] [(keyword (.getName field)) (doto field (.setAccessible true))])))

(let [{^Field thunk :fn ^Field computed :sv ^Field settled :s ^Field lock :lock} lazy-fields]
  (defn- realised
    "The seq as far as it has been computed: nil at its end, and ::pending where going on would run code."
    [s]
    (cond (instance? LazySeq s) (if-some [inner (when-not (.get thunk s) (or (.get computed s) (.get settled s)))]
                                  (recur inner)
                                  (when (or (.get thunk s) (and lock (.get lock s))) ::pending))
          (or (nil? s) (instance? Cons s) (instance? ChunkedCons s)) s
          (instance? Iterate s) (if (realized? s) s ::pending)
          (or (instance? Cycle s) (instance? clojure.lang.IteratorSeq s) (instance? clojure.lang.EnumerationSeq s)) ::pending
          (or (in-package? s "clojure.lang.") (string? s) (.isArray (class s))) (seq s)
          :else ::pending)))

(defn- items-of [s]
  (lazy-seq (when-let [s (realised s)]
              (if (identical? ::pending s) [s] (cons (first s) (items-of (rest s)))))))

(defn unfinished?
  "Whether the value is a seq with more to compute."
  [value]
  (and (seq? value) (boolean (some #(identical? ::pending %) (take 1000 (items-of value))))))

;;; Printing

(deftype LetGo [text ^WeakReference reference]
  Object
  (toString [_] (str "#let-go " text)))

(defn regained
  "A value that was let go is still there if the program holds it."
  [value]
  (or (when (instance? LetGo value) (.get ^WeakReference (.reference ^LetGo value))) value))

(defmethod print-method LetGo [value ^java.io.Writer out]
  (.write out (str value)))

(defn- simple-name [value]
  (peek (str/split (.getName (class value)) #"\.")))

(defn- fields-of [value]
  (for [^Field field (.getDeclaredFields (class value))
        :when (not (or (Modifier/isStatic (.getModifiers field)) (.startsWith (.getName field) "__")))]
    (first {(symbol (Compiler/demunge (.getName field))) (.get (doto field (.setAccessible true)) value)})))

(defn- parts
  "[opener items closer entries?] of a value that holds others."
  [value]
  (cond (or (keyword? value) (string? value) (number? value) (boolean? value) (symbol? value) (instance? LetGo value)) nil
        (instance? IRecord value) [(str "#" (simple-name value) "{") (seq value) "}" true]
        (instance? clojure.lang.IType value) [(str "#" (simple-name value) "{") (fields-of value) "}" true]
        (seq? value) ["(" (items-of value) ")"]
        (.isArray (class value)) ["#array [" (seq value) "]"]

        (in-package? value "clojure.lang.")
        (cond (map? value) ["{" (seq value) "}" true]
              (vector? value) ["[" (seq value) "]"]
              (set? value) ["#{" (seq value) "}"]
              (coll? value) ["#queue [" (seq value) "]"]
              (some #(instance? % value) [clojure.lang.Atom clojure.lang.Volatile clojure.lang.Agent clojure.lang.Ref clojure.lang.Reduced])
              [(str "#" (str/lower-case (simple-name value)) "[") [@value] "]"])

        (re-matches #"java\.util\.(concurrent\.Concurrent)?(ArrayList|LinkedList|ArrayDeque|(Linked|Tree)?(Hash)?(Map|Set))" (.getName (class value)))
        (if (instance? java.util.Map value) ["{" (seq value) "}" true] ["[" (seq value) "]"])))

(defn- function-name [f]
  (let [f (live/original f)]
    (str "#fn[" (str/replace (Compiler/demunge (simple-name f)) #"--\d+|/eval\d+" "") "]")))

(defn- leaf [value most]
  (cond (string? value) (str (pr-str (runtime/clip value most)) (when (> (count value) most) "..."))
        (or (keyword? value) (symbol? value) (boolean? value) (instance? Long value)) (str value)
        (some #(% value) [number? char? var? class? uuid? #(instance? java.util.regex.Pattern %)]) (pr-str value)
        (instance? LetGo value) (str value)
        (fn? value) (function-name value)
        (instance? Throwable value) (str (simple-name value) " " (leaf (str (.getMessage ^Throwable value)) (min most 100)))
        (instance? java.util.Date value) (pr-str value)

        (re-find #"^java\.(time\.|lang\.StringBu|io\.(File|StringWriter)$|net\.UR[IL]$|nio\.charset)|^sun\.nio\.(fs|cs)" (.getName (class value)))
        (str "#" (simple-name value) " " (leaf (str value) most))

        (future? value) "#future"
        (instance? Enum value) (str (simple-name value) "/" (.name ^Enum value))
        (instance? clojure.lang.ITransientCollection value) "#transient"
        :else (str "#" (str/replace (Compiler/demunge (simple-name value)) #"--\d+|/eval\d+" ""))))

(defn- write!
  "Stops soon after `limit` characters."
  [^StringBuilder out value [items depth most] limit]
  (if-let [[opener contents closer entries?] (some-> value parts)]
    (let [inner [items (dec depth) most]]
      (.append out (str opener))
      (loop [remaining (seq contents) shown 0]
        (when (and remaining (<= (.length out) limit))
          (when (pos? shown) (.append out (if entries? ", " " ")))
          (let [item (first remaining)]
            (cond (identical? ::pending item) (.append out "<lazy>")
                  (or (zero? depth) (== shown items))
                  (.append out (if (and (counted? value) (not (seq? value)) (pos? shown) (in-package? value "clojure.lang."))
                                 (str "... " (- (count value) shown) " more")
                                 "..."))

                  :else (do (when entries?
                              (write! out (.getKey ^Map$Entry item) inner limit)
                              (.append out " "))
                            (write! out (if entries? (.getValue ^Map$Entry item) item) inner limit)
                            (recur (next remaining) (inc shown)))))))
      (.append out (str closer)))
    (.append out (if (nil? value) "nil" ^String (leaf value most)))))

(defn show
  "The most detailed printing of about `limit` characters at most."
  [value limit]
  (binding [*print-readably* true *print-meta* false *print-dup* false]
    (try (loop [[bounds & tighter] [[100 12 (- limit 10)] [12 5 (quot limit 3)] [8 2 30] [4 2 20] [4 1 15]]]
           (let [text (str (doto (StringBuilder.) (write! value bounds limit)))]
             (cond (<= (count text) limit) text
                   tighter (recur tighter)
                   :else (str (runtime/clip text limit) "..."))))
         ;; Another thread may be changing it.
         (catch RuntimeException _ (str "#" (simple-name value))))))

;;; Letting go

(def ^:private longest-seq 20000)
(def ^:private longest-array 1000000)

(defn- linked? [value]
  (or (instance? LazySeq value) (instance? Cons value) (instance? ChunkedCons value) (instance? Iterate value)))

(defn- realised-length
  "Counts up to just past the limit. `lengths` has those of the seqs seen so far, which are often tails of this one."
  [^IdentityHashMap lengths value]
  (let [length (loop [s value length 0]
                 (if-let [known (.get lengths s)]
                   (+ length (long known))
                   (let [s (when (and (linked? s) (<= length (long longest-seq))) (realised s))]
                     (cond (instance? ChunkedCons s) (recur (chunk-rest s) (+ length (count (chunk-first s))))
                           (linked? s) (recur (rest s) (inc length))
                           :else length))))]
    (.put lengths value length)
    length))

(defn- heavy?
  "It looks into small collections, `depth` levels down."
  [lengths value ^long depth]
  (cond (not (instance? clojure.lang.IPersistentCollection value)) false
        (linked? value) (> (long (realised-length lengths value)) (long longest-seq))
        (zero? depth) false

        (or (instance? clojure.lang.PersistentArrayMap value) (instance? IRecord value))
        (reduce-kv (fn [_ _ item] (and (heavy? lengths item (dec depth)) (reduced true))) false value)

        (or (instance? clojure.lang.PersistentVector value) (instance? clojure.lang.ArraySeq value))
        (and (<= (count value) 8) (reduce (fn [_ item] (and (heavy? lengths item (dec depth)) (reduced true))) false value))))

(defn- bulky? [value]
  (cond (string? value) (> (count value) (long longest-array))
        (some-> value class .isArray) (> (Array/getLength value) (long longest-array))))

(defn let-go!
  "Keeps only a printing of each of the `values` that the program may be done with, and that takes much memory: the head
  of a long lazy seq, and in a call that has `ended?`, a large string or array."
  [lengths ^objects values ended?]
  (dotimes [slot (alength values)]
    (let [value (aget values slot)]
      (when (or (heavy? lengths value 2) (and ended? (bulky? value)))
        (let [printed (LetGo. (show value 60) (WeakReference. value))]
          (when (identical? value (aget values slot)) (aset values slot printed)))))))
