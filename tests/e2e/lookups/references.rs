//! Where the workspace uses a var.

use super::*;

#[track_caller]
fn references(client: &mut Client, symbol: &str) -> String {
    let answer = client.ok("symbol_info", json!({"symbol": symbol, "references": true}));
    answer.split_once("references: ").unwrap().1.to_owned()
}

#[test]
fn references_are_uses_of_the_var_and_no_others() {
    let project = shop();
    project.write("src/used.clj", "(ns used (:use shop.price))\n(sum 1)\n(let [sum 1] sum)\n\"sum\" ; sum\n#'sum");
    project.write("src/used/more.clj", "(in-ns 'used)\n(sum 2)");
    project.write(
        "src/own.clj",
        "(ns own (:require [shop.price :as p]))\n(defn sum [] (sum))\n(reify p/Priced (cost [_]))",
    );
    project.write("src/late.clj", "(ns late)\n(requiring-resolve 'shop.price/sum)\n(reify Runnable (cost [_]))");
    let mut client = project.mcp(&[]);
    let mut references = |symbol| references(&mut client, symbol);
    insta::assert_snapshot!(references("shop.price/sum"), @r"
    7 in 5 files
    src/late.clj
      2: (requiring-resolve 'shop.price/sum)
    src/shop/cart.clj
      10: ([items discount] (- (vat (price/sum items)) discount)))  ; in total
      15: (price/sum [])
    src/shop/price.clj
      8: (defmethod discount :sale [item] (sum [item]))  ; in discount :sale
    src/used.clj
      2: (sum 1)
      5: #'sum
    src/used/more.clj
      2: (sum 2)
    ");
    references("shop.price/tax").has("3 in 1 file").has("\n  4: [shop.price").has("\n  10: ");
    references("cost").has("2 in 2 files").lacks("late");
    references("reduce").has("1 in 1 file");
    references("label").has("none in the workspace");
}

#[test]
fn a_renamed_var_is_found_in_a_file_that_enters_the_namespace() {
    let project = shop();
    project.write("src/shop/cart/more.clj", "(in-ns 'shop.cart)\n(vat 1)\n(tax 2)\n(price/tax 3)\n(fn [vat] vat)");
    project.write("src/other.clj", "(ns other (:require shop.price))\n(vat 1)");
    insta::assert_snapshot!(references(&mut project.mcp(&[]), "shop.price/tax"), @r"
    5 in 2 files
    src/shop/cart.clj
      4: [shop.price :as price :refer [tax] :rename {tax vat}]))
      10: ([items discount] (- (vat (price/sum items)) discount)))  ; in total
    src/shop/cart/more.clj
      2: (vat 1)
      4: (price/tax 3)
    ");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let project = Project::new();
    let mut client = project.mcp(&[]);
    for (mark, end) in [("", "\n"), ("", "\r\n"), ("", "\r"), ("\u{feff}", "\n"), ("\u{feff}", "\r\n")] {
        project.write("src/a.clj", format!("{mark}(ns a) (defn f []) (f){end}; é{end}{end}  (f \"é\"){end}f"));
        let expected = "3 in 1 file\nsrc/a.clj\n  1: (ns a) (defn f []) (f)\n  4: (f \"é\")\n  5: f";
        assert_eq!(references(&mut client, "a/f"), expected, "{mark:?} {end:?}");
    }
}

#[test]
fn a_record_is_used_through_its_constructors_and_its_class() {
    let project = Project::new();
    project.write("src/my_lib.clj", "(ns my-lib)\n(defrecord Book [])\n(Book.)\n(instance? Book 1)");
    project.write(
        "src/made.clj",
        "(ns made (:require [my-lib :as l]))\n(l/->Book)\n(l/map->Book {})\n(my_lib.Book.)\n(Book.)",
    );
    project.write("src/typed.clj", "(ns typed (:import (my_lib Book)))\n(Book.)\n(extend-type Book)");
    insta::assert_snapshot!(references(&mut project.mcp(&[]), "my-lib/Book"), @r"
    7 in 3 files
    src/made.clj
      2: (l/->Book)
      3: (l/map->Book {})
      4: (my_lib.Book.)
    src/my_lib.clj
      3: (Book.)
      4: (instance? Book 1)
    src/typed.clj
      2: (Book.)
      3: (extend-type Book)
    ");
}
