//! A running Ring app, with records, a connection pool and instrumented functions, is not disturbed by loads.

use super::*;

const APP: &str = r#"(ns app
  (:require [clojure.spec.alpha :as s] [ring.adapter.jetty :as jetty] [ring.middleware.params :refer [wrap-params]])
  (:import (com.zaxxer.hikari HikariDataSource)))

(defprotocol Store (sum [store n]))

(defrecord Database [^HikariDataSource pool]
  Store
  (sum [_ n]
    (with-open [connection (.getConnection pool)
                rows (.executeQuery (.createStatement connection) (str "select 1 + " (long n)))]
      (.next rows)
      (.getLong rows 1))))

(defn connect [] (doto (HikariDataSource.) (.setJdbcUrl "jdbc:h2:mem:app")))

(def pool (connect))

(defonce store (->Database pool))

(defn double-it [n] (* 2 n))

(s/fdef double-it :args (s/cat :n int?))

(defmulti greet identity)

(defmethod greet :default [_] "hello")

(defn version [] 0)

(defn handler [_]
  {:status 200 :body (str (greet nil) " " (instance? Database store) " " (sum store (double-it 1)) " " (version))})

(def app (wrap-params handler))

(defn start [] (jetty/run-jetty #'app {:host "127.0.0.1" :port 0 :join? false}))
"#;

const START: &str = r#"(require 'app '[clojure.spec.test.alpha :as stest])
  (stest/instrument 'app/double-it)
  (defmethod app/greet :default [_] "hi")
  (def pool app/pool)
  (def url (str "http://127.0.0.1:" (.getLocalPort (first (.getConnectors (app/start))))))
  (def faults (atom []))
  (def served (atom 0))
  (future (while true
            (let [body (try (slurp url) (catch Exception e (str e)))]
              (if (.startsWith body "hi true 3 ") (swap! served inc) (swap! faults conj body)))
            (Thread/sleep 20)))"#;

#[test]
fn it_keeps_serving_through_a_hundred_loads() {
    let project = Project::new();
    project.write("src/app.clj", APP);
    let jars = "ring-core ring-codec ring-jetty-adapter ring-servlet commons-codec commons-io servlet-api jetty9-server \
        jetty9-util jetty9-http jetty9-io HikariCP slf4j-api slf4j-nop h2";
    let _nrepl = project.nrepl_in(".", Runtime::Jvm(&Vec::from_iter(jars.split(' '))));
    let mut agent = project.mcp(&["--mode", "dev"]);
    agent.value(START);
    for round in 1..=100 {
        // The pool's maker changes too, and every form moves.
        let text = APP.replace("[] 0", &format!("[] {round}")).replace("mem:app", &format!("mem:app{}", round / 10));
        project.write("src/app.clj", "\n".repeat(round % 3) + &text);
        agent.ok("load_namespace", json!({"ns": "app"})).has("Loaded the changes in app").lacks("was reset");
    }
    let checks = "[(slurp url) @faults (pos? @served) (identical? pool app/pool) (.isClosed pool)
                   (try (app/double-it 0.5) (catch Exception _ :checked))]";
    assert_eq!(agent.value(checks), r#"["hi true 3 100" [] true true false :checked]"#);
}
