//! Text that reads, and text beside the words that reject it.

use super::*;

const CLOJURE: Readers = Readers::Only(Platform::Clojure);

#[track_caller]
fn accepted(readers: Readers, texts: &[&str]) {
    texts.iter().for_each(|text| assert_eq!(verdict(text, readers).faults, [], "{text}"));
}

/// Each text beside some of the words that Clojure's reader rejects it with.
#[track_caller]
fn rejected(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let fault = read_on(text, CLOJURE).expect_err(text).to_string();
        assert!(fault.contains(expected), "{text}: {fault}");
    }
}

#[test]
fn forms_keep_their_prefixes_and_lose_their_discards() {
    let text = "\u{feff}; c\n^:a ^b x #_#_ 1 2 '#_y z #?(:clj 1) #inst \"2020\" #:a{:b 1} #_ ^:m q @(f)";
    let forms: Vec<_> = read(text).unwrap().into_iter().map(|span| &text[span]).collect();
    assert_eq!(forms, ["^:a ^b x", "'#_y z", "#?(:clj 1)", "#inst \"2020\"", "#:a{:b 1}", "@(f)"]);
}

#[test]
fn what_some_platform_reads_is_accepted() {
    for text in [
        "0 -1 +2N 017 0xFF 2r101 36rZz 1/2 1. 1.5e-3M 08M 1e3 3J ##Inf ##-Inf ##NaN",
        r#"\a \newline \u00e9 \o377 \( \\ \" \, \é \u \o"#,
        r#""\t\"\\ \u00e9 \0 \377 \\q" #"\d\"" #b "\x00""#,
        "/ a/b clojure.core// a.b/c.d a:b a# a' %x String/1 String/.length Long/new .. -> +a",
        ":a ::a ::a/b :a/b :1 :/ :a.b/c :a:b :a/b/c :1/a :#a ::",
        "{:a 1 #?@(:clj [:b 2])} {#?(:clj :a) 1 #?(:cljs :a) 2} #?() #? (:clj 1) [#?@(:clj [1])]",
        "{:a #_1 2 #_:a} {^:m a 1} {:a #js {} :b #inst \"2020\"} {:a :a :b :a} #::{:a 1} #::s {:a 1}",
        "#{#\"a\" #\"a\"} #{##NaN ##NaN} #{#(%) #(%)} #{`a# `a#} #{#?(:clj 1) #?(:clj 1)}",
        "^[long _] Math/abs ^\"[B\" x #^String y ^#?(:clj A :cljs B) z ^:a ~x ^{:a 1} []",
        "#(% %1 %& (fn [] %2)) #(a) #!shebang (\n#'a #=(+ 1 2) #my.Rec{:a 1}",
    ] {
        assert_eq!(faults(text), [], "{text}");
    }
}

#[test]
fn a_fault_of_structure_is_named() {
    rejected(&[
        ("(a\r\n [b", "line 2, column 2: `[` is never closed"),
        ("é)", "line 1, column 2: `)` has nothing to close"),
        ("#{a)", "line 1, column 4: `)` does not match the `#{` at line 1, column 1"),
        ("(a \"b)", "line 1, column 4: this string is never closed"),
        ("{:a 1 :b}", "odd number of forms"),
        ("{:a #_1}", "odd number of forms"),
        ("{:a 1 :a 2}", "column 7: duplicate key `:a`"),
        ("#{(f) (f)}", "duplicate element `(f)`"),
        (r#""a\q""#, r"column 3: `\q` is not a valid escape"),
        ("#(#(%))", "cannot be nested"),
        ("#(%a)", "`%a` is not an argument"),
        ("(a ')", "`'` has no form after it"),
        ("^:a", "`^` has no form after it"),
        ("#_", "`#_` has no form after it"),
        ("^1 a", "metadata must be"),
        ("^:a 1", "`1` cannot carry metadata"),
        ("#?[:clj 1]", "reader conditional"),
        ("#?(clj 1)", "reader conditional"),
        ("#?@(:clj [1])", "top level"),
        ("#:a [1]", "must be followed by a map"),
        ("#:a #_x {}", "must be followed by a map"),
        ("`~@a", "only splice into a collection"),
        ("#=[1]", "a list or a symbol"),
        ("#(%0)", "not an argument"),
    ]);
}

#[test]
fn a_conditional_stands_for_what_the_platform_takes_from_it() {
    accepted(
        CLOJURE,
        &[
            "{:a 1 #_#?(:cljs :x) :gone :b 2}",
            "{:a #?(:cljs 1) 2} [#_#_ #?@(:clj [a b])] '#?(:cljs a) b",
            "#?@(:cljs [a]) #?(:cljs) #?(:clj 1 odd) [#?@(:cljs 1)] #?(:cljs #inst 1)",
        ],
    );
    rejected(&[
        ("{:a #?(:cljs 1)}", "odd number"),
        ("{:a #?@(:clj [1 2])}", "odd number"),
        ("{:a 1 #?(:clj :a) 2}", "duplicate key `:a`"),
        ("[#_#?(:cljs a)]", "`#_` has no form"),
        ("(defn ^#?(:cljs boolean) f \"doc\" [])", "cannot carry metadata"),
        ("#?(:cljs ^:m #js {})", "cannot carry metadata"),
        ("#?(:cljs {:a})", "odd number"),
        ("#?(:cljs 1 :clj)", "reader conditional"),
        ("#?(:else 1)", "reserved"),
        ("[#?@(:clj {})]", "a list or a vector"),
    ]);
}

#[test]
fn keys_are_compared_by_value() {
    accepted(
        CLOJURE,
        &[
            r#"#{1 1.0 1M "1" \1 :a a "a" [1] #{1} {1 1} [1 2] [2 1] {1 2} {2 1} "\ud800" "\ud801"}"#,
            "#{0.1M 0.10000000000000000001M} #{#a 1 #a 1} #:a{:b 1 :_/b 2} #::{:b 1 b 2} #{`(a) `[a]}",
        ],
    );
    #[rustfmt::skip]
    let twins = [
        "1 1N", "16 0x10", "2 4/2", "0.0 -0.0", "1.0M 1.00M", r#""a" "\u0061""#, r"\a \o141", "(1) [1]", "'a (quote a)",
        "{:a 1 :b 2} {:b 2, :a 1}", "#{1 2} #{2 1}", "^:m a a", "##NaN ##NaN", "#inst \"2020\" #inst \"2020\"",
    ];
    twins.iter().for_each(|twins| rejected(&[(&format!("#{{{twins}}}"), "duplicate element")]));
    rejected(&[("#:a{:b 1 :a/b 2}", "duplicate key"), ("#(#{% %1})", "duplicate element")]);
}

#[test]
fn a_repeat_is_found_in_a_huge_map() {
    let entries = String::from_iter((0..100_000).map(|key| format!("{key} 0 ")));
    rejected(&[(&format!("{{{entries} 7 0}}"), "duplicate key `7`")]);
}

#[test]
fn the_tags_of_clojure_check_their_values() {
    accepted(CLOJURE, &[r#"#inst "2024-02-29T23:59:60.5-01:00" #inst "2024Z" #uuid "1-2-3-4-5" #a.B [] #other 1"#]);
    rejected(&[("#inst \"2023-02-29\"", "a time"), ("#inst 1", "a time"), ("#uuid \"x\"", "hex"), ("#a.B 1", "a map")]);
}

#[test]
fn a_regex_must_suit_java() {
    accepted(
        CLOJURE,
        &[r#"#"(?i)[]a-z\w-]{2,}?(?<n>\p{L})\k<n>}" #"(?x) # (" #"\Q(\E" #"[\ud83d\ude00-\ud83d\ude4f]""#],
    );
    for regex in ["(a", "a)", "[a", "*a", "a**", "{a}", "a{2,1}", r"\y", "[z-a]", "(?P<n>a)", r"\u12"] {
        rejected(&[(&format!("#\"{regex}\""), "this regex is not valid")]);
    }
}

#[test]
fn a_file_is_held_to_the_readers_of_its_kind() {
    for (text, read_in) in [
        ("#?(:clj 1)", "cljc cljs bb lpy edn"),
        ("#?(:bb 1)", "clj cljc cljs bb lpy edn"),
        ("#!/usr/bin/env bb\n#?(:clj 1)", "clj cljc cljs bb lpy edn"),
        ("{:a #?(:clj 1)}", "cljc bb edn"),
        ("{:a #?(:org.babashka/nbb 1)}", "cljc cljs edn"),
        ("a::b", "cljc cljs bb lpy edn"),
        ("#\"{a}\"", "cljs lpy"),
        ("3J \"\\a\"", "lpy"),
    ] {
        let reads = |kind: &&str| read_on(text, Readers::of_file(format!("a.{kind}"))).is_ok();
        let kinds = Vec::from_iter(["clj", "cljc", "cljs", "bb", "lpy", "edn"].into_iter().filter(reads));
        assert_eq!(kinds.join(" "), read_in, "{text}");
    }
}

#[test]
fn what_only_clojure_refuses_is_told_apart() {
    let counts = |text| {
        let Verdict { faults, on_the_jvm } = verdict(text, Readers::Cljc);
        (faults.len(), on_the_jvm.len())
    };
    assert_eq!(counts("{:a #?(:cljs 1)}"), (0, 1));
    assert_eq!(counts("{:a #?(:bb 1 :cljs 2)}"), (0, 0));
    assert_eq!(counts("{:a}"), (1, 0));
}

#[test]
fn the_character_for_a_stray_byte_reads_anywhere() {
    accepted(CLOJURE, &["; caf\u{fffd}\n\"\u{fffd}\" a\u{fffd} :\u{fffd} \\\u{fffd} #\"\u{fffd}\""]);
}

#[test]
fn nesting_is_bounded() {
    rejected(&[(&"[".repeat(MAX_NESTING + 1), "nested more than")]);
}

#[test]
fn malformed_tokens_are_rejected() {
    for (tokens, expected) in [
        ("1abc 08 1/0 1.2.3 2r2 37r1 0x 1e 1.5N 1/2/3 -1a", "number"),
        (r"\ab \u12 \ud800 \o400 \o8 \", "character"),
        (r#""\u12" "\400" "\0a" "\a" "\8" "\d" "\é""#, "escape"),
        (": :::a :a: :a/ :a::b :/a :a/1", "keyword"),
        ("a: a/ /a a::b a:/b a/1b //", "symbol"),
        ("#<a> ##Foo # #1 #:{}", "reader syntax"),
    ] {
        for token in tokens.split(' ') {
            rejected(&[(token, expected)]);
        }
    }
}

#[test]
fn all_faults_come_as_they_are_met_and_a_mismatch_starts_no_cascade() {
    let columns: Vec<_> = faults("{1a} ) (a] {:b} ) 2b").iter().map(|fault| fault.column).collect();
    assert_eq!(columns, [2, 1, 6, 10, 19]);
}
