;; What a REPL knows that would fix an error. Continues runtime.cljc, where there are namespaces to ask.

(defn- first-match [pattern messages]
  (some #(second (re-find pattern %)) messages))

(defn- loaded-namespaces []
  (remove #(str/starts-with? (str (ns-name %)) "pillion.") (all-ns)))

(defn- unresolved
  "The names that `written` may have meant, as `*ns*` sees them."
  [written]
  (let [[_ qualifier short] (re-matches #"(?:([^/]+)/)?(.*)" written)
        named #(str (ns-name %))
        aliases (ns-aliases *ns*)
        target (when qualifier (or (get aliases (symbol qualifier)) (find-ns (symbol qualifier))))]
    {:ns (named *ns*)
     :qualifier qualifier
     :name short
     :target (some-> target named)
     :visible (map str (keys (cond target (ns-publics target) (nil? qualifier) (ns-map *ns*))))
     :aliases (into {} (for [[alias space] aliases] [(str alias) (named space)]))
     :owners (when (seq short)
               (take 20 (sort (map named (filter #(contains? (ns-publics %) (symbol short)) (loaded-namespaces))))))
     :called (when (and qualifier (not target))
               (take 20 (distinct (keep #(some-> (get (ns-aliases %) (symbol qualifier)) named) (loaded-namespaces)))))}))

(defn- arglists [function-name]
  (let [[_ space short] (re-matches #"([^/]+)/([^/]+?)(?:--\d+)?" (str/replace function-name #"/eval\d+(/fn--\d+)?" ""))
        found (some-> space symbol find-ns ns-interns (get (symbol short)))]
    (when-let [lists (:arglists (meta found))]
      (str space "/" short " takes " (clip (str/join " or " (map pr-str lists)) 400)))))

(defn advice
  "The parts of a failure that say how to fix it."
  [causes]
  (let [messages (map :message causes)
        written (or (first-match #"(?:Unable to resolve (?:symbol|var)|Could not resolve symbol|No such var): (\S+)" messages)
                    (some-> (first-match #"No such namespace: (\S+)" messages) (str "/"))
                    (some #(when (= "java.lang.ClassNotFoundException" (:class %))
                             (some-> (re-matches #"(?:[\w-]+\.)+[a-z][\w-]*" (:message %)) (str "/")))
                          causes))]
    (try {:unresolved (some-> written unresolved)
          :takes (some-> (first-match #"Wrong number of args \(.*?\) passed to: (\S+)" messages) arglists)}
         (catch #?(:lpy python/Exception :cljs :default :default Exception) _ nil))))
