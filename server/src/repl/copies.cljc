;; A line for each path: when its text and when its status last changed, in ms, and its SHA-256. Empty for a missing file.
;; On the JVM a path may be the URL of an entry in a jar. Like whereabouts.cljc, it does without the runtime.
(fn [{:keys [paths]}]
  (let [describe
        #?(:lpy (fn [path]
                  (let [about (.stat (python/__import__ "os") path)
                        content (.read_bytes (.Path (python/__import__ "pathlib") path))]
                    (str (quot (.-st_mtime_ns about) 1000000) " " (quot (.-st_ctime_ns about) 1000000) " "
                         (.hexdigest (.sha256 (python/__import__ "hashlib") content)))))
           :cljs (fn [path]
                   (let [fs (js/require "fs")
                         about (.statSync fs path (js-obj "bigint" true))]
                     (str (.-mtimeMs about) " " (.-ctimeMs about) " "
                          (-> (js/require "crypto") (.createHash "sha256") (.update (.readFileSync fs path)) (.digest "hex")))))
           :default (fn [^String path]
                      (let [file (java.io.File. path)
                            content (java.io.ByteArrayOutputStream.)
                            links (make-array java.nio.file.LinkOption 0)]
                        (with-open [in (clojure.java.io/input-stream path)] (clojure.java.io/copy in content))
                        (format "%s %s %064x"
                                (.lastModified file)
                                (try (.toMillis ^java.nio.file.attribute.FileTime
                                                (java.nio.file.Files/getAttribute (.toPath file) "unix:ctime" links))
                                     (catch Exception _ (.lastModified file)))
                                (BigInteger. 1 (.digest (java.security.MessageDigest/getInstance "SHA-256") (.toByteArray content)))))))]
    (apply str (mapv #(str (try (describe %) (catch #?(:lpy python/Exception :cljs :default :default Exception) _ nil)) "\n")
                     paths))))
