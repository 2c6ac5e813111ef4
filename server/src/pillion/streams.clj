(ns pillion.streams
  "Copies what the app prints outside any evaluation to the servers that listen, and puts the streams back when the last
  has left. nREPL's own forwarding cannot be undone, shuffles lines, and parks a thread for each one that is not read."
  (:require [pillion.runtime :as runtime])
  (:import [clojure.lang Var]
           [java.io ByteArrayOutputStream PrintStream Writer]
           [java.nio.charset Charset]))

(def ^:private state
  "`:listeners` has each server's outboxes, by stream. `:restore` undoes the copying."
  (atom {:listeners {} :restore nil}))

(defn- charset-name ^String [stream]
  ;; A stream tells its charset from Java 18 on.
  (str (try (.charset stream) (catch IllegalArgumentException _ (Charset/defaultCharset)))))

(defn- copying-stream [^PrintStream original emit]
  (let [charset (charset-name original)
        buffer (proxy [ByteArrayOutputStream] []
                 (flush []
                   (let [written (.toByteArray ^ByteArrayOutputStream this)]
                     (.reset ^ByteArrayOutputStream this)
                     (doto original (.write written 0 (alength written)) (.flush))
                     (emit (String. written charset)))))]
    (PrintStream. ^ByteArrayOutputStream buffer true charset)))

(defn- copying-writer [^Writer original emit]
  (runtime/writer-to (fn [^String text] (.write original text) (emit text))
                     #(.flush original)))

(defn- wrap!
  "Wraps a stream, and gives the function that puts it back. If someone has wrapped ours meanwhile, it stays as a
  plain pipe."
  [stream current replace! copying]
  (let [original (current)
        copying? (atom true)
        emit (fn [text]
               (when (and @copying? (seq text))
                 (doseq [outboxes (vals (:listeners @state))] ((stream outboxes) text))))
        ours (copying original emit)]
    (replace! ours)
    (fn []
      (reset! copying? false)
      (.flush ^java.io.Flushable ours)
      (when (identical? ours (current)) (replace! original)))))

(defn- wrap-root! [stream ^Var v]
  (wrap! stream #(.getRawRoot v) #(.bindRoot v %) copying-writer))

(defn- wrap-all! []
  [(wrap! :out (fn [] System/out) #(System/setOut %) copying-stream)
   (wrap! :err (fn [] System/err) #(System/setErr %) copying-stream)
   (wrap-root! :out #'*out*)
   (wrap-root! :err #'*err*)])

(defn leave! [{:keys [id]}]
  (runtime/stop-tapping! id)
  (locking state
    (when (empty? (:listeners (swap! state update :listeners dissoc id)))
      (run! #(%) (:restore @state))
      (swap! state dissoc :restore)))
  nil)

(defn- leave-when-lost!
  "Only a write tells that a killed server's connection has ended."
  [id outboxes reply]
  (try (while (identical? outboxes (get-in @state [:listeners id]))
         (reply {})
         (Thread/sleep 1000))
       (catch Exception _ (leave! {:id id}))))

(defn listen! [{:keys [id]}]
  (let [reply (runtime/replier)
        outboxes (into {} (for [stream [:out :err]] [stream (runtime/outbox #(reply {stream %}))]))]
    (locking state
      (swap! state assoc-in [:listeners id] outboxes)
      (when-not (:restore @state)
        (swap! state assoc :restore (wrap-all!))))
    (runtime/in-background #(leave-when-lost! id outboxes reply))
    nil))
