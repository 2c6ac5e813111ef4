(ns pillion.terminal
  "Runs submissions for clojure.main's prompt. Loaded once a session."
  (:require [clojure.main :as main]))

(def ^:private history (atom nil))

(defn- set-history [[one two three :as values]]
  (set! *1 one)
  (set! *2 two)
  (set! *3 three)
  (reset! history values))

(defn- read-form [reader end]
  (try
    (read {:eof end :read-cond :allow} reader)
    (catch clojure.lang.LispReader$ReaderException error
      (throw (ex-info nil {:clojure.error/phase :read-source} error)))))

(defn- heed-interrupt []
  (when (.isInterrupted (Thread/currentThread))
    (throw (InterruptedException. "interrupted"))))

(defn- interruptible-out
  "Ends an endless print on any Java."
  [^java.io.Writer out]
  (java.io.BufferedWriter.
   (proxy [java.io.Writer] []
     (write [^chars text start length]
       (heed-interrupt)
       (.write out text (int start) (int length)))
     (flush [] (.flush out))
     (close [] (.flush out)))))

(defn- interruptible-in
  "Never blocks in a read. A thread left there would take the next line typed at the prompt."
  [^java.io.Reader in]
  (clojure.lang.LineNumberingPushbackReader.
   (proxy [java.io.Reader] []
     (read [^chars text start _length]
       (while (not (.ready in))
         (Thread/sleep 10))
       (.read in text (int start) 1))
     (close []))))

(defn- eval-all [code]
  (let [reader (clojure.lang.LineNumberingPushbackReader. (java.io.StringReader. code))]
    (loop []
      (let [form (read-form reader reader)]
        (or (identical? form reader)
            (let [value (eval form)]
              (set-history [value *1 *2])
              (prn value)
              (heed-interrupt)
              (recur)))))))

(defn- run
  "Whether all of the code ran."
  [code]
  ;; The prompt pushed the nil that the last submission returned on top of that submission's values.
  (when (and (nil? *1) (identical? *2 (first @history)))
    (set-history @history))
  (try
    (binding [*in* (interruptible-in *in*)
              *out* (interruptible-out *out*)]
      (try
        (eval-all code)
        (finally (flush))))
    (catch Throwable error
      (when-not (or (Thread/interrupted) (instance? ThreadDeath error))
        (set! *e error)
        (main/repl-caught error))
      false)))

(defn- stop
  "Whether the thread has ended. Java 20 and later can only ask it to."
  [^Thread thread]
  (.interrupt thread)
  (.join thread 200)
  (try
    (.stop thread)
    (catch Exception _))
  (.join thread 2000)
  (not (.isAlive thread)))

(defn- stop-person
  "Stops what the person typed, if that is what the prompt's thread is running."
  [^Thread prompt]
  (let [classes (set (map #(.getClassName ^StackTraceElement %) (.getStackTrace prompt)))]
    (when-not (some classes ["clojure.main$repl_read" "pillion.terminal$submit"])
      (try
        (.stop prompt)
        (catch Exception _ (.interrupt prompt))))))

(defn- run-apart
  "Runs the code on a thread that Ctrl-C can leave behind. Left alone, Ctrl-C would end the JVM and all that is in it."
  [code on-start]
  (let [result (promise)
        prompt (Thread/currentThread)
        bindings (get-thread-bindings)
        thread (Thread. ^Runnable #(with-bindings bindings (deliver result [(run code) (get-thread-bindings)])))
        on-ctrl-c (reify sun.misc.SignalHandler
                    (handle [_ _]
                      ;; The handler stays, because a Ctrl-C meant for this code can come just after its end.
                      (if (realized? result)
                        (stop-person prompt)
                        (do (when-not (stop thread)
                              (.print System/out "\nThis Java cannot stop the code. It runs on in a background thread."))
                            (deliver result [false])))))]
    (sun.misc.Signal/handle (sun.misc.Signal. "INT") on-ctrl-c)
    (on-start)
    (doto thread (.setDaemon true) (.start))
    (let [[succeeded changed] @result]
      (doseq [[variable value] changed]
        (var-set variable value))
      succeeded)))

(defn- mark [^String text]
  (flush)
  (.print System/out text)
  (.flush System/out))

(defn submit [folder]
  (let [[code begin done failed] (mapv #(slurp (str folder "/" %)) ["code" "begin" "done" "failed"])]
    (mark (if (run-apart code #(mark begin)) done failed))))
