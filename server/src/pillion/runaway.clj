(ns pillion.runaway
  "Code that ignores an interrupt: what it is doing, and stopping it by force where that is known to be safe."
  (:require [clojure.java.io :as io]
            [pillion.runtime :as runtime])
  (:import [java.io ByteArrayOutputStream File]
           [java.lang.management ManagementFactory]
           [java.security MessageDigest]))

(def ^:private grace-ms
  "As long as nREPL lets code unwind before it uses force."
  5000)

(def ^:private library "libnrepl-linux-x64.so")

(def ^:private tried-library
  "Its SHA-256 in nREPL 1.2 to 1.8."
  "dc903c6697a337f101f980e4fc5123af5fd2f1cdbfb4af30d2b45f6841b66908")

;;; What the thread does

(defn- cpu-time [^Thread thread]
  (.getThreadCpuTime (ManagementFactory/getThreadMXBean) (.getId thread)))

(defn- busy-for?
  "Whether `thread` runs during the next `ms`, and has not ended by then."
  [^Thread thread ms]
  (let [before (cpu-time thread)
        _ (.join thread (long ms))
        info (.getThreadInfo (ManagementFactory/getThreadMXBean) (.getId thread))]
    (and info
         (or (> (cpu-time thread) before)
             (and (= Thread$State/RUNNABLE (.getThreadState info)) (not (.isInNative info)))))))

;;; What can stop it

(defn- library-bytes ^bytes []
  (with-open [in (io/input-stream (io/resource library))]
    (.toByteArray ^ByteArrayOutputStream (doto (ByteArrayOutputStream.) (->> (io/copy in))))))

(defn- jcmd ^File []
  (io/file (System/getProperty "java.home") "bin" "jcmd"))

(defn- vm-option [option]
  (let [bean (ManagementFactory/getPlatformMXBean (Class/forName "com.sun.management.HotSpotDiagnosticMXBean"))
        method (.getMethod (Class/forName "com.sun.management.HotSpotDiagnosticMXBean") "getVMOption" (into-array [String]))]
    (.getValue (.invoke method bean (object-array [option])))))

(defn- can-attach?
  "jcmd knocks with SIGQUIT, which ends a JVM that has been told not to handle it."
  []
  (try (and (runtime/force-is-tried?)
            (= ["Linux" "amd64"] (map #(System/getProperty %) ["os.name" "os.arch"]))
            (= tried-library (format "%064x" (BigInteger. 1 (.digest (MessageDigest/getInstance "SHA-256") (library-bytes)))))
            (.canExecute (jcmd))
            (= ["false" "false" "true"]
               (map vm-option ["ReduceSignalUsage" "DisableAttachMechanism" "EnableDynamicAgentLoading"])))
       (catch Exception _ false)))

(defn- opted-out? []
  (false? (some-> (resolve 'nrepl.config/config) deref :enable-jvmti-agent)))

(defn- means
  "What can stop a thread here, or what is lacking."
  []
  (cond (< runtime/java-version 20) :nrepl
        (not (io/resource library)) :old-nrepl
        (opted-out?) :opted-out
        (.startsWith (System/getProperty "os.name") "Windows") :unsupported
        (System/getProperty "jdk.attach.allowAttachSelf") :nrepl
        (can-attach?) :attach
        (runtime/force-is-tried?) :flag
        :else :unsupported))

;;; Force

(def ^:private agent-loaded
  "Without its flag a JVM may not attach to itself, but a child of it may."
  (delay (let [file (.toFile (java.nio.file.Files/createTempFile "libnrepl" ".so" (make-array java.nio.file.attribute.FileAttribute 0)))
               pid (re-find #"\d+" (.getName (ManagementFactory/getRuntimeMXBean)))
               command (ProcessBuilder. ^java.util.List [(str (jcmd)) pid "JVMTI.agent_load" (str file)])]
           (try (io/copy (library-bytes) file)
                ;; These would give jcmd the app's agents and debug port.
                (run! #(.remove (.environment command) %) ["JAVA_TOOL_OPTIONS" "_JAVA_OPTIONS"])
                (-> command (.redirectErrorStream true) .start .getInputStream slurp (.contains "return code: 0"))
                (finally (.delete file))))))

(defn- stop! [thread]
  (when @agent-loaded
    (clojure.lang.Reflector/invokeStaticMethod "nrepl.JvmtiAgent" "stopThread" (object-array [thread]))))

(defn- reap!
  "The agent cannot be unloaded, so it is loaded only for a thread that goes on running. Code may catch the first stop."
  [^Thread thread]
  (loop [tries 3]
    (when (and (.isAlive thread) (pos? tries))
      (if (busy-for? thread grace-ms)
        (do (stop! thread) (recur (dec tries)))
        (recur tries)))))

(defn- pursue!
  "Uses force on `thread` once its time to unwind is over, unless nREPL will or nothing can."
  [thread]
  (when (and (not (:forced-at (get @runtime/runaways thread))) (= :attach (means)))
    (swap! runtime/runaways assoc-in [thread :forced-at] (System/currentTimeMillis))
    (runtime/in-background #(reap! thread))))

;;; Answers

(defn- describe [^Thread thread]
  (let [busy (busy-for? thread 100)
        {:keys [since forced-at]} (get @runtime/runaways thread)
        means (means)
        forced-at (if (= :nrepl means) since forced-at)
        now (System/currentTimeMillis)
        frames (.getStackTrace thread)]
    (when-let [^StackTraceElement top (first frames)]
      {:seconds (quot (- now since) 1000)
       :within (:name (some runtime/project-frame frames))
       :blocked-in (when-not busy (str (.getClassName top) "." (.getMethodName top)))
       :outlook (cond (nil? forced-at) means
                      (< (- now forced-at) (* 4 grace-ms)) :force
                      :else :survived)})))

(defn all
  "The interrupted code that still runs. With `force`, it is stopped where that takes Pillion's doing."
  [{:keys [force]}]
  (let [threads (runtime/running-away)]
    (when force (run! pursue! threads))
    (vec (keep describe threads))))

(defn fate
  "Nil if the thread that ran the request `id` ends within `ms`. `force` gives leave to change the JVM."
  [{:keys [id ms force]}]
  (when-let [^Thread thread (first (runtime/mark-runaways! #(= id (:id %))))]
    (when force (pursue! thread))
    (.join thread (long ms))
    (when force (runtime/forget-half-loaded!))
    (describe thread)))
