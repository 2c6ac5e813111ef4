(ns pillion.cljs.jobs
  "What the server asks of a ClojureScript build, whichever its host."
  (:require [clojure.java.io :as io]
            [clojure.walk :as walk]
            [pillion.cljs.host :as host]
            [pillion.cljs.names :as names]
            [pillion.cljs.page :as page]))

;;; eval

(defn- placed-in-call
  "Typed code was compiled from the second line on. It stood at `line` and `column` of the caller's."
  [failure {:keys [line column loads]}]
  (walk/postwalk (fn [part]
                   (if (and (map? part) (:line part) (contains? part :column) (nil? (:file part)))
                     (assoc part
                            :line (+ (max 0 (- (:line part) 2)) line)
                            :column (when (and (:column part) (> (:line part) 1))
                                      (+ (:column part) (if (= 2 (:line part)) (dec column) 0))))
                     part))
                 ;; shadow-cljs names it after some file.
                 (cond-> failure (and (:place failure) (not loads)) (assoc-in [:place :file] nil))))

(defn- evaluate-top-level [host {:keys [ns code path] :as options}]
  (if (and path (not (first (:present (page/run host "pillion.runtime.survey" {:paths [path]})))))
    {:missing "namespace"}
    (let [after (:ns (page/overhearing host #(host/run-top-level host (symbol ns) (str "\n" code))))]
      (assoc (page/call-compiled host :runtime "evaluate" 'cljs.user "nil" (dissoc options :code :path)) :ns (str after)))))

(defn- evaluate [host {:keys [ns code loads] :as options}]
  (let [home? (= "cljs.user" ns)
        options (assoc options :path (when-not home? (page/path-of ns)))]
    (try (cond (not (or home? (contains? (host/namespaces host) (symbol ns)))) {:missing "namespace"}
               loads (evaluate-top-level host options)
               :else (page/call-compiled host :runtime "evaluate" (symbol ns) code (dissoc options :code)))
         (catch clojure.lang.ExceptionInfo e
           (host/fail! (placed-in-call (or (::host/failure (ex-data e)) (throw e)) options))))))

(defn- get-var [host {:keys [ns qualifier simple-name items value-limit meta-limit]}]
  (let [namespaces (host/namespaces host)
        found (names/definition namespaces (get namespaces (symbol ns)) qualifier simple-name)
        home (some-> found :name namespace page/path-of)]
    (when (and found (not (:macro found)) (first (:present (page/run host "pillion.runtime.survey" {:paths [home]}))))
      (assoc (page/run host "pillion.runtime.describe_value" {:path (page/path-of (:name found)) :items items :limit value-limit})
             :var (str (:name found))
             :dynamic (boolean (:dynamic found))
             :meta (names/metadata found items meta-limit)))))

;;; Loading

(defn- status [host]
  (host/call-roll! host)
  {:watch (host/watch host) :runtimes (host/runtimes host)})

(defn- survey
  "Which of the files the runtime has, and whether it started with them as they are now."
  [host {:keys [files]}]
  (host/catch-up! host (for [{:keys [ns path]} files] [(symbol ns) (io/file path)]))
  (let [{:keys [id started present]} (page/run host "pillion.runtime.survey" {:paths (map (comp page/path-of :ns) files)})]
    {:runtime id
     :files (for [[{:keys [ns path]} present] (map vector files present)
                  :let [macros (map host/macro-file (host/macros-of (get (host/namespaces host) (symbol ns))))
                        macros-modified (reduce max 0 (map #(.lastModified ^java.io.File %) macros))]]
              {:present present
               :macros-modified macros-modified
               :current (and present
                             (< (max macros-modified (.lastModified (io/file path))) started)
                             (boolean (host/output-current? host (symbol ns) (io/file path))))})}))

(defn- load-file! [host {{:keys [ns path]} :file {:keys [multimethods removals]} :changes}]
  (let [multimethods {:path (page/path-of ns) :names (map page/path-of multimethods)}]
    (doseq [removal removals]
      ;; What the old text named may be gone already.
      (try (page/run-compiled host :runtime (symbol ns) (str removal " nil")) (catch clojure.lang.ExceptionInfo _)))
    (page/run host "pillion.runtime.set_multimethods_aside_BANG_" multimethods)
    (try (page/overhearing host #(host/load-file! host (symbol ns) (io/file path)))
         (finally (page/run host "pillion.runtime.restore_multimethods_BANG_" multimethods)))
    nil))

(defn- check-files [host {:keys [files]}]
  (doseq [{:keys [ns path]} files]
    (host/check-file host (symbol ns) (io/file path))))

;;; Tests

(defn- run-tests [host {:keys [ns] :as request}]
  (let [definitions (or (get-in (host/namespaces host) [(symbol ns) :defs]) (host/refuse! "the build has not loaded " ns))
        needed? (fn [[simple found]] (or (:test found) ('#{cljs-test-once-fixtures cljs-test-each-fixtures test-ns-hook} simple)))
        vars (into {} (for [[simple found] (filter needed? definitions)] [(list 'quote simple) (list 'var (:name found))]))]
    ;; Compiling a namespace's vars twice would take longer than this call.
    (page/run host :testing "function () { return null; }" {})
    (page/run-compiled host :testing (symbol ns)
                       (binding [*print-length* nil *print-level* nil]
                         (pr-str (list 'js/pillion.hosted.testing.run_namespace request vars))))))

(defn- job-function [job]
  (case job
    "evaluate" evaluate
    "get-var" get-var
    "look-up" #(names/look-up (host/namespaces %1) %2)
    "status" (fn [host _] (status host))
    "survey" survey
    "load" load-file!
    "check" check-files
    "test" run-tests
    "give-up-tests" #(page/run %1 :testing "pillion.hosted.testing.give_up_BANG_" %2)))

(defn do-job
  "Gives {:data} or {:failure}. `connect` makes the host from the build's name and the runtime's id."
  [connect sources {:keys [job build runtime args]}]
  (try (binding [page/*sources* sources]
         {:data ((job-function job) (connect build runtime) args)})
       (catch clojure.lang.ExceptionInfo e
         {:failure (or (::host/failure (ex-data e)) (throw e))})))
