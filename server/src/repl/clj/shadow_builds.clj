(fn [_]
  (map name ((resolve 'shadow.cljs.devtools.api/active-builds))))
