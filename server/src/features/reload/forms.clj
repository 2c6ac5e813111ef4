;; For load.clj: what a form is and does, as far as its text tells.
[(head [form] (when (and (seq? form) (symbol? (first form))) (name (first form))))
 (defined-name [form]
   (when (and (some-> (head form) (str/starts-with? "def")) (symbol? (second form))) (second form)))
 ;; Evaluating these again loses nothing, and keeps their line numbers right.
 (code? [form]
   (#{"ns" "in-ns" "defn" "defn-" "defmacro" "defmethod" "deftest" "deftest-" "declare" "require" "use" "import"
      "alias" "refer" "set!"} (head form)))
 (type-form? [form] (#{"defrecord" "deftype" "defprotocol" "definterface"} (head form)))
 (deferred? [form] (or (code? form) (type-form? form) (#{"extend-type" "extend-protocol"} (head form))))
 (parts [form skip?] (tree-seq #(and (coll? %) (not (skip? %))) #(concat % (vals (meta %))) form))
 (symbols [form skip?] (into #{} (filter symbol?) (parts form skip?)))
 (var-form? [form] (= "var" (head form)))
 ;; The names in each (#'f) and @#'f.
 (dereferenced [form skip?]
   (for [part (parts form #(or (var-form? %) (skip? %)))
         :when (seq? part)
         :let [taken (if (#{"deref" "var-get"} (head part)) (second part) (first part))]
         :when (var-form? taken)]
     (second taken)))
 ;; The symbols whose values it takes. A plain #'f follows f's changes by itself, and so does #(#'f %), which is how a
 ;; running server is given a handler. There only another namespace's private var is written so for a different reason.
 (used [form]
   (-> (symbols form var-form?)
       (into (dereferenced form #(#{"fn" "fn*"} (head %))))
       (into (filter #(and (qualified-symbol? %) (:private (meta (resolve %)))) (dereferenced form (constantly false))))))
 ;; It can define nothing but its own name.
 (plain? [form]
   (and (#{"ns" "def" "defonce" "defn" "defn-" "defmacro" "defmethod" "defmulti" "deftest"} (head form))
        (not-any? #(some->> (head %) (re-find #"^(def|declare$|intern$)")) (rest (parts form (constantly false))))))
 (requires? [form] (some #(#{"require" "use" "import" "alias" "refer"} (head %)) (parts form deferred?)))
 (adds-method? [form]
   (and (not (deferred? form))
        (not (plain? form))
        (some #(= "addMethod" (name %))
              (try (symbols (clojure.walk/macroexpand-all form) (constantly false)) (catch Exception _ nil)))))]
