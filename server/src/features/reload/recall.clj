;; The stamps that load.clj left, by file.
(fn [_]
  (::stamps (meta (the-ns 'pillion.runtime)) {}))
