(ns market.kinds
  "One of each kind of function that a trace has to leave working as it did.")

(defn greet
  ([] (greet "you"))
  ([who & others] (apply str "hi " who others)))

(defn factorial [n acc]
  (if (zero? n) acc (recur (dec n) (* acc n))))

(defn twice ^long [^long n]
  (* 2 n))

(defn mean ^double [^doubles xs]
  (loop [i 0 sum 0.0]
    (if (< i (alength xs))
      (recur (inc i) (+ sum (aget xs (twice (quot i 2)))))
      (/ sum (alength xs)))))

(defmulti price :kind)

(defmethod price :book [{:keys [pages]}]
  (let [per-page 3]
    (* pages per-page)))

(defprotocol Shape
  (area [shape]))

(defrecord Square [side]
  Shape
  (area [_] (let [other side] (* side other))))

(extend-protocol Shape
  String
  (area [text] (let [width (count text)] (/ 12 width))))

(defn areas [shapes]
  (mapv #(area %) shapes))

(let [step 5]
  (defn stepped [n]
    (let [after (inc n)]
      (/ step after))))

(defn in-parallel [ns]
  (mapv deref (mapv #(future (stepped %)) ns)))

(defn two-of [xs]
  (+ (first xs) (second xs)))

(defn sum [xs]
  (reduce + xs))

(defmacro defloud [function & definition]
  `(do (defn ~function ~@definition)
       (alter-var-root (var ~function) #(comp str %))))

(defloud loud [n] n)

(defn default-rule [n] n)

(def rules [default-rule])

(defn default? []
  (= (first rules) default-rule))

(defn wait-for [begun gate]
  (let [waiting :yes]
    (deliver begun true)
    [waiting @gate]))

(defn spin [n]
  (loop [turns n]
    (recur (bit-xor turns 1))))

(defn descend [n]
  (if (zero? n) (/ 1 n) (inc (descend (dec n)))))

(set! *unchecked-math* true)

(defn overflow [^long n]
  (+ n Long/MAX_VALUE))
