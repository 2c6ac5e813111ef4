(ns pillion.trace.plan
  "What a run is to cover, and putting the stand-ins for it in place."
  (:require [pillion.reload.live :as live]
            [pillion.runtime :as runtime]
            [pillion.trace.copies :as copies]
            [pillion.trace.record :as record]
            [pillion.trace.rewrite :as rewrite]
            [pillion.trace.stand-ins :as stand-ins])
  (:import (clojure.lang Var)
           (java.util Map)
           (java.util.concurrent ConcurrentHashMap)
           (pillion.trace.record Run)))

;;; What code mentions

(defn- vars-named [space symbols]
  (binding [*ns* space] (into #{} (keep #(rewrite/var-named {} %)) symbols)))

(defn- typed [v]
  (let [found (get @runtime/typed-forms v)]
    (when (identical? (:meta found) (meta v)) found)))

(defn- through-typed
  "The vars, with those that their definitions at the REPL lead to."
  [vars]
  (let [more (into vars (mapcat #(when-let [{:keys [ns form]} (typed %)] (vars-named ns (rewrite/symbols-in form)))) vars)]
    (if (= more vars) vars (recur more))))

(defn mentions
  "The first of the `homes` in which most of the `symbols` name vars, and those vars."
  [{:keys [homes symbols]}]
  (let [symbols (map symbol symbols)
        candidates (for [home (keep (comp find-ns symbol) homes)] [home (vars-named home symbols)])
        [home vars] (first (sort-by (comp - count second) candidates))
        vars (through-typed (or vars #{}))]
    {:home (some-> home str) :vars (map live/var-name vars) :typed (map live/var-name (filter typed vars))}))

;;; Covering

(defn- when-first-called
  "A function that gives (make), which is compiled apart from whatever the running code has bound."
  [{:keys [bindings]} make]
  (let [made (delay (let [current (Var/getThreadBindingFrame)]
                      (try (Var/resetThreadBindingFrame bindings)
                           (record/unrecorded make)
                           (finally (Var/resetThreadBindingFrame current)))))]
    (fn [_] @made)))

(defn- by-type
  "A protocol's method has a function for each type. One that comes by metadata is left to the protocol."
  [{:keys [sources] :as plan} v original]
  (let [^Map chosen (ConcurrentHashMap.)
        full-name (symbol (live/var-name v))
        plain (copies/plain {:name (str full-name) :ns (.ns ^Var v) :arglists (:arglists (meta v))} original)
        by-metadata? (:extend-via-metadata (live/root (:protocol (meta v))))]
    (fn [x]
      (if (and by-metadata? (get (meta x) full-name))
        plain
        (let [type (or (class x) Void/TYPE)]
          (or (.get chosen type)
              (let [f ((when-first-called plan #(copies/of-protocol sources v original stand-ins/known x)) nil)]
                (.put chosen type f)
                f)))))))

(defn- cover! [{:keys [^Run run]} place choose]
  (when-let [{:keys [id original]} (stand-ins/take-place! place run)]
    (.put ^Map (.covers run) id (choose original))))

(defn- off-limits?
  "The recording itself is made of these."
  [lib]
  (re-find #"^(clojure\.core$|clojure\.core\.protocols$|pillion\.|nrepl\.)" (str lib)))

(defn cover-var! [{:keys [sources] :as plan} ^Var v]
  (let [value (live/root v)]
    (cond (or (.isMacro v) (off-limits? (.ns v)) (and (:test (meta v)) (not (:arglists (meta v))))) nil
          (live/multi? value) (doseq [k (keys (methods value))]
                                (cover! plan [value k] (fn [f] (when-first-called plan #(copies/of-method sources v k f)))))
          (:protocol (meta v)) (cover! plan v #(by-type plan v %))
          :else (cover! plan v (fn [f] (when-first-called plan #(copies/of-var sources v f)))))))

(defn- cover-own-methods!
  "Of a library's multimethod, those that these `namespaces` have added."
  [{:keys [sources namespaces] :as plan} v]
  (let [table (live/root v)
        own? (set (map symbol namespaces))]
    (when (and (live/multi? table) (not (off-limits? (.ns ^Var v))) (not= 'clojure.test (ns-name (.ns ^Var v))))
      (doseq [[k method] (methods table) :when (own? (live/home (live/original method)))]
        (cover! plan [table k] (fn [f] (when-first-called plan #(copies/of-method sources v k f))))))))

(defn chosen-vars [{:keys [namespaces vars compared]}]
  (remove (comp (set compared) live/var-name)
          (distinct (concat (mapcat (comp live/interns symbol) namespaces) (keep live/named vars)))))

(defn cover-all! [{:keys [tables] :as plan}]
  (run! #(cover-var! plan %) (chosen-vars plan))
  (doseq [v (keep live/named tables)]
    (if (live/protocol? (live/root v))
      (run! #(cover-var! plan %) (keys (:method-builders (live/root v))))
      (cover-own-methods! plan v))))

(defn problem
  "Why something that was asked for by name cannot be traced."
  [full-name]
  (let [lib (symbol (first (.split ^String full-name "/" 2)))
        whole? (= (str lib) full-name)
        v (when-not whole? (live/named full-name))]
    (cond (off-limits? lib) (str full-name " cannot be traced, since the recording is made of it")
          (not (find-ns lib)) (str "there is no namespace " lib)
          whole? nil
          (nil? v) (str "there is no var " full-name)
          (.isMacro ^Var v) (str full-name " is a macro, which runs before the code does")
          (not (some #(% (live/root v)) [fn? live/multi?])) (str full-name " holds no function"))))

(defn indexed-sources
  "By var the form that defines it, and by \"table\" and a var those that add to that multimethod or protocol."
  [sources]
  (reduce (fn [index {:keys [defines tables] :as source}]
            (reduce #(update %1 (str "table " %2) (fnil conj []) source) (into index (zipmap defines (repeat source))) tables))
          {}
          sources))
