;; Continues the runtime in a JVM that has no nREPL. Requests come on stdin, and each reply is a line of stdout.
(def ^:private ^java.io.PrintStream replies System/out)

(declare mark)

(defn- reply! [kind text]
  (let [line (.getBytes (str "\n" mark kind text "\n") "UTF-8")]
    (.write replies line 0 (alength line))
    (.flush replies)))

(defn progress! [text]
  (reply! "progress " text))

(defn interrupted? []
  false)

(defn serve
  "Each reply starts with `token`, which tells it from what the code prints."
  [in token]
  (intern 'pillion.runtime 'mark token)
  (System/setIn (java.io.ByteArrayInputStream. (byte-array 0)))
  (alter-var-root #'*in* (constantly (LineNumberingPushbackReader. (StringReader. ""))))
  (in-ns 'user)
  (doseq [request (take-while some? (repeatedly #(read {:eof nil} in)))]
    (let [report (answer request)]
      (Thread/interrupted)
      (flush)
      (.flush ^Writer *err*)
      (reply! "report " report)))
  (System/exit 0))
