(ns pillion.reload.forms
  "What a form is and does, as far as its text tells."
  (:require [clojure.string :as str]
            [clojure.walk :as walk])
  (:import (clojure.lang LineNumberingPushbackReader)
           (java.io StringReader)))

(defn read-at
  "Reads `text` as if it stood at this place of its file."
  [{:keys [text line column]}]
  (let [indent (apply str (repeat (min 200 (dec column)) " "))]
    (read {:read-cond :allow :eof nil}
          (doto (LineNumberingPushbackReader. (StringReader. (str indent text)))
            (.setLineNumber (int line))))))

(defn head [form]
  (when (and (seq? form) (symbol? (first form))) (name (first form))))

(defn defined-name [form]
  (when (and (some-> (head form) (str/starts-with? "def")) (symbol? (second form))) (second form)))

(defn code?
  "Evaluating these again loses nothing, and keeps their line numbers right."
  [form]
  (#{"ns" "in-ns" "defn" "defn-" "defmacro" "defmethod" "deftest" "deftest-" "declare" "require" "use" "import"
     "alias" "refer" "set!"} (head form)))

(defn type-form? [form]
  (#{"defrecord" "deftype" "defprotocol" "definterface"} (head form)))

(defn deferred?
  "Whether its body runs later, and not while the file loads."
  [form]
  (or (code? form) (type-form? form) (#{"extend-type" "extend-protocol"} (head form))))

(defn- parts [form skip?]
  (tree-seq #(and (coll? %) (not (skip? %))) #(concat % (vals (meta %))) form))

(def ^:private nothing (constantly false))

(defn symbols [form]
  (into #{} (filter symbol?) (parts form nothing)))

(defn- var-form? [form]
  (= "var" (head form)))

(defn quoted-vars
  "The name in each #'f."
  [form]
  (map second (filter var-form? (parts form var-form?))))

(defn- dereferenced
  "The names in each (#'f) and @#'f."
  [form skip?]
  (for [part (parts form #(or (var-form? %) (skip? %)))
        :when (seq? part)
        :let [taken (if (#{"deref" "var-get"} (head part)) (second part) (first part))]
        :when (var-form? taken)]
    (second taken)))

(defn used
  "The symbols whose values it takes. A plain #'f follows f's changes by itself, and so does #(#'f %), which is how a
  running server is given a handler. There only another namespace's private var is written so for a different reason."
  [form]
  (-> (into #{} (filter symbol?) (parts form var-form?))
      (into (dereferenced form #(#{"fn" "fn*"} (head %))))
      (into (filter #(and (qualified-symbol? %) (:private (meta (resolve %)))) (dereferenced form nothing)))))

(defn plain?
  "Whether it can define nothing but its own name."
  [form]
  (and (#{"ns" "def" "defonce" "defn" "defn-" "defmacro" "defmethod" "defmulti" "deftest"} (head form))
       (not-any? #(some->> (head %) (re-find #"^(def|declare$|intern$)")) (rest (parts form nothing)))))

(defn requires? [form]
  (some #(#{"require" "use" "import" "alias" "refer"} (head %)) (parts form deferred?)))

(defn adds-method? [form]
  (and (not (deferred? form))
       (not (plain? form))
       (some #(= "addMethod" (name %)) (try (symbols (walk/macroexpand-all form)) (catch Exception _ nil)))))
