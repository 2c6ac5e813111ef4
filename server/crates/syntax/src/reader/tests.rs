//! Text that reads, and text beside the words that reject it.

use super::{faults, read};

#[test]
fn forms_keep_their_prefixes_and_lose_their_discards() {
    let text = "\u{feff}; c\n^:a ^b x #_#_ 1 2 '#_y z #?(:clj 1) #inst \"2020\" #:a{:b 1} #_ ^:m q @(f)";
    let forms: Vec<_> = read(text).unwrap().into_iter().map(|span| &text[span]).collect();
    assert_eq!(forms, ["^:a ^b x", "'#_y z", "#?(:clj 1)", "#inst \"2020\"", "#:a{:b 1}", "@(f)"]);
}

#[test]
fn what_some_dialect_reads_is_accepted() {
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
fn what_every_dialect_rejects_is_named() {
    for (text, expected) in [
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
    ] {
        let fault = read(text).unwrap_err().to_string();
        assert!(fault.contains(expected), "{text}: {fault}");
    }
}

#[test]
fn malformed_tokens_are_rejected() {
    for (tokens, expected) in [
        ("1abc 08 1/0 1.2.3 2r2 37r1 0x 1e 1.5N 1/2/3 -1a", "number"),
        (r"\ab \u12 \ud800 \o400 \o8 \", "character"),
        (r#""\u12" "\400" "\8" "\d" "\é""#, "escape"),
        (": :::a :a: :a/ :a::b :/a :a/1", "keyword"),
        ("a: a/ /a a::b a:/b a/1b //", "symbol"),
        ("#<a> ##Foo # #1 #:{}", "reader syntax"),
    ] {
        for token in tokens.split(' ') {
            let fault = read(token).unwrap_err().to_string();
            assert!(fault.contains(expected), "{token}: {fault}");
        }
    }
}

#[test]
fn all_faults_come_in_order_and_a_mismatch_starts_no_cascade() {
    let columns: Vec<_> = faults("{1a} ) (a] {:b} ) 2b").iter().map(|fault| fault.column).collect();
    assert_eq!(columns, [1, 2, 6, 10, 19]);
}
