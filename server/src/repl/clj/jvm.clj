;; The hooks that nREPL on the JVM calls around an agent's code. Continues scripts.cljc.
(import '[clojure.lang Compiler DynamicClassLoader LineNumberingPushbackReader RT]
        '[java.io File PrintWriter StringReader Writer]
        '[java.util Collections Map WeakHashMap])

(def ^:private message (resolve 'nrepl.middleware.interruptible-eval/*msg*))

(defn replier
  "A function that sends further replies to the running request, also after it has ended."
  []
  (let [{:keys [id transport]} @message
        send-reply (resolve 'nrepl.transport/send)]
    #(send-reply transport (assoc % :id id))))

(defn progress!
  "Tells the caller of the running script what it is doing."
  [text]
  ((replier) {:progress text}))

(defn in-background [^Runnable f]
  (doto (Thread. f "pillion") (.setDaemon true) (.start))
  nil)

(defn interrupted?
  "Whether the caller has interrupted the running request. An InterruptedException does not tell: code may throw its own.
  Asked to interrupt a request that it never had, a session answers :idle only if it has given up the one that it ran."
  []
  (= :idle ((:interrupt (meta (:session @message))) "no such request")))

;;; Failures

(defn- typed?
  "Whether the compiler's name of a file stands for code that was typed. Leiningen starts its REPL from a form-init file."
  [file]
  (re-find #"^(NO_SOURCE_FILE|REPL)$|(^|[/\\])form-init\d+\.clj$" (str file)))

(defn source-file
  "The file of a classpath or absolute `path`. Nil for a library's, which is in a jar or a git checkout."
  [path]
  (when (and (string? path) (re-find #"\.clj[cs]?$" path) (not (typed? path)))
    (if (.isAbsolute (File. ^String path))
      path
      (when-let [url (.getResource (RT/baseLoader) path)]
        (when (and (= "file" (.getProtocol url)) (not (str/includes? (.getPath url) "/.gitlibs/")))
          (str (File. (.toURI url))))))))

(defn project-frame [^StackTraceElement frame]
  (let [[munged & names] (str/split (.getClassName frame) #"\$")
        names (map #(str/replace (Compiler/demunge %) #"--\d+" "") names)
        names (drop-while #(re-matches #"eval\d+" %) names)
        ns-symbol (symbol (Compiler/demunge munged))
        file-name (str (.getFileName frame))
        ;; A load leaves a function as it is when only its place in the file has changed.
        moved (some-> ^clojure.lang.Namespace (find-ns ns-symbol) (.findInternedVar (symbol (str (first names)))) meta ::moved)
        named (fn [file]
                {:name (str/join "/" (cons ns-symbol names)) :file file :line (+ (.getLineNumber frame) (or moved 0))})]
    ;; nREPL's own frames are in no jar when it runs from a checkout.
    (cond (or (str/ends-with? file-name ".java") (re-find #"^(pillion|nrepl\.middleware)\." munged)) nil
          (typed? file-name) (when (some #(not= "fn" %) names) (named nil))
          :else (some-> (or (source-file (str (str/replace (str/replace munged #"[^.]*$" "") "." "/") file-name))
                            ;; A namespace that was loaded from outside the classpath.
                            (some->> (find-ns ns-symbol) ns-interns vals (keep (comp :file meta))
                                     (filter #(str/ends-with? (str %) file-name)) first source-file))
                        named))))

(defn- library-frame
  "The innermost frame that is neither the platform's nor the REPL's own."
  [^Throwable e]
  (when-let [^StackTraceElement frame
             (->> (.getStackTrace e)
                  (take-while #(not (re-find #"^(pillion|nrepl)\." (.getClassName ^StackTraceElement %))))
                  (remove #(re-find #"^(java|javax|jdk|sun|clojure\.lang|clojure\.core\.protocols)[.$]|^clojure\.(core|test|main)\$"
                                    (.getClassName ^StackTraceElement %)))
                  (remove #(typed? (.getFileName ^StackTraceElement %)))
                  first)]
    (let [file (str (.getFileName frame))]
      {:name (if (re-find #"\.cljc?$" file)
               (str/replace (Compiler/demunge (.getClassName frame)) #"--\d+|/eval\d+" "")
               (str (.getClassName frame) "." (.getMethodName frame)))
       :file file
       :line (.getLineNumber frame)})))

(defn- cause [^Throwable e]
  (let [data (not-empty (ex-data e))
        lines (try (some-> data violations) (catch Exception _ nil))
        message (str (.getMessage e))]
    {:class (.getName (class e))
     ;; The message of a failed `s/assert` goes on with the same problems.
     :message (clip (if lines (first (str/split-lines message)) message) 2000)
     :data (or lines (try (some-> data (render 30 1500) :text) (catch Throwable _ "(its data cannot be printed)")))}))

(defn causes-of [e]
  (take 12 (take-while some? (iterate #(.getCause ^Throwable %) e))))

(defn describe-failure [e]
  (let [chain (causes-of e)
        ;; The compiler and the REPL wrap a failure only to say where it happened.
        phased? #(:clojure.error/phase (ex-data %))
        wrapper? #(and (.getCause ^Throwable %) (or (phased? %) (instance? clojure.lang.LispReader$ReaderException %)))
        {:clojure.error/keys [phase source line column]} (ex-data (last (filter phased? chain)))
        causes (map cause (remove wrapper? chain))
        frames (->> (reverse chain)
                    (mapcat #(take 300 (.getStackTrace ^Throwable %)))
                    (keep project-frame)
                    ;; One call is two frames: invokeStatic with its line, and invoke with the definition's.
                    (partition-by :name)
                    (map first)
                    distinct
                    (take 8))]
    (merge (advice causes)
           {:causes causes
            :phase phase
            :place (when (and line (pos? line))
                     {:file (when-not (typed? source) (or (source-file source) (re-find #".*\.clj[cs]?$" (str source))))
                      :line line
                      :column column})
            :frames (or (seq frames) (when (contains? #{nil :execution :print-eval-result} phase) (keep library-frame [(last chain)])) [])})))

;;; Output

(defn writer-to
  "A writer that hands each text to `write`."
  [write flush]
  (PrintWriter. ^Writer (proxy [Writer] []
                          (flush [] (flush))
                          (close [] (flush))
                          (write
                            ([x] (write (cond (string? x) x (integer? x) (str (char x)) :else (String. ^chars x))))
                            ([x from length]
                             (write (if (string? x)
                                      (subs x from (+ from length))
                                      (String. ^chars x (int from) (int length)))))))
                true))

(defn outbox
  "A function that takes text and never waits. One thread hands the text to `deliver` in order, and ends when there is
  no more. While that is stuck, only the latest is kept."
  [deliver]
  (let [most 65536
        box (atom nil)
        add (fn [{:keys [texts size dropped] :or {texts clojure.lang.PersistentQueue/EMPTY size 0 dropped 0}} text]
              (loop [texts (conj texts text) size (+ size (count text)) dropped dropped]
                (if (or (> size most) (> (count texts) most))
                  (recur (pop texts) (- size (count (peek texts))) (+ dropped (count (peek texts))))
                  {:texts texts :size size :dropped dropped})))
        drain (fn []
                (let [[{:keys [texts dropped]}] (swap-vals! box #(when (:texts %) {}))]
                  (when texts
                    (try (deliver (apply str (when (pos? dropped) (str "\n[cut: " dropped " characters]\n")) texts))
                         (catch Exception _))
                    (Thread/sleep 5)
                    (recur))))]
    (fn [text]
      (when-not (first (swap-vals! box add (clip text most)))
        (in-background drain)))))

(defn- write-pairs
  "nREPL sends its buffer when full, and half a surrogate pair becomes a question mark. So pairs start a buffer."
  [^Writer out ^String text]
  (if (and (not (.isEmpty text))
           (or (Character/isHighSurrogate (.charAt text (dec (.length text))))
               (< (.codePointCount text 0 (.length text)) (.length text))))
    (do (.flush out) (.write out (.toCharArray text)))
    (.write out text)))

(defn- relaying
  "Writes to nREPL's `out`. Threads that outlive the evaluation are the app's, and must not wait for its client."
  [^Writer out answered]
  (let [later (delay (outbox (fn [text] (write-pairs out text) (.flush out))))]
    (writer-to #(if @answered (@later %) (write-pairs out %))
               #(if @answered (@later "") (.flush out)))))

;;; Code that ignores an interrupt

(defonce ^:private ^Map requests (Collections/synchronizedMap (WeakHashMap.)))
(defonce runaways (atom {}))

(defn running-away
  "The threads that were interrupted and have not ended."
  []
  (keys (swap! runaways #(into {} (filter (fn [[^Thread thread]] (.isAlive thread))) %))))

(defn mark-runaways!
  "Notes that the threads whose last request is `wanted?` have been interrupted, and gives them."
  [wanted?]
  (let [threads (locking requests (vec (for [[thread request] requests :when (wanted? request)] thread)))]
    (running-away)
    (swap! runaways #(merge (zipmap threads (repeat {:since (System/currentTimeMillis)})) %))
    threads))

(def java-version (Long/parseLong (re-find #"\d+$" (System/getProperty "java.specification.version"))))

(defn force-is-tried?
  "Whether stopping threads by nREPL's native agent has been seen to leave this version of the JVM sound."
  []
  (<= 21 java-version 25))

(defn heed
  "Called by checked code at each turn of a loop, so that it needs no force. A function of it may end up in the app, whose
  own interrupts are not for us to answer."
  []
  (let [thread (Thread/currentThread)]
    (when (and (.isInterrupted thread) (.containsKey requests thread))
      (throw (InterruptedException.)))
    true))

(defn heeding
  "`value`, which if it is a seq that may be endless is made to heed an interrupt at each item."
  [value]
  (let [checked #(map (fn [item] (heed) item) %)]
    (cond (or (not (seq? value)) (meta value)) value
          (instance? clojure.lang.LazySeq value) (checked value)
          (instance? clojure.lang.LongRange value) (if (nthnext value 1000) (seq (checked value)) value)
          (counted? value) value
          :else (seq (checked value)))))

;;; Around each evaluation

(defonce ^:private ^ThreadLocal input (ThreadLocal.))
(defonce ^:private ^ThreadLocal thrown (ThreadLocal.))
(defonce ^:private ^ThreadLocal answered (ThreadLocal.))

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
    (send-at-once! transport)
    (let [open @@(resolve 'nrepl.middleware.session/sessions)]
      (swap! transports #(into {session transport} (filter (fn [[other]] (contains? open (:id (meta other))))) %)))))

(defn- close-orphans!
  "Closes the sessions of a Pillion that was killed. nREPL would keep their threads, and let their code run on."
  []
  (doseq [[session transport] @transports
          :let [{:keys [id close]} (meta session)]]
    (try ((resolve 'nrepl.transport/send) transport {:id "pillion-probe"})
         (catch Exception _
           (swap! transports dissoc session)
           (swap! @(resolve 'nrepl.middleware.session/sessions) dissoc id)
           (some-> ^Runnable close .run)
           (mark-runaways! #(= id (:session %)))))))

(defn connected! []
  ;; In capitals, the flag is the one that `--launch` set, which must not bring force to a version where it is untried.
  (when (and (= "TRUE" (System/getProperty "jdk.attach.allowAttachSelf")) (not (force-is-tried?)))
    (System/clearProperty "jdk.attach.allowAttachSelf"))
  (in-background close-orphans!))

(defn- watched [f argument]
  (remember-session! @message)
  (.put requests (Thread/currentThread) {:id (:id @message) :session (:id (meta (:session @message)))})
  (.set answered (volatile! false))
  (try (binding [*out* (relaying *out* (.get answered)) *err* (relaying *err* (.get answered))]
         (f argument))
       (catch Throwable e
         (vreset! (.get answered) true)
         (Thread/interrupted)
         (forget-half-loaded!)
         (throw e))))

(defonce typed-forms (atom {}))

(defn remember-typed!
  "Keeps the form that has defined a var at the REPL, as its source is nowhere else. Gives `result`."
  [form result]
  (when (and (var? result) (seq? form) (not= 'var (first form)))
    (swap! typed-forms update result
           #(if (identical? (:meta %) (meta result))
              %
              {:form form :ns *ns* :meta (meta result) :class (class (.getRawRoot ^clojure.lang.Var result))})))
  result)

(defn evaluate [form]
  (let [{:keys [pillion-stdin pillion-reads]} @message]
    (when pillion-stdin
      (.set input (proxy [LineNumberingPushbackReader] [(StringReader. pillion-stdin)] (close []))))
    (remember-typed! form (if pillion-reads
                            (binding [*in* (.get input)] (watched eval form))
                            (watched eval form)))))

(defn run-script [request]
  (watched answer request))

(defn caught [e]
  (.set thrown e))

(defn write-text [text ^Writer out _]
  (unwind-loader!)
  (when-let [flag (.get answered)] (vreset! flag true))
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
