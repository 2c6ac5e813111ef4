//! The look-up tools, in the default mode: with no REPL, and with a real one.

mod clojuredocs;
mod fresh;
mod kinds;
mod libraries;
mod live;
mod on_disk;
mod references;
mod search;

pub use live::LIBRARIES;

use crate::harness::*;

const CART: &str = r#"(ns shop.cart
  "Carts."
  (:require [clojure.string :as str]
            [shop.price :as price :refer [tax] :rename {tax vat}]))

(defn total
  "The sum of the items.
  With tax."
  ([items] (total items 0))
  ([items discount] (- (vat (price/sum items)) discount)))

(defn- label [sum] (str/upper-case sum))

(comment
  (price/sum [])
  (def scratch 1))
"#;

const PRICE: &str = r#"(ns shop.price)

(defn sum "Adds prices." [items] (reduce + (map :price items)))

(defn ^{:deprecated "2.0"} tax [n] (* n 1.2))

(defmulti discount :kind)
(defmethod discount :sale [item] (sum [item]))

(defprotocol Priced
  (cost [thing] "What it costs."))

(defrecord Book [title]
  Priced
  (cost [_] 10))

(defmacro in-cents [n] `(* 100 ~n))
"#;

fn shop() -> Project {
    let project = Project::new();
    project.write("src/shop/cart.clj", CART).write("src/shop/price.clj", PRICE);
    project
}

#[track_caller]
fn info(client: &mut Client, symbol: &str) -> String {
    client.ok("symbol_info", json!({"symbol": symbol}))
}

#[track_caller]
fn missing(client: &mut Client, symbol: &str) -> String {
    client.err("symbol_info", json!({"symbol": symbol}))
}
