(ns clojure.core.async.impl.go
  "Takes the place of the compiler of `go` blocks, which is slow to load. Neither Pillion nor the stand-in runs one.")

(defn go-impl [_env _body]
  `(throw (UnsupportedOperationException. "The stand-in has no go blocks.")))
