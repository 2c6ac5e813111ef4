(ns pillion.cljs.host
  "What Pillion needs of a tool that compiles ClojureScript and reaches a JavaScript runtime."
  (:require [clojure.java.io :as io]
            [clojure.string :as str]
            [pillion.runtime :as runtime])
  (:import [java.io File]
           [java.lang.management ManagementFactory]))

(defprotocol Host
  (namespaces [host] "The analyzer's namespaces, by name.")
  (runtimes [host] "Each connected page or process as {:id :description}. The first is used unless another is chosen.")
  (call-roll! [host] "Finds out which runtimes are still there, where the tool does not know.")
  (watch [host] "{:state :report :warnings}, where a watch tells its state.")
  (catch-up! [host files] "Returns when the watch has seen these files as they are now.")
  (run-js [host js] "The string that the expression gives.")
  (run-cljs [host ns code] "{:text :ns}: the string that one form gives, and the namespace after it.")
  (run-top-level [host ns code] "As `run-cljs`, for `ns`, `require` and the like.")
  (run-source [host ns source] "Runs all the forms of a namespace that has no file.")
  (load-file! [host ns file] "Compiles a file anew and runs it.")
  (check-file [host ns file] "Compiles a file, and does not run it.")
  (output-current? [host ns file] "Whether a runtime that starts now gets the file as it is.")
  (source-map [host url] "{:file :ns :mappings} for a script of a stack trace. The mappings are by line and column."))

(defn fail!
  "Ends the job with a failure as the server takes it."
  [failure]
  (throw (ex-info "The job failed." {::failure failure})))

(defn refuse! [& words]
  (fail! {:causes [{:class "" :message (apply str words)}]}))

(defn went-away! []
  (refuse! "the runtime went away, as when its page is reloaded. How far the code got is unknown."))

(defn file-of
  "The absolute path of a file that the compiler names. Nil for typed code and for a library's."
  [named]
  (runtime/source-file (str/replace (str named) #"^file:" "")))

(defn place [{:keys [file line column]}]
  {:file (or (file-of file) (re-find #"^(?!repl[.-]).*\.clj[cs]?$" (str file))) :line (or line 1) :column column})

(defn fail-for-warnings! [warnings]
  (fail! {:causes [] :warnings (vec (take 20 (distinct warnings)))}))

(defn fail-to-compile!
  "`e` is the compiler's. Its outer layers say only where it happened."
  [e]
  (let [chain (take-while some? (iterate ex-cause e))
        places (for [data (map ex-data chain)]
                 {:file (some data [:clojure.error/source :file :source-name :resource-name])
                  :line (some data [:clojure.error/line :line])
                  :column (some data [:clojure.error/column :column :col])})
        placed (last (filter :line places))]
    (fail! {:causes (:causes (runtime/describe-failure (last chain)))
            :phase "compilation"
            :place (some-> placed (update :file #(or % (some :file (reverse places)))) place)})))

(defn ensure-runtime!
  "The id of the runtime `wanted`, or else of the first."
  [host wanted]
  (let [ids (map :id (runtimes host))]
    (cond (empty? ids) (refuse! "the build has no JavaScript runtime, so nothing was run. "
                                "Ask the person to open its page in a browser, or to start its script in Node.js.")
          (nil? wanted) (first ids)
          (some #{wanted} ids) wanted
          :else (refuse! "the runtime #" wanted " is gone, so nothing was run. Connected: #" (str/join ", #" ids)))))

(defn holds-within?
  "Whether `holds?` comes true in `ms`."
  [ms holds?]
  (let [deadline (+ (System/currentTimeMillis) ms)]
    (loop []
      (cond (holds?) true
            (> (System/currentTimeMillis) deadline) false
            :else (do (Thread/sleep 20) (recur))))))

;;; Macros

(defn macro-file
  "The project's own file of a namespace of macros."
  ^File [lib]
  (let [stem (-> (str lib) (str/replace "-" "_") (str/replace "." "/"))]
    (some-> (some #(runtime/source-file (str stem %)) [".clj" ".cljc"]) io/file)))

(defn macros-of
  "The project's namespaces of macros that an analyzed namespace uses."
  [analyzed]
  (filter macro-file (distinct (concat (vals (:require-macros analyzed)) (vals (:use-macros analyzed))))))

(defonce ^:private macros-loaded (atom {}))

(defn reload-macros!
  "Loads those of `libs` again whose files have changed. Gives them."
  [libs]
  (let [started (.getStartTime (ManagementFactory/getRuntimeMXBean))]
    (vec (for [lib libs
               :let [modified (.lastModified (macro-file lib))]
               :when (> modified (get @macros-loaded lib started))]
           (do (locking clojure.lang.RT/REQUIRE_LOCK (require lib :reload))
               (swap! macros-loaded assoc lib modified)
               lib)))))
