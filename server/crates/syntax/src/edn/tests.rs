use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[test]
fn values_read_and_print() {
    for (text, printed) in [
        ("\u{feff}{:a [1 -0x10 010 2r11 1.5 1e3 1/2 1M 7N], \"b\" #{nil true}}\r\n", None),
        ("^:m (a/b 'c #_ d \\space #\"x\\\"\" ##-Inf)", Some("(a/b (quote c) \\space #\"x\\\"\" ##-Inf)")),
        ("#:n{:a 1 :_/b 2 :o/c #inst \"2020\"}", Some("{:n/a 1 :b 2 :o/c #inst \"2020\"}")),
        ("99999999999999999999", Some("99999999999999999999")),
    ] {
        let printed = printed.unwrap_or("{:a [1 -16 8 3 1.5 1000.0 1/2 1M 7] \"b\" #{nil true}}");
        assert_eq!(read(text).unwrap().to_string(), printed);
    }
}

#[test]
fn errors_have_a_place() {
    for (text, message) in [
        ("{:a 1\n :a 2}", "line 2, column 2: duplicate key `:a` in a map"),
        ("[\n{:a}]", "line 2, column 1: this map has an odd number of forms, so a key lacks its value"),
        ("[#=(boom)]", "line 1, column 2: #=(boom) is code, not data"),
        ("[1abc]", "line 1, column 2: `1abc` is not a valid number"),
        ("1 2", "line 1, column 3: a second value follows the first"),
        ("; nothing", "line 1, column 1: there is no value"),
    ] {
        assert_eq!(read(text).unwrap_err().to_string(), message);
    }
    assert!(read("{:a (1}").is_err());
}

#[test]
fn names_cannot_hold_code() {
    for text in ["", "a b", "a)", "#=a", "'a", "1a", "-1", "nil", ":a", "a/", "a;b", "a\u{1c}b", "@a"] {
        assert!(Value::symbol(text).is_err(), "{text}");
    }
    for text in ["a.b/c", "/", "clojure.core//", "+", "a#", "a'", "->>", "é"] {
        assert!(Value::symbol(text).is_ok(), "{text}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..Config::default() })]

    #[test]
    fn what_is_printed_reads_back(chars in prop::collection::vec(any::<char>(), 0..8), name in "[a-b1/:.#'+ )-]{0,4}") {
        let mut items = vec![Value::String(chars.iter().collect())];
        items.extend(Value::symbol(&name));
        items.extend(Value::keyword(&name));
        let value = Value::Vector(items);
        prop_assert_eq!(read(&value.to_string()), Ok(value));
    }
}

#[test]
fn only_what_is_surely_data_is_passed_on_as_written() {
    let data = "{:a [1N ^:m (f \"::\")] :b #inst \"2020\"}";
    assert_eq!(plain(&format!("\u{feff} {data} ; why")), Some(data));
    let deep = "[".repeat(1000) + &"]".repeat(1000);
    for text in ["", "1 2", "[", "{:a}", "[::a]", "[#(f)]", "[#=(f)]", "[@a]", "'a", "#::{}", "#?(:clj 1)", &deep] {
        assert_eq!(plain(text), None, "{text}");
    }
}
