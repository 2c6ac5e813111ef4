;; Lines: the working directory, its device and inode where the system has them, and each entry of the classpath.
;; It runs before the runtime is there, in a REPL that may be a stranger's, so it defines nothing.
#?(:lpy (let [os (python/__import__ "os")
              about (.stat os ".")
              lines (concat [(.getcwd os) (str (.-st_dev about) ":" (.-st_ino about))] (.-path (python/__import__ "sys")))]
          ;; A string would print with Python's escapes. This prints as one with Clojure's.
          (symbol nil (.dumps (python/__import__ "json") (.join "\n" lines))))
   :cljs (let [about (.statSync (js/require "fs") "." (js-obj "bigint" true))]
           (str (js/process.cwd) "\n" (.-dev about) ":" (.-ino about) "\n"
                (.replaceAll (str (nbb.classpath/get-classpath)) (.-delimiter (js/require "path")) "\n")))
   :default (let [here (java.io.File. ".")
                  about (try (java.nio.file.Files/readAttributes (.toPath here) "unix:dev,ino" (make-array java.nio.file.LinkOption 0))
                             (catch Exception _ nil))]
              (str (.getCanonicalPath here) "\n" (when about (str (get about "dev") ":" (get about "ino"))) "\n"
                   (.replace (str #?(:bb (babashka.classpath/get-classpath) :default (System/getProperty "java.class.path")))
                             java.io.File/pathSeparator
                             "\n"))))
