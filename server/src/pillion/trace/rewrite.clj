(ns pillion.trace.rewrite
  "Rewrites a function so that it tells its frame each local that it binds and each branch that it takes.

  A `scene` is where a form stands: its :env of locals, the :scope slot of the innermost, and whether it is in a :tail?,
  after which nothing of its frame runs. The rest belongs to the enclosing function or to the whole form."
  (:require [pillion.trace.record :as record]
            [pillion.trace.stand-ins :as stand-ins])
  (:import (clojure.lang Compiler Compiler$LocalBinding Namespace Var)
           (java.util ArrayList)))

;;; Macros

(defn with-local [env local]
  (assoc env local (Compiler$LocalBinding. 1 local (let [tag (:tag (meta local))] (when (symbol? tag) tag)) nil false nil)))

(defn var-named
  "Unlike `resolve`, this loads no class."
  ^Var [env head]
  (when (and (symbol? head) (not (contains? env head)) (not (special-symbol? head)))
    (let [found (if-let [qualifier (some-> (namespace head) symbol)]
                  (when-let [^Namespace space (or (.lookupAlias *ns* qualifier) (find-ns qualifier))]
                    (.findInternedVar space (symbol (name head))))
                  (.getMapping *ns* head))]
      (when (var? found) found))))

(def ^:private left-whole
  "Their expansions are state machines, whose frames would say nothing."
  #{"#'clojure.core.async/go" "#'clojure.core.async/go-loop"})

(defn- macro-of [env form]
  (when-let [v (when (seq? form) (var-named env (first form)))]
    (when (.isMacro v) v)))

(defn expand
  "Expands the form until its head is no macro, keeping its line."
  [env form]
  (let [macro (macro-of env form)]
    (if (and macro (not (left-whole (str macro))))
      (let [place (select-keys (meta form) [:line :column])
            expanded (with-bindings (cond-> {Compiler/LOCAL_ENV env} (:line place) (assoc Compiler/LINE (:line place)))
                       (macroexpand-1 form))]
        (recur env (if (and (seq? expanded) (seq expanded)) (vary-meta expanded #(merge place %)) expanded)))
      form)))

(defn symbols-in [form]
  (let [found (java.util.HashSet.)]
    ((fn visit [part] (cond (symbol? part) (.add found part) (coll? part) (run! visit part))) form)
    (set found)))

(defn- written-names
  "The names that the source may bind. Any other local is a macro's own."
  [form]
  (into #{} (comp (filter ident?) (map (comp symbol name))) (tree-seq coll? seq form)))

;;; Locals

(declare walk)

(defn- like [form parts]
  (with-meta (apply list parts) (meta form)))

(defn- bare [local]
  (with-meta local nil))

(defn- tell [{:keys [frame]} method & args]
  (list* '. frame method args))

(defn- label
  "What a local is called in an answer, and nil for one that is not shown."
  [{:keys [written]} local]
  (when (and (written local) (not= '_ local))
    (if-let [[_ number] (re-matches #"(?:p(\d+)|rest)__\d+#" (name local))] (symbol (str "%" (or number "&"))) (bare local))))

(defn- add-slot
  "Gives the scene with the local in it, and the form that records its value."
  [{:keys [slots scope] :as scene} local]
  (let [slot (dec (count (vswap! slots conj [(label scene local) scope])))]
    [(assoc scene :scope slot) (tell scene 'bind slot (bare local))]))

(defn- bind
  "What is taken apart by destructuring is kept too, since that tells which call the parts came from."
  [scene local]
  (let [scene (update scene :env with-local local)]
    (if (or (label scene local) (re-find #"^(map|vec)__" (name local))) (add-slot scene local) [scene nil])))

(defn- in-turn [step scene locals]
  (reduce (fn [[scene forms] local] (let [[scene form] (step scene local)] [scene (cond-> forms form (conj form))]))
          [scene []]
          locals))

(defn- walk-each [scene forms]
  (mapv #(walk (assoc scene :tail? false) %) forms))

(defn- walk-body [scene forms]
  (if (seq forms) (conj (walk-each scene (butlast forms)) (walk scene (last forms))) [nil]))

(defn- scoped
  "The form that `make` gives for a scene, followed by the return to the present scope."
  [{:keys [tail? slots scope] :as scene} make]
  (let [before (count @slots)
        form (make (assoc scene :tail? true))]
    (if (or tail? (= before (count @slots)))
      form
      (let [value (gensym "value__")]
        `(let* [~value ~form] ~(tell scene 'back scope) ~value)))))

(defn- walk-let [scene [head bindings & body :as form]]
  (let [[scene pairs] (reduce (fn [[scene pairs] [local init]]
                                (let [init (walk (assoc scene :tail? false) init)
                                      [scene note] (bind scene local)]
                                  [scene (cond-> (conj pairs local init) note (conj (gensym "noted__") note))]))
                              [scene []]
                              (partition 2 bindings))]
    (like form (list* head pairs (walk-body scene body)))))

(defn- walk-loop [scene [head bindings & body :as form]]
  (let [[scene pairs] (reduce (fn [[scene pairs] [local init]]
                                [(update scene :env with-local local) (conj pairs local (walk (assoc scene :tail? false) init))])
                              [scene []]
                              (partition 2 bindings))
        [scene notes] (in-turn bind (assoc scene :recurs (volatile! false)) (take-nth 2 bindings))]
    (like form (concat [head pairs (tell scene 'turn)] notes (walk-body scene body)))))

(defn- walk-letfn [scene [head bindings & body :as form]]
  (let [[scene notes] (in-turn bind scene (take-nth 2 bindings))]
    (like form (concat [head (vec (mapcat (fn [[local init]] [local (walk scene init)]) (partition 2 bindings)))]
                       notes
                       (walk-body scene body)))))

(defn- walk-try
  "A `finally` is left as it is, so that the scope stays that of the throw."
  [scene [head & parts :as form]]
  (let [[body clauses] (split-with #(not (and (seq? %) ('#{catch finally} (first %)))) parts)
        walk-clause (fn [[kind class local & handler :as clause]]
                      (if (= 'catch kind)
                        (let [[scene notes] (in-turn bind scene [local])]
                          (like clause (concat [kind class local] notes (walk-body scene handler))))
                        clause))]
    (like form (concat [head] (walk-body scene body) (mapv walk-clause clauses)))))

;;; Branches

(defn- walk-branch [{:keys [branches] :as scene} form]
  (let [bit (bit-shift-left 1 (mod (vswap! branches inc) record/branch-bits))]
    (list 'do (tell scene 'branch bit) (walk scene form))))

(defn- walk-if [scene [head test then else :as form]]
  (if (<= 3 (count form) 4)
    (like form [head (walk (assoc scene :tail? false) test) (walk-branch scene then) (walk-branch scene else)])
    form))

(defn- walk-case [scene [head local shift mask default cases & more :as form]]
  (let [cases (reduce-kv (fn [all k [constant then]] (assoc all k [constant (walk-branch scene then)])) cases cases)]
    (like form (list* head local shift mask (walk-branch scene default) cases more))))

;;; Functions

(defn- as-loop
  "A `recur` cannot cross the `try` that ends the frame. A loop's local takes a primitive type from its first value."
  [scene params notes body]
  (let [unhinted #(if ('#{long double int float boolean char byte short} (:tag (meta %))) (bare %) %)]
    `(loop* [~@(mapcat (juxt unhinted bare) params)] ~(tell scene 'again) ~@notes ~@body)))

(defn- kind-of [{:keys [written]} params]
  (if (some #(or (written %) (re-find #"^p__" (name %))) params) :closure :thunk))

(defn- walk-arity
  "The new body of one arity. `:kind` is given for the outermost, and `:fixed` parameters take no part in a `recur`."
  [{:keys [^ArrayList sites sites-local token info env] :as outer} {:keys [kind fixed line]} params body]
  (let [locals (remove '#{&} params)
        frame (with-meta (gensym "frame__") {:tag 'pillion.trace.record.IFrame})
        scene (assoc outer :frame frame :token (gensym "token__") :slots (volatile! []) :scope -1 :tail? true
                     :branches (volatile! -1) :recurs (volatile! false) :encloses (volatile! false))
        taken (filter (every-pred (symbols-in body) #(label outer %) (complement (set locals))) (sort (keys env)))
        [scene taken-notes] (in-turn add-slot scene taken)
        [scene notes] (in-turn #(add-slot (update %1 :env with-local %2) %2) scene locals)
        body (walk-body scene body)
        e (gensym "e__")]
    (some-> (:encloses outer) (vreset! true))
    (.add sites (record/site (assoc info :kind (or kind (kind-of outer locals)) :line line :inner? (boolean token)
                                    :slots @(:slots scene) :variadic? (boolean (some '#{&} params))
                                    :params (range (count taken) (+ (count taken) (count locals))))))
    `(let* [~frame (record/enter (clojure.lang.RT/aget ~sites-local (int ~(dec (.size sites)))) ~token)
            ~@(when @(:encloses scene) [(:token scene) (tell scene 'token)])]
           (try ~@taken-notes
                ~@notes
                ~(tell scene 'leave (if @(:recurs scene) (as-loop scene (drop (or fixed 0) locals) notes body) (cons 'do body)))
                (catch Throwable ~e ~(tell scene 'fail e) (throw ~e))))))

(defn- walk-fn [scene options [head & parts :as form]]
  (let [[own-name arities] (if (symbol? (first parts)) [(first parts) (rest parts)] [nil parts])
        scene (cond-> scene own-name (update :env with-local own-name))
        options (assoc options :line (:line scene))]
    (like form (concat [head]
                       (some-> own-name list)
                       (mapv (fn [[params & body]] (list params (walk-arity scene options params body)))
                             (if (vector? (first arities)) [arities] arities))))))

(defn- walk-reify [scene [head interfaces & methods :as form]]
  (let [walk-method (fn [[method-name params & body :as method]]
                      (like method [method-name params
                                    (walk-arity scene {:kind :thunk :fixed 1 :line (:line (meta method) (:line scene))} params body)]))]
    (like form (list* head interfaces (mapv walk-method methods)))))

;;; Calls

(defn- walk-member [scene [head target member & args :as form]]
  (let [member (if (seq? member) (like member (cons (first member) (walk-each scene (rest member)))) member)]
    (like form (concat [head] (walk-each scene [target]) [member] (walk-each scene args)))))

(defn- protocol-call
  "The compiler calls a type's own method directly, past the var. `do` hides from it that the var is a protocol's."
  [^Var v [head :as form] args]
  (let [locals (vec (repeatedly (count args) #(gensym "argument__")))
        signature (first (filter #(= (count %) (count args)) (:arglists (meta v))))
        tag (some (comp :tag meta) [form signature v])]
    `(let* [~@(interleave locals args)]
           (if (stand-ins/stands-in? (var ~head))
             ~(vary-meta (like form (cons (list 'do head) locals)) merge (when tag {:tag tag}))
             ~(like form (cons head locals))))))

(defn- walk-call [{:keys [env] :as scene} [head :as form]]
  (let [[new-head & args] (walk-each scene form)
        v (var-named env head)]
    (cond (and (:protocol (meta v)) args) (protocol-call v form args)
          (or (seq? head) (and (contains? env head) (not (special-symbol? head))))
          (like form (cons `(stand-ins/known ~new-head) args))

          :else (like form (cons new-head args)))))

(defn- walk-collection [scene form]
  (let [parts (if (map? form) (mapcat identity form) form)
        walked (walk-each scene parts)]
    (cond (every? true? (map identical? parts walked)) form
          (map? form) (with-meta (apply array-map walked) (meta form))
          :else (with-meta (into (if (set? form) #{} []) walked) (meta form)))))

(defn- walk [{:keys [env] :as scene} form]
  (let [form (expand env form)
        scene (if-let [line (when (seq? form) (:line (meta form)))] (assoc scene :line line) scene)]
    (cond (record? form) form
          (or (vector? form) (map? form) (set? form)) (walk-collection scene form)
          (or (not (seq? form)) (empty? form) (macro-of env form)) form
          :else (case (when (symbol? (first form)) (first form))
                  (quote var def deftype* clojure.core/import*) form
                  do (like form (cons 'do (walk-body scene (rest form))))
                  if (walk-if scene form)
                  case* (walk-case scene form)
                  let* (scoped scene #(walk-let % form))
                  loop* (scoped scene #(walk-loop % form))
                  letfn* (scoped scene #(walk-letfn % form))
                  try (scoped scene #(walk-try % form))
                  fn* (walk-fn scene nil form)
                  reify* (walk-reify scene form)
                  . (walk-member scene form)
                  recur (do (vreset! (:recurs scene) true) (walk-call scene form))
                  (walk-call scene form)))))

(defn function
  "The rewritten `fn*` form, and the :sites that it expects in the array called `sites-local`. `source` is what it was
  expanded from."
  [{:keys [form env source info sites-local] :as options}]
  (let [sites (ArrayList.)
        scene {:env env :written (written-names source) :info info :sites sites :sites-local sites-local}
        rewritten (walk-fn scene (select-keys options [:kind :fixed]) form)]
    {:form rewritten :sites (.toArray sites)}))
