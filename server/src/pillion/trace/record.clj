(ns pillion.trace.record
  "What a run keeps of its calls. Rewritten code calls this at each step, so it is written for speed.

  A site is one arity of a function, and a frame one call of it. A lane is one thread's stack of frames. A frame that has
  ended stays in its caller's only if there is room, or if it took a branch that no earlier call of its site had taken."
  (:import (java.util ArrayList IdentityHashMap LinkedHashMap Map Set)
           (java.util.concurrent ConcurrentHashMap)
           (java.util.concurrent.atomic AtomicReference)))

;; The most calls that are kept of one caller, and of one thread. Those that did something new may go up to the last.
(def ^:const most-siblings 30)
(def ^:const most-ordinary 5000)
(def ^:const most-kept 20000)
(def ^:const most-failures 64)

;; The bits of a frame's path above those of its branches.
(def ^:const branch-bits 62)
(def ^:const gave-nil (bit-shift-left 1 62))
(def ^:const threw (bit-shift-left 1 63))

;; The places in a site's tally.
(def ^:const calls 0)
(def ^:const own-nanos 1)
(def ^:const longest-nanos 2)
(def ^:const paths 3)

;; `info` has :name, :kind, :ns, :params and :slots, each of which is [symbol enclosing-slot].
(deftype Site [info ^long size ^boolean timed ^boolean hidden])

(defn site
  "A :function has a name and a :closure has none. The frames of a :thunk, which a macro made, give their calls to the
  caller. A :start is the traced code or test."
  [{:keys [kind slots] :as info}]
  (Site. info (count slots) (= :function kind) (= :thunk kind)))

;; `state` holds :live, :ended or :halted. `covers` has a function for each stand-in that is to record. The `token`
;; leads here until the run ends, so that what outlives the run keeps none of it.
(deftype Run [state ^Map covers ^Set lanes ^Map failures ^ArrayList elsewhere ^Map tallies ^AtomicReference token])

(definterface IFrame
  (^void bind [^long slot value])
  (^void back [^long slot])
  (^void branch [^long bit])
  (^void turn [])
  (^void again [])
  (token [])
  (leave [value])
  (^void fail [e]))

(definterface IKept
  (^void end [outcome])
  (^void adopt [child ^long weight ^boolean novel])
  (^void retain [kids])
  (held [])
  (view []))

(definterface ILane
  (top [])
  (^void setTop [frame])
  (^boolean isRecording [])
  (^void setSuspended [^boolean suspended])
  (^long now [])
  (^void pause [^long nanos])
  (^long swapInner [^long nanos])
  (^long grow [^long frames])
  (^boolean isNew [e]))

(deftype Lane [^Run run ^IdentityHashMap tallies ^boolean borrowed
               ^:unsynchronized-mutable frame ^:unsynchronized-mutable thrown
               ^:unsynchronized-mutable ^boolean suspended ^:unsynchronized-mutable ^long paused
               ^:unsynchronized-mutable ^long inner ^:unsynchronized-mutable ^long kept]
  ILane
  (top [_] frame)
  (setTop [_ top] (set! frame top))
  (isRecording [_] (if suspended false (identical? :live @(.state run))))
  (setSuspended [_ value] (set! suspended value))
  (now [_] (- (System/nanoTime) paused))
  (pause [_ nanos] (set! paused (+ paused nanos)))
  (swapInner [_ nanos] (let [before inner] (set! inner nanos) before))
  (grow [_ frames] (set! kept (max 0 (+ kept frames))) kept)
  (isNew [_ e] (if (identical? e thrown) false (do (set! thrown e) true))))

(def ^ThreadLocal lanes (ThreadLocal.))

(def ^:dynamic *token*
  "Futures and agents inherit it."
  nil)

(defn- heed [^Run run]
  (when (identical? :halted @(.state run))
    (throw (InterruptedException. "the trace was interrupted"))))

(defn- tally-of ^longs [^Lane lane site]
  (or (.get ^Map (.tallies lane) site)
      (let [tally (long-array 4)]
        (locking lane (.put ^Map (.tallies lane) site tally))
        tally)))

(defn- note-failure!
  "Keeps the first failures, since a future's comes out late, and the latest."
  [^Run run e frame]
  (let [^Map failures (.failures run)]
    (locking failures
      (when (== most-failures (.size failures))
        (.remove failures (nth (seq (.keySet failures)) (quot most-failures 2))))
      (.putIfAbsent failures e frame))))

(declare close-lane!)

;; A frame as it is at one time. Its novelty is 2 if it took a new branch, and 1 if it was slow or led to such a call.
(defrecord View [info name kind frame site parent values arguments scope path outcome result nanos novelty kids earlier
                 omitted omitted-site])

(deftype Frame [^Site site ^Lane lane parent host ^long depth ^objects slots ^long outer-nanos
                ^:unsynchronized-mutable ^long nanos ^:unsynchronized-mutable ^long scope
                ^:unsynchronized-mutable ^long path ^:unsynchronized-mutable ^long weight
                ^:unsynchronized-mutable ^long siblings ^:unsynchronized-mutable ^long omitted
                ^:unsynchronized-mutable ^long novelty ^:unsynchronized-mutable omitted-site
                ^:unsynchronized-mutable kids ^:unsynchronized-mutable earlier
                ^:unsynchronized-mutable arguments ^:unsynchronized-mutable outcome]
  IFrame
  (bind [_ slot value] (aset slots slot value) (set! scope slot))
  (back [_ slot] (set! scope slot))
  (branch [_ bit] (set! path (bit-or path bit)))
  (turn [_] (heed (.run lane)))
  (again [_] (heed (.run lane)) (when (nil? arguments) (set! arguments (aclone slots))))
  (token [_] (.token ^Run (.run lane)))
  (leave [this value]
    (aset slots (.size site) value)
    (when (nil? value) (set! path (bit-or path gave-nil)))
    (.end this :returned)
    value)
  (fail [this e]
    (when (nil? outcome)
      (aset slots (.size site) e)
      (set! path (bit-or path threw))
      (.setTop lane parent)
      (when (.isNew lane e) (note-failure! (.run lane) e this))
      (.end this :threw)))

  IKept
  (end [this how]
    (set! outcome how)
    (.setTop lane parent)
    (let [tally (tally-of lane site)
          seen (aget tally paths)]
      (when (or (zero? (aget tally calls)) (not (zero? (bit-and-not path seen))))
        (aset tally paths (bit-or seen path))
        (set! novelty 2))
      (aset tally calls (inc (aget tally calls)))
      (when (.timed site)
        (set! nanos (- (.now lane) nanos))
        (aset tally own-nanos (+ (aget tally own-nanos) (- nanos (.swapInner lane (+ outer-nanos nanos)))))
        (when (> nanos (aget tally longest-nanos))
          (when (> nanos (+ 10000000 (* 2 (aget tally longest-nanos)))) (set! novelty (max novelty 1)))
          (aset tally longest-nanos nanos))))
    (cond (not (.hidden site)) (.adopt ^IKept host this (inc weight) (pos? novelty))
          (pos? novelty) (.adopt ^IKept host nil 0 true))
    (when (and (.borrowed lane) (nil? (.parent ^Frame parent))) (close-lane! lane)))
  (adopt [_ child size novel]
    (let [kept (.grow lane 0)]
      (cond (nil? child) (set! novelty 2)

            (if (and novel (< kept most-kept))
              true
              (and (< siblings most-siblings) (or (< depth 3) (< kept most-ordinary))))
            (do (.grow lane 1)
                (when novel (set! novelty (max novelty 1)))
                (set! weight (+ weight size))
                (set! siblings (inc siblings))
                (set! kids (conj kids child)))

            :else (let [other (.site ^Frame child)]
                    (.grow lane (- 1 size))
                    (set! omitted-site (when (or (zero? omitted) (identical? other omitted-site)) other))
                    (set! omitted (inc omitted))))))
  (retain [_ frames]
    (.grow lane (- weight))
    (set! kids frames)
    (set! earlier frames)
    (set! weight 0)
    (set! siblings 0)
    (set! omitted 0))
  (held [_] [slots arguments outcome kids parent])
  (view [this]
    (let [info (.info site)]
      (View. info (:name info) (:kind info) this site parent slots (or arguments slots) scope path outcome (aget slots (.size site))
             (when (and outcome (.timed site)) nanos) novelty kids earlier omitted omitted-site))))

(defn view
  "Its :kids are the latest first."
  [^IKept frame]
  (.view frame))

(defn- push! [^Lane lane ^Site site]
  (let [^Frame parent (.top lane)
        ^Frame host (if (and parent (.hidden ^Site (.site parent))) (.host parent) parent)
        frame (Frame. site lane parent host (if host (inc (.depth host)) 0) (object-array (inc (.size site)))
                      (if (.timed site) (.swapInner lane 0) 0) (if (.timed site) (.now lane) 0)
                      -1 0 0 0 0 0 nil nil nil nil nil)]
    (.setTop lane frame)
    frame))

(def ^:private base (site {:kind :base}))

(defn open-lane!
  "A `borrowed` thread is in the run only until its outermost call ends."
  ^Lane [^Run run borrowed]
  (let [lane (Lane. run (IdentityHashMap.) (boolean borrowed) nil nil false 0 0 0)]
    (push! lane base)
    (.add ^Set (.lanes run) lane)
    (.set lanes lane)
    lane))

(defn add-tallies! [^Map total ^Lane lane]
  (locking lane
    (doseq [[site ^longs tally] (.tallies lane)
            :let [^longs sum (or (.get total site) (long-array 4))]]
      (aset sum calls (+ (aget sum calls) (aget tally calls)))
      (aset sum own-nanos (+ (aget sum own-nanos) (aget tally own-nanos)))
      (.put total site sum))))

(defn close-lane! [^Lane lane]
  (.remove lanes)
  (let [^Run run (.run lane)
        ^ArrayList elsewhere (.elsewhere run)]
    (locking run
      (.remove ^Set (.lanes run) lane)
      (add-tallies! (.tallies run) lane)
      (when (and (.borrowed lane) (< (.size elsewhere) most-siblings))
        (.addAll elsewhere (vec (reverse (:kids (view (.top lane))))))))))

(defn new-run []
  (let [run (Run. (volatile! :live) (ConcurrentHashMap.) (ConcurrentHashMap/newKeySet) (LinkedHashMap.) (ArrayList.)
                  (IdentityHashMap.) (AtomicReference.))]
    (.set ^AtomicReference (.token run) run)
    run))

(defn end-run!
  "`how` is :ended, or :halted to make the rewritten code throw at its next step."
  [^Run run how]
  (when (.getAndSet ^AtomicReference (.token run) nil)
    (vreset! (.state run) how)))

(def ^:private idle
  (reify IFrame
    (bind [_ _ _]) (back [_ _]) (branch [_ _]) (turn [_]) (again [_]) (token [_]) (leave [_ value] value) (fail [_ _])))

(defn- run-of ^Run [token]
  (some-> ^AtomicReference token .get))

(defn enter
  "The frame of a call that begins. `token` is that of the run in which the function was made, if any."
  ^IFrame [site token]
  (if-let [^Lane lane (.get lanes)]
    (if (.isRecording lane) (push! lane site) (do (heed (.run lane)) idle))
    (if-let [run (or (run-of token) (run-of *token*))]
      (push! (open-lane! run true) site)
      idle)))

(defn cover
  "What this thread's run has for the stand-in with this `id`. Nil on the app's own threads."
  [id]
  (when-let [^Run run (if-let [^Lane lane (.get lanes)]
                        (when (.isRecording lane) (.run lane))
                        (run-of *token*))]
    (.get ^Map (.covers run) id)))

(defn unrecorded
  "(f), whose calls and time are no part of the run."
  [f]
  (let [^Lane lane (.get lanes)
        started (System/nanoTime)]
    (if (and lane (.isRecording lane))
      (try (.setSuspended lane true)
           (f)
           (finally (.setSuspended lane false)
                    (.pause lane (- (System/nanoTime) started))))
      (binding [*token* nil] (f)))))

(defn stack
  "The views of `frame` and its callers."
  [frame]
  (take-while some? (iterate #(some-> (:parent %) view) (some-> frame view))))

(defn in-scope
  "The [symbol value] of each local that a view has in scope, in the order of their binding."
  [{:keys [scope ^objects values] {:keys [slots]} :info}]
  (loop [slot scope found () seen #{}]
    (if (neg? slot)
      found
      (let [[local enclosing] (slots slot)]
        (recur enclosing (if (seen local) found (conj found [local (aget values slot)])) (conj seen local))))))
