;; How this JVM was started, and what tells its machine from a container's.
(fn [_]
  (let [link #(try (str (java.nio.file.Files/readSymbolicLink (.toPath (java.io.File. ^String %)))) (catch Exception _ ""))]
    {:home (System/getProperty "java.home")
     :options (vec (eval '(.getInputArguments (java.lang.management.ManagementFactory/getRuntimeMXBean))))
     :environment (mapv (juxt key val) (System/getenv))
     :heap (.maxMemory (Runtime/getRuntime))
     :machine (mapv link ["/proc/self/ns/mnt" "/proc/self/ns/net"])}))
