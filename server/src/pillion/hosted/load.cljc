(ns pillion.hosted.load
  "Loading a whole file on nbb, babashka and basilisp."
  (:require [pillion.runtime :as runtime]))

(defn- multimethod-in [home simple]
  (let [found (some-> (get (ns-interns home) simple) deref)]
    ;; Not all of them have a name for its type.
    (try (when (methods found) found)
         (catch #?(:clj Exception :lpy python/Exception :cljs :default) _ nil))))

(defn- remove-methods!
  "What the old text named may be gone already."
  [home removals]
  (doseq [removal removals]
    (try (binding [*ns* home] (eval (runtime/read-form removal)))
         (catch #?(:clj Exception :lpy python/Exception :cljs :default) _ nil))))

(defn- forget!
  "Drops what would otherwise outlive its definition, and gives the multimethods among that. `defmulti` does nothing where
  there is one already, so a new dispatch function would not take effect."
  [home {:keys [departed multimethods removals]}]
  (remove-methods! home removals)
  (let [set-aside (doall (for [simple (map symbol multimethods)
                               :let [found (multimethod-in home simple)]
                               :when found]
                           [simple found]))]
    (doseq [simple (concat (map symbol departed) (map first set-aside))]
      (ns-unmap home simple))
    ;; A script without a namespace is loaded into the person's, whose aliases are theirs.
    (doseq [alias-name (when (not= 'user (ns-name home)) (keys (ns-aliases home)))]
      (ns-unalias home alias-name))
    set-aside))

(defn- carry-methods!
  "Gives the `new` multimethod what other namespaces had added to the `old`."
  [old new]
  (doseq [[value method] (methods old)
          :when (not (contains? (methods new) value))]
    (defmethod new value [& arguments] (apply method arguments)))
  (doseq [[preferred others] (prefers old)
          other others]
    (try (prefer-method new preferred other)
         ;; The new text prefers the other way round.
         (catch #?(:clj Exception :lpy python/Exception :cljs :default) _ nil))))

(defn- restore! [home set-aside]
  (doseq [[simple old] set-aside]
    (if-let [new (multimethod-in home simple)]
      (carry-methods! old new)
      (intern home simple old))))

(defn load-file! [{{:keys [ns path]} :file changes :changes}]
  (let [home (find-ns (symbol ns))
        set-aside (when home (forget! home changes))]
    #?(:cljs (-> (nbb.core/load-file path)
                 (.then (constantly nil))
                 (.finally #(restore! home set-aside)))
       :default (try (binding [*ns* (the-ns 'user)] (load-file path))
                     nil
                     (finally (restore! home set-aside))))))
