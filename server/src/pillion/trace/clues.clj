(ns pillion.trace.clues
  "Follows what is wrong in a failed comparison back to the calls where it first shows. A clue is a piece of printing."
  (:require [clojure.string :as str]
            [pillion.runtime :as runtime]
            [pillion.trace.values :as values])
  (:import (java.util IdentityHashMap)))

(def ^:private searched-length 3000)
(def ^:private most-searched 400)
(def ^:private most-origins 4)

(defn- atoms [value]
  (set (re-seq #"\"(?:[^\"\\]|\\.){0,200}+\"|[^\s,\"()\[\]{}#]+" (values/show value searched-length))))

(defn- differing-piece
  "The place where the printed string `text` parts from `other`."
  [text other]
  (let [same (count (take-while true? (map = text other)))]
    (subs text (max 1 (- same 1)) (max 1 (min (dec (count text)) (+ same 3))))))

(defn of-assertion
  "What one side of `(not (= a b))` has and the other lacks."
  [actual]
  (let [[head one other & more] (when (and (seq? actual) (= 'not (first actual)) (seq? (second actual))) (second actual))]
    (when (and (#{'= 'clojure.core/=} head) (nil? more))
      (let [[ones others] (map atoms [one other])
            only (fn [these those] (sort (remove those these)))
            [ones others] [(only ones others) (only others ones)]
            one-text? #(and (= 1 (count %)) (str/starts-with? (first %) "\""))]
        (filter #(< 1 (count %))
                (if (and (one-text? ones) (one-text? others))
                  [(differing-piece (first ones) (first others)) (differing-piece (first others) (first ones))]
                  (map #(runtime/clip % 30) (concat (take 3 ones) (take 3 others)))))))))

(defn excerpt
  "The surroundings of `clue` in the value, if its `printing` has left that out."
  [value printing clue]
  (when-let [at (and (not (str/includes? printing clue)) (str/index-of (values/show value searched-length) clue))]
    (let [text (values/show value searched-length)]
      (str "..." (subs text (max 0 (- at 15)) (min (count text) (+ at (count clue) 15))) "..."))))

(defn origins
  "By index, the clue of those `nodes` that gave it out without being given it, and of those that were the first to be
  given it. The innermost count. `arguments-of` gives a node's."
  [clues nodes arguments-of]
  (let [texts (IdentityHashMap.)
        text-of (fn [value] (or (.get texts value) (let [text (values/show value searched-length)] (.put texts value text) text)))
        indices (range (min most-searched (count nodes)))
        sources (fn [clue]
                  (let [has? #(str/includes? (text-of %) clue)
                        given? #(and % (some has? (arguments-of (nodes %))))
                        makers (filter #(and (has? (:result (nodes %))) (not (given? %))) indices)
                        takers (filter #(and (given? %) (not (given? (:above (nodes %))))) indices)]
                    (concat (take most-origins (remove (set (map (comp :above nodes) makers)) makers)) (take 1 takers))))]
    (into {} (for [clue clues index (sources clue)] [index clue]))))
