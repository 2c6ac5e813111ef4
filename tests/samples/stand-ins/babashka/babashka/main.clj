(ns babashka.main
  "Stands in for `bb nrepl-server HOST:PORT`, as 1.12.218 was seen to behave. It writes no port file, takes no interrupt,
  and keeps one state for each connection. Files are read with the :bb arms, and `read-string` is not. Errors come
  wrapped, and sci.core/stacktrace gives their frames."
  (:require [clojure.edn :as edn]
            [clojure.java.io :as io]
            [clojure.main]
            [clojure.string :as str]
            [nrepl.transport :as transport])
  (:import [clojure.lang Compiler LineNumberingPushbackReader]
           [java.io PrintWriter StringReader Writer]
           [java.net InetAddress ServerSocket]))

(def ^:private config (edn/read-string (slurp "bb.edn")))

;;; The interpreter

(defn- wrapped [^Throwable e]
  (let [{:clojure.error/keys [line column phase]} (ex-data e)
        data {:type :sci/error :line (or line 1) :column column :file *file*}]
    (cond (= :sci/error (:type (ex-data e))) e
          (and phase (not= :execution phase)) (ex-info (ex-message (ex-cause e)) (assoc data :phase "analysis"))
          :else (ex-info (ex-message e) data (if phase (ex-cause e) e)))))

(defn- interpret [form]
  (try (Compiler/eval form) (catch Throwable e (throw (wrapped e)))))

(defn- forms [text]
  (let [reader (LineNumberingPushbackReader. (StringReader. text))]
    (take-while #(not= ::end %) (repeatedly #(read {:read-cond :allow :features #{:bb} :eof ::end} reader)))))

(defn- load-text [text]
  (reduce (fn [_ form] (interpret form)) nil (forms text)))

(defn- stacktrace [e]
  (for [^StackTraceElement frame (.getStackTrace (or (ex-cause e) e))
        :let [[home simple] (map #(symbol (Compiler/demunge %)) (str/split (.getClassName frame) #"\$"))
              file (some-> (find-ns home) ns-interns (get simple) meta :file)]
        :when file]
    {:ns home :name simple :file file :line (.getLineNumber frame)}))

(defn- built-in [qualified f & {:as about}]
  (dosync (alter @#'clojure.core/*loaded-libs* conj (symbol (namespace qualified))))
  (intern (create-ns (symbol (namespace qualified))) (with-meta (symbol (name qualified)) about) f))

(defn- become-babashka! []
  (built-in 'sci.core/stacktrace stacktrace)
  (built-in 'babashka.classpath/get-classpath #(str/join ":" (for [path (:paths config)] (.getAbsolutePath (io/file path)))))
  (built-in 'babashka.tasks/run #(let [task (get-in config [:tasks %])] (interpret (:task task task))))
  (built-in 'babashka.fs/exists? #(.exists (io/file %)) :arglists '([path]) :doc "Whether there is a file at `path`.")
  (alter-var-root #'eval (constantly interpret))
  (alter-var-root #'load-string (constantly load-text))
  (alter-var-root #'load-file (constantly #(binding [*file* % *ns* *ns*] (load-text (slurp %))))))

;;; The server

(defn- writer [reply stream]
  (PrintWriter. ^Writer (proxy [Writer] []
                          (flush [])
                          (close [])
                          (write [text from length]
                            (reply {stream (if (string? text) (subs text from (+ from length)) (String. ^chars text (int from) (int length)))})))))

(defn- evaluate [code reply]
  (binding [*out* (writer reply :out) *err* (writer reply :err)]
    (try (doseq [form (forms code)
                 :let [value (interpret form)]]
           (reply {:value (pr-str value) :ns (str *ns*)}))
         (catch Throwable e
           (reply {:err (str (ex-message e) "\n")})
           (reply {:ex (str (class e)) :status ["eval-error"]})))))

(defn- serve [connection]
  (clojure.main/with-bindings
    (in-ns 'user)
    (while true
      (let [{:keys [op id code]} (transport/recv connection)
            reply #(transport/send connection (assoc % :id id))]
        (when (= "eval" op) (evaluate code reply))
        (reply (assoc (case op
                        "describe" {:ops {"eval" {} "clone" {} "close" {}} :versions {"babashka" "1.12.218"}}
                        "clone" {:new-session (str (java.util.UUID/randomUUID))}
                        {})
                      :status ["done"]))))))

(defn -main [_ address]
  (become-babashka!)
  (let [[host port] (str/split address #":")
        server (ServerSocket. (Integer/parseInt port) 50 (InetAddress/getByName host))]
    (println "Started nREPL server at" address)
    (while true
      (let [socket (doto (.accept server) (.setTcpNoDelay true))]
        (future (serve (transport/bencode socket)))))))
