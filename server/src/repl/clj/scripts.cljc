;; The scripts compiled so far, where there is `eval`. Continues runtime.cljc.

(declare describe-failure)

(defonce ^:private scripts (atom {}))

(defn read-form [text]
  #?(:lpy (read-string text)
     ;; Left to itself, their `read-string` knows only the platform that they are built on.
     :bb (read-string {:read-cond :allow :features #{:bb :clj}} text)
     :cljs (read-string {:read-cond :allow :features #{:org.babashka/nbb :cljs}} text)
     :clj (read-string {:read-cond :allow} text)))

(defn- compile-script [source]
  (binding [*ns* (the-ns 'pillion.runtime)
            ;; A project may turn these on for its own code, as Leiningen's :global-vars does.
            #?@(:bb [] :clj [*warn-on-reflection* false *unchecked-math* false])]
    (eval (read-form source))))

(defn answer
  "Calls a script with `args`. Its source is sent only after the answer that it is missing."
  [{:keys [script source args]}]
  (let [found #(json {:data %})
        failed #(json {:failure (describe-failure %)})]
    (try
      (when source
        (swap! scripts assoc script (compile-script source)))
      (if-let [f (get @scripts script)]
        (let [data (f args)]
          #?(:cljs (if (instance? js/Promise data) (.catch (.then data found) failed) (found data))
             :default (found data)))
        (json {:missing "script"}))
      (catch #?(:bb ^:sci/error Throwable :clj Throwable :lpy python/Exception :cljs :default) e
        (failed e)))))

;;; tap>

;; The tap of each server that listens, by its id.
(defonce tapping (atom {}))

(defn stop-tapping! [id]
  (some-> (get @tapping id) :tap remove-tap)
  (swap! tapping dissoc id)
  nil)
