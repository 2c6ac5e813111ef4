//! What the guard knows: the macros that it can see through, the pure functions, and what each of them calls.
//!
//! Before adding a function, read its source for anything that it calls or changes. The traps are real ones:
//! `isa?` calls a value out of its hierarchy, `sort` reorders an array, and `re-find` advances a matcher.

use Role::{Copied, Data, Function, Replacement, Transducer};
use std::collections::HashMap;
use std::sync::LazyLock;

/// What a function does with an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Never calls it.
    Data,
    /// Calls it, and treats the result as data.
    Function,
    /// Calls it, and calls the result.
    Transducer,
    /// Would change it if it were a Java array, so it is given a seq.
    Copied,
    /// Calls it unless it is text.
    Replacement,
    /// The function is one that only the policy vouches for.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub enum Takes {
    /// Only these arities are allowed.
    OneOf(&'static [&'static [Role]]),
    /// These, then any number of the last.
    Then(&'static [Role], Role),
}

impl Takes {
    pub fn roles(self, count: usize) -> Option<Vec<Role>> {
        match self {
            Self::OneOf(arities) => arities.iter().find(|roles| roles.len() == count).map(|roles| roles.to_vec()),
            Self::Then(first, rest) => Some(first.iter().copied().chain(std::iter::repeat(rest)).take(count).collect()),
        }
    }
}

/// How a macro or special form treats its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Macro {
    /// Each is an expression.
    Plain,
    Quote,
    Var,
    Fn,
    Let,
    /// Like `Let`, but the bindings hold in the first branch only.
    IfLet,
    For,
    Case,
    Thread(Side),
    SomeThread(Side),
    CondThread(Side),
    AsThread,
}

/// Where a threading macro puts its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    First,
    Last,
}

#[derive(Clone, Copy, Debug)]
pub enum Known {
    Macro(Macro),
    Function(Takes),
}

/// Names that the compiler takes as its own in head position, whatever a namespace or a local says.
pub const SPECIAL_FORMS: &str = "def do if quote var recur fn* let* loop* letfn* case* deftype* reify* new . set! \
    throw try catch finally monitor-enter monitor-exit clojure.core/import* &";

/// Blocked whatever the policy lists. From `load-string` on, they are other ways to the same ends.
pub const BLOCKED: &str = "def defn defmacro ns in-ns require use import eval load load-file System/exit \
    shutdown-agents load-string load-reader read read-string read+string requiring-resolve compile intern \
    macroexpand macroexpand-1 trampoline clojure.main/load-script clojure.walk/macroexpand-all";

/// They make a function out of others, and it is as safe to call as those are.
pub const COMBINATORS: &str = "comp juxt partial complement constantly fnil some-fn every-pred comparator";

/// They give a transducer when called with one argument.
pub const TRANSDUCERS: &str = "map mapcat map-indexed filter remove keep keep-indexed take take-while take-nth \
    drop drop-while partition-by partition-all interpose";

/// They give a transducer when called with none.
pub const BARE_TRANSDUCERS: &str = "distinct dedupe";

/// They can make an endless seq out of finite arguments.
pub const GENERATORS: &str = "range repeat cycle iterate repeatedly tree-seq take-nth partition partition-all \
    partitionv partitionv-all";

/// They tell one seq from an equal other, and walk neither.
pub const IDENTIFIERS: &str = "type class meta identical? instance? satisfies? realized? counted? sorted? reversible?";

pub fn among(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

const MACROS: &[(Macro, &str)] = &[
    (Macro::Plain, "do if recur and or when when-not if-not cond lazy-seq lazy-cat time with-out-str"),
    (Macro::Quote, "quote"),
    (Macro::Var, "var"),
    (Macro::Fn, "fn fn*"),
    (Macro::Let, "let loop when-let when-some when-first"),
    (Macro::IfLet, "if-let if-some"),
    (Macro::For, "for doseq"),
    (Macro::Case, "case"),
    (Macro::Thread(Side::First), "->"),
    (Macro::Thread(Side::Last), "->>"),
    (Macro::SomeThread(Side::First), "some->"),
    (Macro::SomeThread(Side::Last), "some->>"),
    (Macro::CondThread(Side::First), "cond->"),
    (Macro::CondThread(Side::Last), "cond->>"),
    (Macro::AsThread, "as->"),
];

const ONLY_DATA: Takes = Takes::Then(&[], Data);
const CALLS_FIRST: Takes = Takes::Then(&[Function], Data);

/// What each takes, the prefix of its namespace, and the names.
const FUNCTIONS: &[(Takes, &str, &str)] = &[
    (
        ONLY_DATA,
        "",
        "+ - * / +' -' *' inc dec inc' dec' quot rem mod min max abs numerator denominator rationalize \
         bit-and bit-or bit-xor bit-not bit-test bit-shift-left bit-shift-right unsigned-bit-shift-right \
         = == not= < > <= >= compare identical? hash not identity constantly distinct? \
         boolean byte short int long float double char num bigint bigdec biginteger \
         parse-long parse-double parse-boolean parse-uuid inst-ms \
         any? nil? some? true? false? boolean? zero? pos? neg? even? odd? number? integer? int? nat-int? pos-int? \
         neg-int? float? double? decimal? ratio? rational? NaN? infinite? string? char? keyword? symbol? ident? \
         simple-keyword? qualified-keyword? simple-symbol? qualified-symbol? simple-ident? qualified-ident? \
         uuid? uri? inst? bytes? fn? ifn? var? class? volatile? delay? future? future-done? realized? bound? \
         coll? list? vector? map? set? seq? record? map-entry? sequential? associative? sorted? counted? \
         reversible? indexed? seqable? empty? contains? instance? satisfies? reduced? \
         count bounded-count get get-in find select-keys keys vals key val nth first second last ffirst fnext \
         nfirst nnext rest next nthrest nthnext butlast peek pop seq rseq not-empty empty \
         list list* vector vec set hash-map array-map hash-set sorted-map sorted-set zipmap subvec \
         cons conj assoc assoc-in dissoc disj merge concat reverse flatten distinct dedupe frequencies replace \
         take take-last take-nth drop drop-last split-at partition partition-all partitionv partitionv-all \
         interleave interpose range repeat cycle doall dorun shuffle rand rand-int rand-nth reduced unreduced \
         str subs format name namespace keyword symbol re-pattern re-matches re-seq \
         pr-str prn-str print-str println-str pr prn print println \
         deref meta type class supers bases methods ex-data ex-message ex-cause Throwable->map agent-error \
         all-ns find-ns the-ns ns-name ns-publics ns-interns ns-aliases ns-refers ns-imports ns-map loaded-libs \
         var-get clojure-version",
    ),
    (
        CALLS_FIRST,
        "",
        "map mapv mapcat map-indexed filter filterv remove keep keep-indexed some every? not-any? not-every? \
         take-while drop-while split-with partition-by group-by reduce reduce-kv reductions run! iterate \
         max-key min-key merge-with sorted-map-by sorted-set-by apply partial fnil complement comparator",
    ),
    (Takes::Then(&[], Function), "", "comp juxt some-fn every-pred"),
    (Takes::Then(&[Data, Data, Function], Data), "", "update update-in"),
    (Takes::OneOf(&[&[Data, Function]]), "", "update-vals update-keys"),
    (Takes::OneOf(&[&[Function, Function, Data]]), "", "tree-seq"),
    (Takes::OneOf(&[&[Function], &[Data, Function]]), "", "repeatedly"),
    (Takes::OneOf(&[&[Copied], &[Function, Copied]]), "", "sort"),
    (Takes::OneOf(&[&[Function, Copied], &[Function, Function, Copied]]), "", "sort-by"),
    (Takes::OneOf(&[&[Data, Function, Data], &[Data, Function, Data, Function, Data]]), "", "subseq rsubseq"),
    (Takes::OneOf(&[&[], &[Data], &[Data, Data], &[Data, Transducer, Data]]), "", "into"),
    (Takes::OneOf(&[&[Data], &[Transducer, Data]]), "", "sequence"),
    (Takes::OneOf(&[&[Transducer, Function, Data], &[Transducer, Function, Data, Data]]), "", "transduce"),
    (Takes::OneOf(&[&[Data, Data]]), "", "re-find isa?"),
    (Takes::OneOf(&[&[Data]]), "", "parents ancestors descendants"),
    (
        ONLY_DATA,
        "clojure.string/",
        "blank? capitalize ends-with? includes? index-of join last-index-of lower-case reverse split split-lines \
         starts-with? trim trim-newline triml trimr upper-case",
    ),
    (Takes::OneOf(&[&[Data, Data, Replacement]]), "clojure.string/", "replace replace-first"),
    (
        ONLY_DATA,
        "clojure.set/",
        "difference index intersection join map-invert project rename rename-keys subset? superset? union",
    ),
    (CALLS_FIRST, "clojure.set/", "select"),
    (ONLY_DATA, "clojure.walk/", "keywordize-keys stringify-keys"),
    (CALLS_FIRST, "clojure.walk/", "postwalk prewalk"),
    (ONLY_DATA, "clojure.data/", "diff"),
    (ONLY_DATA, "clojure.math/", "ceil floor round pow sqrt exp log log10 floor-div floor-mod"),
    (ONLY_DATA, "clojure.pprint/", "print-table"),
    (Takes::OneOf(&[&[Data]]), "clojure.pprint/", "pprint"),
];

/// By full name, without the `clojure.core/` of those that have it.
pub static KNOWN: LazyLock<HashMap<String, Known>> = LazyLock::new(|| {
    let macros = MACROS.iter().map(|(kind, names)| (Known::Macro(*kind), "", *names));
    let functions = FUNCTIONS.iter().map(|(takes, prefix, names)| (Known::Function(*takes), *prefix, *names));
    let entries = macros.chain(functions).flat_map(|(known, prefix, names)| {
        names.split_ascii_whitespace().map(move |name| (format!("{prefix}{name}"), known))
    });
    entries.collect()
});
