;; The hooks that nREPL on the JVM calls around an agent's code. Continues runtime.cljc.
(import '[clojure.lang Compiler DynamicClassLoader LineNumberingPushbackReader RT]
        '[java.io File PrintWriter StringReader Writer]
        '[java.util Collections Map WeakHashMap])

(def ^:private message (resolve 'nrepl.middleware.interruptible-eval/*msg*))

(defn progress!
  "Tells the caller of the running script what it is doing."
  [text]
  ((resolve 'nrepl.transport/send) (:transport @message) {:id (:id @message) :progress text}))

(defn interrupted?
  "Whether the caller has interrupted the running request. An InterruptedException does not tell: code may throw its own.
  Asked to interrupt a request that it never had, a session answers :idle only if it has given up the one that it ran."
  []
  (= :idle ((:interrupt (meta (:session @message))) "no such request")))

;;; Failures

(defn source-file
  "The file of a classpath or absolute `path`. Nil for a library's, which is in a jar or a git checkout."
  [path]
  (when (and (string? path) (re-find #"\.clj[cs]?$" path))
    (if (.isAbsolute (File. ^String path))
      path
      (when-let [url (.getResource (RT/baseLoader) path)]
        (when (and (= "file" (.getProtocol url)) (not (str/includes? (.getPath url) "/.gitlibs/")))
          (str (File. (.toURI url))))))))

(defn- project-frame [^StackTraceElement frame]
  (let [[munged & names] (str/split (.getClassName frame) #"\$")
        names (map #(str/replace (Compiler/demunge %) #"--\d+" "") names)
        names (drop-while #(re-matches #"eval\d+" %) names)
        ns-symbol (symbol (Compiler/demunge munged))
        file-name (str (.getFileName frame))
        named (fn [file] {:name (str/join "/" (cons ns-symbol names)) :file file :line (.getLineNumber frame)})]
    (cond (or (str/ends-with? file-name ".java") (= "pillion.runtime" munged)) nil
          (#{"NO_SOURCE_FILE" "REPL"} file-name) (when (some #(not= "fn" %) names) (named nil))
          :else (some-> (or (source-file (str (str/replace (str/replace munged #"[^.]*$" "") "." "/") file-name))
                            ;; A namespace that was loaded from outside the classpath.
                            (some->> (find-ns ns-symbol) ns-interns vals (keep (comp :file meta))
                                     (filter #(str/ends-with? (str %) file-name)) first source-file))
                        named))))

(defn- cause [^Throwable e]
  (let [data (ex-data e)
        explain (when (:clojure.spec.alpha/problems data) (resolve 'clojure.spec.alpha/explain-out))]
    {:class (.getName (class e))
     :message (clip (str (.getMessage e)) 2000)
     :data (when (seq data)
             (try (if explain
                    (str "\n" (clip (str/trim (binding [*print-length* 10 *print-level* 4] (with-out-str (explain data)))) 1200))
                    (:text (render data 30 1500)))
                  (catch Throwable _ "(its data cannot be printed)")))}))

(defn describe-failure [e]
  (let [chain (take 12 (take-while some? (iterate #(.getCause ^Throwable %) e)))
        ;; The compiler and the REPL wrap a failure only to say where it happened.
        phased? #(:clojure.error/phase (ex-data %))
        wrapper? #(and (.getCause ^Throwable %) (or (phased? %) (instance? clojure.lang.LispReader$ReaderException %)))
        {:clojure.error/keys [phase source line column]} (ex-data (last (filter phased? chain)))]
    {:causes (map cause (remove wrapper? chain))
     :phase phase
     :place (when (and line (pos? line))
              {:file (or (source-file source) (re-find #".*\.clj[cs]?$" (str source))) :line line :column column})
     :frames (->> (reverse chain)
                  (mapcat #(take 300 (.getStackTrace ^Throwable %)))
                  (keep project-frame)
                  ;; One call is two frames: invokeStatic with its line, and invoke with the definition's.
                  (partition-by :name)
                  (map first)
                  distinct
                  (take 8))}))

;;; Around each evaluation

(defonce ^:private ^Map evaluations (Collections/synchronizedMap (WeakHashMap.)))
(defonce ^:private ^ThreadLocal input (ThreadLocal.))
(defonce ^:private ^ThreadLocal thrown (ThreadLocal.))

(defn- keeping-pairs
  "nREPL sends its buffer when full, and half a surrogate pair becomes a question mark. So pairs start a buffer."
  [^Writer out]
  (let [write (fn [^String text]
                (if (and (not (.isEmpty text))
                         (or (Character/isHighSurrogate (.charAt text (dec (.length text))))
                             (< (.codePointCount text 0 (.length text)) (.length text))))
                  (do (.flush out) (.write out (.toCharArray text)))
                  (.write out text)))]
    (PrintWriter. ^Writer (proxy [Writer] []
                            (flush [] (.flush out))
                            (close [] (.flush out))
                            (write
                              ([x] (write (cond (string? x) x (integer? x) (str (char x)) :else (String. ^chars x))))
                              ([x from length]
                               (write (if (string? x)
                                        (subs x from (+ from length))
                                        (String. ^chars x (int from) (int length)))))))
                  true)))

(defn forget-half-loaded!
  "A `require` that was cut short leaves its library marked as loaded, so that no retry would load it."
  []
  (dosync (alter @#'clojure.core/*loaded-libs* #(reduce disj % (remove find-ns %)))))

(defn- unwind-loader!
  "nREPL 1.0 wraps the thread's class loader at each evaluation, until loading a class overflows the stack."
  []
  (loop [loader (.getContextClassLoader (Thread/currentThread))]
    (if (and (instance? DynamicClassLoader loader)
             (instance? DynamicClassLoader (.getParent loader))
             (zero? (alength (.getURLs ^DynamicClassLoader loader))))
      (recur (.getParent loader))
      (.setContextClassLoader (Thread/currentThread) loader))))

(defonce ^:private transports (atom {}))

(defn- remember-session! [{:keys [session transport]}]
  (when-not (contains? @transports session)
    (let [open @@(resolve 'nrepl.middleware.session/sessions)]
      (swap! transports #(into {session transport} (filter (fn [[other]] (contains? open (:id (meta other))))) %)))))

(defn close-orphans!
  "Closes the sessions of a Pillion that was killed. nREPL would keep their threads, and let their code run on."
  []
  (doto (Thread. ^Runnable
                 #(doseq [[session transport] @transports]
                    (try ((resolve 'nrepl.transport/send) transport {:id "pillion-probe"})
                         (catch Exception _
                           (swap! transports dissoc session)
                           (swap! @(resolve 'nrepl.middleware.session/sessions) dissoc (:id (meta session)))
                           (some-> ^Runnable (:close (meta session)) .run)))))
    (.setDaemon true)
    (.start))
  nil)

(defn- watched [f argument]
  (remember-session! @message)
  (.put evaluations (Thread/currentThread) (:id @message))
  (try (binding [*out* (keeping-pairs *out*) *err* (keeping-pairs *err*)]
         (f argument))
       (catch Throwable e
         (Thread/interrupted)
         (forget-half-loaded!)
         (throw e))))

(defn evaluate [form]
  (let [{:keys [pillion-stdin pillion-reads]} @message]
    (when pillion-stdin
      (.set input (proxy [LineNumberingPushbackReader] [(StringReader. pillion-stdin)] (close []))))
    (if pillion-reads
      (binding [*in* (.get input)] (watched eval form))
      (watched eval form))))

(defn run-script [request]
  (watched answer request))

(defn caught [e]
  (.set thrown e))

(defn write-text [text ^Writer out _]
  (unwind-loader!)
  ;; Code that restores its interrupt flag would otherwise end the session's thread, and with it the session.
  (Thread/interrupted)
  (.write out (if (string? text) ^String text ^String (json {:failure (describe-failure text)}))))

(defn write-report [value out _]
  (let [failed? (and value (identical? value (.get thrown)))
        {:keys [pillion-items pillion-limit pillion-reads]} @message]
    (.remove thrown)
    (let [report (cond failed? {:failure (describe-failure value)}
                       ;; A lazy value reads only now.
                       pillion-reads (binding [*in* (.get input)] {:value (render value pillion-items pillion-limit)})
                       :else {:value (render value pillion-items pillion-limit)})]
      ;; Realising the value may have printed.
      (flush)
      (.flush ^Writer *err*)
      (write-text (json report) out nil))))

(defn stopped?
  "Whether the thread that ran the request `id` ends within `ms`."
  [id ms]
  (let [^Thread thread (locking evaluations (some (fn [[thread ran]] (when (= id ran) thread)) evaluations))]
    (or (nil? thread)
        (do (.join thread (long ms))
            (forget-half-loaded!)
            (not (.isAlive thread))))))
