(some-> (find-ns 'pillion.runtime) ns-interns (get 'version) deref)
