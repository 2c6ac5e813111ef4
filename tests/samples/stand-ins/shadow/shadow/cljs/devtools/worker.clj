(ns shadow.cljs.devtools.worker
  "Stands in for the watch of one Node.js build, over the real ClojureScript compiler. As shadow-cljs 3.4.13 was seen to,
  it runs nothing that has a warning, reloads nothing while the build has one, and forgets what it knew of the namespaces
  that depend on one that is required anew."
  (:require [cljs.analyzer :as analyzer]
            [cljs.build.api :as build]
            [cljs.closure :as closure]
            [cljs.compiler :as compiler]
            [cljs.env :as env]
            [cljs.repl :as repl]
            [cljs.repl.bootstrap :as bootstrap]
            [clojure.core.async :as async]
            [clojure.edn :as edn]
            [clojure.java.io :as io]
            [clojure.string :as str])
  (:import [com.google.javascript.jscomp SourceFile]
           [java.io StringReader]
           [java.net InetAddress ServerSocket]))

(def ^:private options
  (closure/add-implicit-options {:target :nodejs :main 'clojure.string :output-dir "out" :output-to "out/main.js" :def-emits-var true :aot-cache true}))
(def ^:private compiler
  "It is given no externs, which take seconds to read."
  (env/default-compiler-env (assoc options :externs-sources [(SourceFile/fromCode "none.js" "")])))
(def ^:private entry 'app.main)

(def objects (atom {}))
(def history (atom {}))
(def state (atom {:build-id :app :autobuild true :relay-client-id 0 :runtimes {} :clj-obj-support {:state-ref objects}
                  :build-state {:build-options {:output-dir "out" :cljs-runtime-path "cljs-runtime"}}}))
(def worker
  {:state-ref (reify clojure.lang.IDeref (deref [_] (assoc-in @state [:build-state :compiler-env] @compiler)))
   :proc-control (async/chan 10)
   :resource-update (async/chan (async/sliding-buffer 10))})

;;; Runtimes

(defn run-js [id js]
  (let [{:keys [in out] :as runtime} (get-in @state [:runtimes id])
        line (when runtime
               (locking in
                 (try (doto out (.write (str (pr-str js) "\n")) .flush) (.readLine in) (catch java.io.IOException _))))
        [status value] (edn/read-string line)]
    (case status
      :success value
      :exception (throw (ex-info value {::thrown true}))
      (throw (ex-info "gone" {::gone true})))))

(def ^:private ^:dynamic *warnings*)

(defrecord Runtime' [id]
  repl/IJavaScriptEnv
  (-evaluate [_ _ _ js] {:status :success :value (when (and id (empty? @*warnings*)) (run-js id js))}))

;;; Compiling

(defn- compiling [ns f]
  (locking compiler
    (binding [*warnings* (atom [])
              env/*compiler* compiler
              repl/*repl-opts* options
              analyzer/*cljs-ns* ns
              analyzer/*cljs-warning-handlers*
              [(fn [kind {:keys [line column]} extra]
                 (when (and (analyzer/*cljs-warnings* kind) (not= :single-segment-namespace kind))
                   (swap! *warnings* conj {:msg (analyzer/error-message kind extra) :line line :column column
                                           :resource-name (str/replace (str analyzer/*cljs-file*) #"^.*/(src|test)/" "")})))]]
      (let [value (f)]
        {:value value :warnings (distinct @*warnings*) :ns analyzer/*cljs-ns*}))))

(defn- resource-name [lib]
  (first (for [extension [".cljs" ".cljc"]
               :let [path (str (str/replace (munge lib) "." "/") extension)]
               :when (= "file" (some-> (io/resource path) .getProtocol))]
           path)))

(defn- file-of [lib] (io/file (io/resource (resource-name lib))))
(defn- script-of [lib] (.getAbsoluteFile (io/file "out/cljs-runtime" (str (munge lib) ".js"))))
(defn- requires [lib] (map symbol (:requires (analyzer/parse-ns (file-of lib)))))

(defn- in-load-order [lib]
  (distinct (concat (mapcat in-load-order (filter resource-name (requires lib))) [lib])))

(defn- forget! [lib]
  (doseq [[other about] (::analyzer/namespaces @compiler)
          :when (or (= lib other) (and (resource-name other) (some #{lib} (vals (:requires about)))))]
    (swap! compiler update ::analyzer/namespaces dissoc other)
    (swap! state update-in [:build-state :output] dissoc other)))

(defn- compile! [lib]
  (if-let [output (get-in @state [:build-state :output lib])]
    (swap! *warnings* into (:warnings output))
    (let [before (count @*warnings*)
          source {:resource-id lib :ns lib :resource-name (resource-name lib) :output-name (.getName (script-of lib))
                  :last-modified (.lastModified (file-of lib))}]
      (io/delete-file (script-of lib) true)
      (compiler/compile-file (file-of lib) (script-of lib) (assoc options :force true :cache-analysis false :def-emits-var false))
      (swap! state update :build-state #(-> (assoc-in % [:output lib :warnings] (subvec @*warnings* before))
                                            (assoc-in [:sym->id lib] lib)
                                            (assoc-in [:sources lib] source))))))

(defn- top-level! [id form]
  (repl/evaluate-form (->Runtime' id) (assoc (analyzer/empty-env) :ns (analyzer/get-namespace analyzer/*cljs-ns*)) "repl.cljc" form))

(defn- require! [id lib again?]
  (when again? (forget! lib))
  (run! compile! (in-load-order lib))
  (doseq [needed (in-load-order lib)
          :let [loaded (str "(globalThis.loaded ||= {})['" needed "']")]
          :when (and id (empty? @*warnings*) (or (and again? (= lib needed)) (not= "true" (run-js id loaded))))]
    (doseq [library (remove (some-fn resource-name '#{goog cljs.core}) (requires needed))]
      (top-level! id (list 'require (list 'quote library))))
    (run-js id (str loaded " = true; goog.addDependency('" needed "', ['" (munge needed) "'], []);"
                    "goog.debugLoader_.written_['" needed "'] = true;"
                    "goog.nodeGlobalRequire(" (pr-str (str (script-of needed))) ")"))))

(def ^:private required
  "A `require` goes over all that its namespace has required before."
  (atom {}))

(defn- enter!
  "A namespace may require one that was only typed, which ClojureScript's own REPL would look for on disk."
  [id [_ ns & clauses]]
  (let [typed? #(not (some (fn [extension] (io/resource (str (str/replace (munge (first %)) "." "/") extension))) [".cljs" ".cljc"]))
        {typed true others false} (group-by typed? (rest (first (filter seq? clauses))))]
    (top-level! id (list* 'ns ns (when others [(cons :require others)])))
    (doseq [[lib _ alias-name] typed]
      (swap! compiler update-in [::analyzer/namespaces ns :requires] assoc lib lib alias-name lib))))

(defn- run-form [id form]
  (let [[head [_ lib] flag] (when (and (seq? form) ('#{require in-ns} (first form))) form)]
    (cond (and (= 'require head) (symbol? lib) (resource-name lib))
          (doseq [each (get (swap! required update analyzer/*cljs-ns* (comp distinct concat) [lib]) analyzer/*cljs-ns*)]
            (require! id each (and (= lib each) (= :reload flag))))

          (= 'in-ns head) (set! analyzer/*cljs-ns* lib)
          (and (seq? form) (= 'ns (first form))) (enter! id form)
          :else (top-level! id form))))

(defn run-cljs [id {:keys [code ns]}]
  (compiling ns #(reduce (fn [_ form] (run-form id form)) nil (analyzer/forms-seq* (StringReader. code) "repl.cljc"))))

(defn compile-required [input]
  (:warnings (run-cljs nil input)))

;;; The watch

(defn- build! [changed]
  (let [started (System/currentTimeMillis)]
    (swap! history assoc :app {:status :compiling})
    (try (let [libs (:value (compiling 'cljs.user #(do (run! forget! changed) (doall (in-load-order entry)))))
               {:keys [warnings]} (compiling 'cljs.user #(run! compile! libs))]
           (swap! state #(-> (dissoc % :failure-data)
                             (assoc :last-build-provides (set libs))
                             (assoc-in [:build-state :shadow.build/build-info]
                                       {:compile-start started :sources (for [found warnings] (assoc found :warnings [found]))})))
           (swap! history assoc :app {:status :completed})
           (when (empty? warnings)
             (doseq [id (keys (:runtimes @state)) lib changed]
               (compiling 'cljs.user #(try (run-js id (str "goog.nodeGlobalRequire(" (pr-str (str (script-of lib))) ")")) (catch Exception _))))))
         (catch Exception e
           (swap! history assoc :app {:status :failed :report (ex-message (last (take-while some? (iterate ex-cause e))))})
           (swap! state assoc :failure-data {})))))

(defn- watch! []
  (let [times #(into {} (for [lib (:last-build-provides @state)] [lib (.lastModified (file-of lib))]))]
    (loop [before (times)]
      (let [[message] (async/alts!! [(:proc-control worker) (:resource-update worker) (async/timeout 300)])
            now (times)]
        (some-> (:chan message) async/close!)
        (some-> (seq (concat (:namespaces message) (filter #(not= (before % (now %)) (now %)) (keys now)))) build!)
        (recur (merge (times) now))))))

(defn- admit! [id socket]
  (let [in (io/reader socket)
        change (fn [f] (swap! state #(as-> (update % :runtimes f) state (assoc state :default-runtime-id (first (sort (keys (:runtimes state))))))))]
    (locking compiler
      (change #(assoc % id {:client-id id :host :node :desc "Node" :in in :out (io/writer socket)}))
      (compiling 'cljs.user #(do (bootstrap/install-repl-goog-require (->Runtime' id) (analyzer/empty-env))
                                 (top-level! id '(ns cljs.user))
                                 (require! id entry false)
                                 (run-js id "app.main.main()"))))
    (future (try (while (run-js id "0") (Thread/sleep 200))
                 (finally (change #(dissoc % id)))))))

(defn start! []
  (let [server (ServerSocket. 0 50 (InetAddress/getLoopbackAddress))]
    (build/build nil options compiler)
    (spit "out/main.js" (str/replace (slurp (io/resource "runtime.js")) "PORT" (str (.getLocalPort server))) :append true)
    (build! [])
    (future (watch!))
    (future (doseq [id (iterate inc 1)] (admit! id (doto (.accept server) (.setTcpNoDelay true)))))))
