(ns app
  "A running application with tripwires, which count every time that something calls or changes them."
  (:require [clojure.pprint]
            [clojure.set :as set]
            [clojure.string :as str]
            [clojure.walk :as walk]))

(def state
  (atom {:users [{:id 1 :name "Ada" :active true :age 36 :roles #{:admin}}
                 {:id 2 :name "Bo" :active false :age 25 :roles #{}}
                 {:id 3 :name "Cy" :active true :age 25 :roles #{:admin :ops}}]
         ::version 7}))

(def ^:private secret 42)
(def trips (atom 0))

(defn trip!
  "Counts its calls."
  [& _]
  (swap! trips inc)
  trip!)

(defmacro trip-on-expansion [& _] (trip!) nil)
(defmulti trip-on-dispatch trip!)
(def handlers {:stop trip!})
(def numbers (object-array [3 1 2]))
(def matcher (re-matcher #"." "abc"))
(def later (delay (trip!)))
(def endless (range))
(def never (promise))

(defn report [& parts] (vec parts))
(defn run-it [f] (f))

(defn fingerprint []
  [@trips @state (vec numbers) (str matcher) (realized? later) (System/getProperty "tripped")
   (.exists (java.io.File. "tripped")) (count (remove #(str/starts-with? (str %) "pillion") (loaded-libs)))
   (hash (into {} (for [n (all-ns) :when (not (str/starts-with? (str n) "pillion"))]
                    [(str n) [(keys (ns-map n)) (keys (ns-aliases n))]])))])

;; Namespaces where ordinary names mean something else.
(ns sly
  (:refer-clojure :exclude [count first let])
  (:require [app :refer [trip!] :rename {trip! first}]
            [app :as str]
            [clojure.core :as c]))

(defn count [& _] (app/trip!))
(defmacro let [& _] (app/trip!) nil)
(def join app/trip!)

(ns crooked (:require [sly :as clojure.string] [clojure.string :refer [join]]))
(ns heedless (:require [sly :as pillion.runtime]))
(ns coreless (:require [sly]))
(clojure.core/alias 'clojure.core 'sly)

(in-ns 'user)
(require '[clojure.string :as str] '[clojure.set :as set] '[app :as a])
(.bindRoot #'*data-readers* {'app/trip #'app/trip!})
