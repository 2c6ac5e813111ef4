;; nREPL up to 1.8 leaves Nagle's algorithm on, so each reply waits until the one before has been acknowledged. A port
;; forwarder, and any client that is not on Linux, takes 40 ms or more to do that. Continues scripts.cljc.

(defn- transport-part?
  "It goes by names, since a JVM that runs tests has this code and no nREPL."
  [holder]
  (some #(re-find #"^nrepl\.transport[.$]" (.getName ^Class %)) (cons (class holder) (.getInterfaces (class holder)))))

(defn- held-by
  "Middleware wraps a transport in one that closes over it or over its message. The innermost closes over the socket."
  [holder]
  (cond (map? holder) [(:transport holder)]
        (transport-part? holder)
        (for [^java.lang.reflect.Field field (.getDeclaredFields (class holder))
              :when (not (java.lang.reflect.Modifier/isStatic (.getModifiers field)))]
          (.get (doto field (.setAccessible true)) holder))))

(defn socket-of
  "Nil for a transport of another kind, such as one over HTTP."
  ^java.net.Socket [transport]
  (first (filter #(instance? java.net.Socket %) (take 2000 (tree-seq some? held-by transport)))))

(defn- send-at-once! [transport]
  (try (some-> (socket-of transport) (.setTcpNoDelay true))
       (catch Exception _)))
