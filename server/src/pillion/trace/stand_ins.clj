(ns pillion.trace.stand-ins
  "Functions that take the place of the app's while some run needs them. On any thread but a run's they only pass the
  call on. A place is a var, or [multimethod dispatch-value]."
  (:require [pillion.reload.live :as live]
            [pillion.trace.record :as record])
  (:import (clojure.lang ArityException Fn IFn IObj MultiFn Var)
           (java.lang.reflect Field Method)
           (java.util Comparator Map)
           (java.util.concurrent ConcurrentHashMap)
           (java.util.function Supplier)))

(defn target
  "The function that is to take a call whose first argument is `x`."
  ^IFn [id original x]
  (if-let [choose (record/cover id)] (choose x) original))

(defn misnamed
  "A copy has another class than its original, and an ArityException tells the class."
  [^ArityException e f original]
  (if (= (.name e) (.getName (class f))) (ArityException. (.actual e) (.getName (class original))) e))

(defn- passing [params call]
  `(let [~'f (target ~'id ~'original ~(first params))]
     (try ~call (catch ArityException e# (throw (misnamed e# ~'f ~'original))))))

(defn- arguments [n]
  (mapv #(symbol (str "a" %)) (range n)))

(defn- primitive-method [^Class primitive]
  (let [params (arguments (.getParameterCount ^Method (first (.getMethods primitive))))]
    [(symbol (.getName primitive)) `(~'invokePrim [this# ~@params] (.invoke this# ~@params))]))

(defn- maker-form
  "Callers that were compiled with primitive hints need the same `primitives` interfaces."
  [primitives]
  `(fn [~'id ~(with-meta 'original {:tag `IFn})]
     (reify Fn
       Supplier (~'get [_#] ~'original)
       Comparator (~'compare [_# a# b#] (.compare ~(with-meta 'original {:tag `Comparator}) a# b#))
       Object
       (~'toString [_#] (str ~'original))
       (~'hashCode [_#] (.hashCode ~'original))
       (~'equals [this# other#] (or (identical? this# other#) (identical? ~'original other#)))
       ~@(mapcat primitive-method primitives)
       IFn
       (~'run [this#] (.invoke this#))
       (~'call [this#] (.invoke this#))
       (~'applyTo [_# ~'args] ~(passing ['(first args)] '(.applyTo f args)))
       ~@(for [params (map arguments (range 22))]
           `(~'invoke [_# ~@params] ~(if (< (count params) 7)
                                       (passing params `(.invoke ~'f ~@params))
                                       `(.invoke (target ~'id ~'original ~(first params)) ~@params)))))))

(def ^:private maker
  (memoize #(binding [*ns* (the-ns 'pillion.trace.stand-ins)] (eval (maker-form %)))))

(defn- stand-in [id original]
  (let [primitives (filter #(.startsWith (.getName ^Class %) "clojure.lang.IFn$") (.getInterfaces (class original)))]
    (with-meta ((maker (vec primitives)) id original) (meta original))))

(defn wrappable? [f]
  (and (fn? f) (instance? Comparator f) (instance? IObj f)))

;;; Places

(def ^:private ^Field root-field
  "Setting it runs none of the var's watches, and leaves its metadata as it is."
  (doto (.getDeclaredField Var "root") (.setAccessible true)))

(defn holding [place]
  (if (var? place) (.getRawRoot ^Var place) (get (methods (first place)) (second place))))

(defn- replace!
  "Puts `new` in the place if that still has `old`."
  [place old new]
  (if (var? place)
    (locking place
      (and (identical? old (holding place)) (do (.set root-field place new) true)))
    (and (identical? old (holding place)) (.addMethod ^MultiFn (first place) (second place) new))))

(def ^:private installed
  "By place, the :id, :original and :stand-in that it has, and the runs that are its :users."
  (atom {}))

(def ^:private ^Map by-class (ConcurrentHashMap.))

(defn known
  "The stand-in for `f`, if it has one. Data that was made before the run holds the original."
  [f]
  (if-let [entry (when (instance? Fn f) (.get by-class (class f)))]
    (if (identical? f (:original entry)) (:stand-in entry) f)
    f))

(defn stands-in? [^Var v]
  (instance? Supplier (.getRawRoot v)))

(defn take-place!
  "Gives the entry of the place's stand-in, or nil if it holds no function."
  [place run]
  (locking installed
    (let [now (holding place)
          entry (get @installed place)
          entry (if (and entry (identical? now (:stand-in entry)))
                  entry
                  (when (wrappable? now)
                    (let [id (Object.)
                          made {:id id :original (live/original now) :stand-in (stand-in id (live/original now)) :users #{}}]
                      (when (replace! place now (:stand-in made))
                        (when (var? place) (.putIfAbsent by-class (class (:original made)) made))
                        made))))]
      (when entry
        (swap! installed assoc place (update entry :users conj run))
        entry))))

(defn- restore-later!
  "A `with-redefs` that began during the run ends by putting the stand-in back."
  [^Var v]
  (add-watch v ::restore (fn [_ _ _ now]
                           (remove-watch v ::restore)
                           (when-not (identical? now (:stand-in (get @installed v)))
                             (replace! v now (live/original now))))))

(defn give-back!
  "Puts back the originals that no other run needs replaced. What was redefined meanwhile stands."
  [run]
  (locking installed
    (let [remaining (reduce-kv (fn [remaining place {:keys [original stand-in users] :as entry}]
                                 (if (seq (disj users run))
                                   (assoc remaining place (update entry :users disj run))
                                   (do (when (and (not (replace! place stand-in original)) (var? place))
                                         (restore-later! place))
                                       remaining)))
                               {}
                               @installed)]
      (when (empty? (reset! installed remaining)) (.clear by-class)))))
