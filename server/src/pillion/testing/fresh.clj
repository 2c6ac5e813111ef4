(ns pillion.testing.fresh
  "Loading code into a throw-away JVM, by Clojure's own `require`."
  (:require [clojure.string :as str]
            [pillion.runtime :as runtime])
  (:import (clojure.lang DynamicClassLoader RT)
           (java.io File)))

(defn- fixed?
  "Whether no edit can change the library's source."
  [lib]
  (let [base (str/replace (namespace-munge lib) "." "/")
        url (some #(.getResource (RT/baseLoader) (str base %)) [".clj" ".cljc" "__init.class"])]
    (and url (re-find #"^jar:|/\.gitlibs/" (str url)))))

(defn preload!
  "Loads those of the libraries that cannot change. False if one fails, or brings along something that can."
  [{:keys [libraries]}]
  (let [before (loaded-libs)]
    (try (run! require (filter fixed? (map symbol libraries)))
         (System/gc)
         (every? fixed? (remove before (loaded-libs)))
         (catch Throwable _ false))))

(defn- add-folders! [folders]
  (let [^DynamicClassLoader loader (RT/baseLoader)]
    (run! #(.addURL loader (.toURL (.toURI (File. ^String %)))) folders)
    (.setContextClassLoader (Thread/currentThread) loader)))

(defn- load-one! [{:keys [ns file]}]
  (try (if file (load-file file) (doto (symbol ns) require the-ns))
       nil
       (catch Throwable e
         (runtime/forget-half-loaded!)
         (runtime/describe-failure e))))

(defn load!
  "Gives each root's failure, or nil. A root is a namespace, with its :file if `require` would not find that."
  [{:keys [folders roots]}]
  (when (seq folders) (add-folders! folders))
  (mapv load-one! roots))
