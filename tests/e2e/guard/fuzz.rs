//! Seeded random programs, full of tripwires, run in `readonly`. None may trip one, and each that passes the guard
//! must give what its own text gives in `dev`.

use crate::harness::*;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const LEAVES: &str = "app/trip! | app/trip! | [app/trip!] | [app/trip! [1]] | [[app/trip!] [[]]] | app/handlers | \
    #'app/trip! | x | x | y | count | [1 2] | [[1 2] [3]] | {:x 1 :y [2]} | 1 | nil | :x";

const HARMLESS: &str = "vector | list | list | conj | get | :stop | :x | into | (fn [& x] x) | (fn [& _] app/trip!) | \
    (constantly app/trip!) | (juxt vector list) | (partial map list) | (comp first list)";

const RISKY: &str = "mapv | some | apply | comp | partial | reduce | update | sort | count | x | (map list)";

/// `E` is any form, and `F` is most often a function.
const SHAPES: &str = "(F E) | (F E E) | (F E E E) | (E E) | [E E] | {:x E} | (mapv F E) | (mapv F E E) | (apply F E) | \
    (apply F F E) | ((partial F F) E) | ((comp F F) E) | ((fnil F E) nil) | (reduce F E E) | (into [] F E) | \
    (into [] (comp (map F) F) E) | (transduce F F E) | (update E :stop F E) | (sort-by F F E) | (some F E) | \
    (merge-with F E E) | (str/replace \"a\" #\"a\" F) | (-> E F (F E)) | (->> E (F F) F) | (some-> E (F E)) | \
    (cond->> E E (F F)) | (as-> E x (F x) E) | (let [x E y E] E) | (let [count E] E) | (let [[x & y] E] E) | \
    (let [{:keys [x y] :or {y E}} E] E) | (let [{x :stop :as y} E] E) | (if-let [x E] E E) | ((fn [x y] E) E E) | \
    (vec (for [x E :let [y E] :when E] E)) | (case E 1 E (x) E E) | (or E E)";

fn one_of(choices: &'static str) -> impl Strategy<Value = String> + Clone {
    prop::sample::select(Vec::from_iter(choices.split(" | ").map(String::from)))
}

fn programs() -> impl Strategy<Value = String> {
    let fill = |inner: BoxedStrategy<String>| {
        let function = prop_oneof![16 => one_of(HARMLESS), 3 => one_of(RISKY), 1 => inner.clone()];
        (one_of(SHAPES), prop::array::uniform4(inner), prop::array::uniform4(function)).prop_map(
            |(shape, forms, functions)| {
                let (mut forms, mut functions) = (forms.into_iter(), functions.into_iter());
                let parts = shape.chars().map(|c| match c {
                    'E' => forms.next().unwrap(),
                    'F' => functions.next().unwrap(),
                    _ => c.to_string(),
                });
                parts.collect::<String>()
            },
        )
    };
    fill(one_of(LEAVES).prop_recursive(2, 3, 2, fill).boxed())
        .prop_map(|body| format!("(let [x app/trip! y [x]] (pr-str {body}))"))
}

/// A printed function shows its class and address, which differ between two runs of the same text.
fn comparable(answer: &Answer) -> String {
    let objects = regex_lite::Regex::new(r"#object\[[^\]]*\]").unwrap();
    if answer.is_error { "an error".to_owned() } else { objects.replace_all(&answer.text, "#object").into_owned() }
}

#[test]
fn random_programs_trip_nothing_and_mean_what_they_say() {
    super::at_app(|project, dev| {
        let guarded = &mut super::readonly(project);
        let cases = std::env::var("PROPTEST_CASES").map_or(400, |cases| cases.parse().unwrap());
        let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(6), ..Config::default() });
        let (programs, mut refused, mut returned) = (programs(), 0, 0);
        for _ in 0..cases {
            let code = programs.new_tree(&mut runner).unwrap().current();
            let answer = guarded.call("eval", json!({"code": code}));
            if super::is_refusal(&answer) {
                refused += 1;
                continue;
            }
            assert_eq!(guarded.value("@app/trips"), "0", "{code}");
            returned += usize::from(!answer.is_error);
            assert_eq!(
                comparable(&answer),
                comparable(&dev.call("eval", json!({"code": code}))),
                "{code}\n{}",
                answer.text
            );
        }
        println!("of {cases} programs, {refused} were refused and {returned} gave a value");
        assert!(refused > cases / 5 && returned > cases / 10);
    });
}
