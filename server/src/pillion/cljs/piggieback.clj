(ns pillion.cljs.piggieback
  "ClojureScript's own compiler as a host, as Piggieback and figwheel-main set it up."
  (:require [cljs.analyzer :as analyzer]
            [cljs.compiler :as compiler]
            [cljs.env :as env]
            [cljs.repl :as repl]
            [clojure.java.io :as io]
            [clojure.string :as str]
            [pillion.cljs.builds :as builds]
            [pillion.cljs.frames :as frames]
            [pillion.cljs.host :as host]
            [pillion.cljs.jobs :as jobs]
            [pillion.cljs.page :as page]
            [pillion.cljs.repl-env :as repl-env]
            [pillion.runtime :as runtime])
  (:import [java.io File StringReader]
           [java.util.concurrent.atomic AtomicLong]))

;;; Compiling

(def ^:private ^:dynamic *warnings* nil)

(def ^:private typed
  "The name of typed code. Its ending allows reader conditionals."
  "repl.cljc")

(defn- collect-warning! [kind context extra]
  (let [file analyzer/*cljs-file*]
    ;; A library's warnings are not for the project to fix.
    (when (and (get analyzer/*cljs-warnings* kind) (or (= typed file) (host/file-of file)))
      (when-let [message (analyzer/error-message kind extra)]
        (swap! *warnings* conj {:message message :place (host/place (assoc (select-keys context [:line :column]) :file file))})))))

(defn- ensure-no-warnings! []
  (some-> (seq @*warnings*) host/fail-for-warnings!))

(defrecord Gate [host]
  repl/IJavaScriptEnv
  (-setup [_ _])
  (-tear-down [_])
  (-load [_ _ url] (host/run-js host (slurp url)))
  (-evaluate [_ _ _ js]
    (ensure-no-warnings!)
    {:status :success :value (host/run-js host js)}))

(defn- compiling
  "Calls `f` with the compiler set up as in a REPL, in `ns`."
  [{{:keys [compiler options]} :build :as host} ns file f]
  (binding [*warnings* (atom [])
            *ns* *ns*
            env/*compiler* compiler
            repl/*repl-env* (->Gate host)
            repl/*repl-opts* options
            analyzer/*cljs-ns* ns
            analyzer/*cljs-file* file
            analyzer/*cljs-static-fns* (:static-fns options)
            analyzer/*unchecked-if* false
            analyzer/*unchecked-arrays* false
            analyzer/*cljs-warning-handlers* [collect-warning!]
            analyzer/*cljs-warnings* (merge analyzer/*cljs-warnings*
                                            {:single-segment-namespace false}
                                            (when (map? (:warnings options)) (:warnings options)))]
    (try (f)
         (catch InterruptedException e (throw e))
         (catch Exception e
           (throw (or (first (filter (comp ::host/failure ex-data) (take-while some? (iterate ex-cause e))))
                      (host/fail-to-compile! e)))))))

(defn- forms [text]
  (analyzer/forms-seq* (StringReader. text) analyzer/*cljs-file*))

(defn- context []
  (assoc (analyzer/empty-env) :ns (analyzer/get-namespace analyzer/*cljs-ns*)))

(defn- run-top-level!
  "Compiles and loads what the form requires, which a browser fetches afterwards."
  [host form]
  (if-let [special (get (merge repl/default-special-fns (:special-fns repl/*repl-opts*)) (first form))]
    (special repl/*repl-env* (context) form repl/*repl-opts*)
    (repl/evaluate-form repl/*repl-env* (context) analyzer/*cljs-file* form identity repl/*repl-opts*))
  (page/run host "pillion.runtime.queued_loads" {}))

(defn- compile-body
  "{:js :mappings} of `forms`. They are read one by one, since each may change how the next is."
  [forms]
  (binding [compiler/*source-map-data* (atom {:source-map (sorted-map) :gen-col 0 :gen-line 0})
            compiler/*source-map-data-gen-col* (AtomicLong.)
            analyzer/*file-defs* (atom #{})]
    (let [printed *out*
          js (with-out-str
               (doseq [form forms]
                 (compiler/emit (binding [*out* printed] (analyzer/analyze (context) form nil repl/*repl-opts*)))))]
      (ensure-no-warnings!)
      {:js js
       :mappings (reduce (fn [mappings [row column line]] (assoc-in mappings [row column] [{:line line}]))
                         {}
                         (for [[line columns] (:source-map @compiler/*source-map-data*)
                               {:keys [gline gcol]} (apply concat (vals columns))]
                           [gline gcol line]))})))

(defn- run-own!
  "Runs a namespace of Pillion's. Those that it requires of Pillion's have no file, which `ns` would look for."
  [host forms]
  (let [[_ ns & clauses] (first forms)
        {own true others false} (group-by #(str/starts-with? (str (first %)) "pillion.") (rest (last clauses)))]
    (repl/evaluate-form repl/*repl-env* (context) typed (list* 'ns ns (when others [(cons :require others)])) identity repl/*repl-opts*)
    (doseq [[lib _ alias-name] own]
      (swap! env/*compiler* update-in [::analyzer/namespaces ns :requires] assoc lib lib alias-name lib))
    (when own (page/run host "pillion.runtime.queued_loads" {}))
    (host/run-js host (str (:js (compile-body (rest forms))) "\nnull"))))

;;; Files

(defn- apart
  "Calls `f` with a host whose compiler is a copy that lacks what `file` defined. A watch may be compiling the same file,
  and a failure must leave the person's compiler as it was."
  [host ns f]
  (let [compiler (:compiler (:build host))
        typed-only (fn [definitions] (into {} (remove #(host/file-of (:file (val %)))) definitions))
        copy (atom (cond-> @compiler
                     (get-in @compiler [::analyzer/namespaces ns]) (update-in [::analyzer/namespaces ns :defs] typed-only)))]
    (f (assoc-in host [:build :compiler] copy))
    (swap! compiler update ::analyzer/namespaces
           #(assoc (merge (::analyzer/namespaces @copy) %) ns (get-in @copy [::analyzer/namespaces ns])))))

(defn- output-file ^File [host ns]
  (io/file (:output-dir (:options (:build host)) "out") (str (str/replace (page/path-of ns) "." "/") ".js")))

(defonce ^:private loaded
  ;; The source map of each file that was loaded here, by its script's name. They are never on disk.
  (atom {}))

(defn- run-script! [host ns ^File file {:keys [js mappings]}]
  (let [url (str "pillion/" (page/path-of ns) "-" (Integer/toHexString (hash js)) ".js")
        goog-path (str "../" (str/replace (page/path-of ns) "." "/") ".js")]
    (swap! loaded assoc url {:file (str file) :ns ns :mappings mappings})
    (page/run host
              (str "function () { (0, eval)(" (runtime/json (str js "\n//# sourceURL=" url)) ");"
                   ;; Else the next `require` of it would run the compiled file too.
                   "if (goog.debugLoader_) goog.debugLoader_.written_[" (pr-str goog-path) "] = true; return null; }")
              {})))

(defn- with-file
  "Calls `f` with a host and the file's forms."
  [host ns file f]
  (apart host ns (fn [host]
                   (compiling host 'cljs.user (str file)
                              #(do (host/reload-macros! (host/macros-of (get (host/namespaces host) ns)))
                                   (f host (forms (slurp file))))))))

(defn- load-file! [host ns file]
  (with-file host ns file
    (fn [host forms]
      (run-top-level! host (first forms))
      (run-script! host ns file (compile-body (rest forms))))))

(defn- output-current? [host ns ^File file]
  (>= (.lastModified (output-file host ns)) (.lastModified file)))

(defn- catch-up!
  "Gives figwheel's watch a moment, so that its reload does not come in the middle of a test."
  [host files]
  (let [folders (map #(.toPath (.getCanonicalFile (io/file %))) (:watched (:build host)))
        watched (filter (fn [[ns ^File file]]
                          (and (.exists (output-file host ns)) (some #(.startsWith (.toPath file) ^java.nio.file.Path %) folders)))
                        files)]
    (host/holds-within? 3000 #(every? (fn [[ns file]] (output-current? host ns file)) watched))))

(defn- compiled-source-map
  "A page's URL ends in the script's path within the output folder."
  [host url]
  (first (for [segments (take-while seq (iterate rest (str/split (str/replace url #"\.js$" "") #"/")))
               :let [stem (str/join "/" segments)
                     file (when-not (re-find #"^/|:|^$" stem) (some #(host/file-of (str stem %)) [".cljs" ".cljc"]))]
               :when file
               :let [ns (symbol (-> stem (str/replace "/" ".") (str/replace "_" "-")))]]
           {:file file :ns ns :mappings (frames/read-mappings (io/file (str (output-file host ns) ".map")))})))

;;; The host

(defrecord Piggieback [build wanted]
  host/Host
  (namespaces [_] (::analyzer/namespaces @(:compiler build)))
  (runtimes [_] (repl-env/runtimes build))
  (call-roll! [_] (when (repl-env/figwheel? build) (builds/ping-pages! (:repl-env build))))
  (watch [_] nil)
  (catch-up! [this files] (catch-up! this files))
  (run-js [this js] (repl-env/evaluate build (host/ensure-runtime! this wanted) js))
  (run-cljs [this ns code]
    (compiling this ns typed
               (fn []
                 (let [form (first (forms code))
                       js (compiler/emit-str (analyzer/analyze (assoc (context) :def-emits-var true) form nil repl/*repl-opts*))]
                   (ensure-no-warnings!)
                   {:text (host/run-js this js) :ns ns}))))
  (run-top-level [this ns code]
    (compiling this ns typed #(do (run-top-level! this (first (forms code))) {:ns analyzer/*cljs-ns*})))
  (run-source [this _ source] (compiling this 'cljs.user typed #(run-own! this (forms source))))
  (load-file! [this ns file] (load-file! this ns file))
  (check-file [this ns file] (with-file this ns file (fn [_ forms] (compile-body forms))))
  (output-current? [this ns file] (output-current? this ns file))
  (source-map [this url] (or (get @loaded (re-find #"pillion/[^/]*$" url)) (compiled-source-map this url))))

(defn- connect [wanted-build runtime]
  (->Piggieback (or (first (filter #(= wanted-build (:name %)) (builds/with-repl-env)))
                    (host/refuse! "the person's ClojureScript REPL has ended, so nothing was run."))
                runtime))

(defn do-job [sources request]
  (jobs/do-job connect sources request))
