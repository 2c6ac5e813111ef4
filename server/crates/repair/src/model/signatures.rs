//! signatures.txt as a state machine that a form steps through, one argument at a time.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::axis::{Class, Shape, Slot, Stop};

/// A point in a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Point(u16);

/// Where arguments past the end of any pattern lead.
const OVERFULL: Point = Point(0);

#[derive(Clone, Copy)]
pub(super) struct Expectation {
    pub stop: Stop,
    pub slot: Slot,
    pub next: Point,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Signature {
    pub shape: Shape,
    /// The class of a call.
    pub gives: Class,
    pub start: Point,
}

macro_rules! patterns {
    ($($name:ident = $pattern:literal,)*) => {
        /// The patterns of forms that no name stands for. They use further letters, which `parse_slot` lists.
        #[derive(Clone, Copy)]
        pub(super) enum Pattern { $($name,)* }

        const PATTERNS: &[&str] = &[$($pattern,)*];
    };
}

patterns! {
    Unknown = "?(U?)",
    TopLevel = ".(T.)",
    List = ";H",
    Call = ".(a.)",
    Lookup = ";c.x;",
    Elements = ",(e.)",
    Path = ";k,(z.)",
    Map = ".(qu.)",
    Data = ",(d.)",
    Bindings = ";(pv.)",
    Parameters = ",(r.)",
    Rest = "&.(&;)",
    TypedParameter = "x.(r.)",
    TypedFunctionTail = "xF",
    Functions = "(M.)",
    Method = "sF",
    FunctionTail = "F",
    Arity = "P;(b.)",
    Arities = ",(A.)",
    Body = ";(b.)",
    Conditional = "(Ko.)",
    Libraries = "(R.)",
    Library = "s,(Od.)",
}

pub(crate) struct Signatures {
    points: Vec<Expectation>,
    patterns: Vec<Point>,
    names: FxHashMap<&'static str, Signature>,
}

pub(crate) static SIGNATURES: LazyLock<Signatures> = LazyLock::new(Signatures::load);

impl Signatures {
    fn load() -> Signatures {
        let overfull = Expectation { stop: Stop::Overfull, slot: Slot::Surplus, next: OVERFULL };
        let mut all = Signatures { points: vec![overfull], patterns: Vec::new(), names: FxHashMap::default() };
        all.patterns = PATTERNS.iter().map(|pattern| all.compile(pattern)).collect();
        for line in include_str!("signatures.txt").lines().filter(|line| !line.starts_with('#')) {
            let mut words = line.split_ascii_whitespace();
            if let (Some(shape), Some(gives), Some(pattern)) = (words.next(), words.next(), words.next()) {
                let signature =
                    Signature { shape: parse_shape(shape), gives: parse_class(gives), start: all.compile(pattern) };
                all.names.extend(words.map(|name| (name, signature)));
            }
        }
        all
    }

    fn compile(&mut self, pattern: &str) -> Point {
        let start = Point(self.points.len() as u16);
        let end = Expectation { stop: Stop::Early, slot: Slot::Surplus, next: OVERFULL };
        let (mut current, mut group) = (end, 0);
        for letter in pattern.chars() {
            match letter {
                '.' => current.stop = Stop::Usual,
                ',' => current.stop = Stop::Occasional,
                ';' => current.stop = Stop::Rare,
                '?' => current.stop = Stop::Unknown,
                '(' => group = self.points.len(),
                ')' => current = Expectation { stop: current.stop, ..self.points[group] },
                _ => {
                    let next = Point(self.points.len() as u16 + 1);
                    self.points.push(Expectation { slot: parse_slot(letter), next, ..current });
                    current = end;
                }
            }
        }
        self.points.push(current);
        start
    }

    pub(super) fn at(&self, point: Point) -> Expectation {
        self.points[usize::from(point.0)]
    }

    pub(super) fn start(&self, pattern: Pattern) -> Point {
        self.patterns[pattern as usize]
    }

    /// Looks a symbol up under the aliases that are customary.
    pub fn find(&self, symbol: &str) -> Option<Signature> {
        let find = |name: &str| self.names.get(name).copied();
        find(symbol).or_else(|| match symbol.split_once('/').unwrap_or(("", symbol)) {
            (_, name) if name.starts_with("defn") => find("defn"),
            ("", _) => None,
            ("clojure.core" | "cljs.core" | "core" | "clojure.test" | "t", name) => find(name),
            ("clojure.string" | "string", name) => find(&format!("str/{name}")),
            ("clojure.java.io", name) => find(&format!("io/{name}")),
            ("clojure.set", name) => find(&format!("set/{name}")),
            (_, name @ ("fn" | "defrecord" | "defmethod" | "defprotocol" | "deftest" | "testing" | "is")) => find(name),
            (_, name @ ("go" | "go-loop" | "<!" | "<!!" | ">!" | ">!!")) => find(name),
            _ => None,
        })
    }
}

fn parse_shape(word: &str) -> Shape {
    match word {
        "core" => Shape::CoreCall,
        "block" => Shape::Block,
        "conditional" => Shape::Conditional,
        "definition" => Shape::Definition,
        "pairs" => Shape::Pairs,
        "thread" => Shape::Thread,
        "wrapper" => Shape::Wrapper,
        "data" => Shape::Data,
        _ => unreachable!("signatures.txt has no shape `{word}`"),
    }
}

fn parse_class(word: &str) -> Class {
    match word {
        "call" => Class::Call,
        "test" => Class::TestCall,
        "number" => Class::NumberCall,
        "seq" => Class::SeqCall,
        "lambda" => Class::Lambda,
        "block" => Class::Block,
        "definition" => Class::Definition,
        "handler" => Class::Handler,
        _ => unreachable!("no form of signatures.txt gives `{word}`"),
    }
}

fn parse_slot(letter: char) -> Slot {
    match letter {
        'x' => Slot::Value,
        'f' => Slot::Function,
        'c' => Slot::Collection,
        'k' => Slot::Key,
        'V' => Slot::Path,
        'n' => Slot::Number,
        'w' => Slot::Text,
        'y' => Slot::Type,
        't' => Slot::Test,
        'i' => Slot::Branch,
        'l' => Slot::Clause,
        'K' => Slot::Constant,
        'o' => Slot::Outcome,
        'b' => Slot::Body,
        'g' => Slot::Guarded,
        's' => Slot::Name,
        'd' => Slot::Data,
        'M' => Slot::Method,
        'L' => Slot::Functions,
        'B' => Slot::Bindings,
        'P' => Slot::Parameters,
        'F' => Slot::FunctionTail,
        '>' => Slot::ThreadFirst,
        '<' => Slot::ThreadLast,
        'N' => Slot::Directive,
        'R' => Slot::Library,
        'O' => Slot::Option,
        'z' => Slot::Step,
        '&' => Slot::Rest,
        'T' => Slot::TopLevel,
        'H' => Slot::Head,
        'a' => Slot::Argument,
        'e' => Slot::Element,
        'q' => Slot::MapKey,
        'u' => Slot::MapValue,
        'p' => Slot::Target,
        'v' => Slot::Bound,
        'r' => Slot::Parameter,
        'A' => Slot::Arity,
        'U' => Slot::Unknown,
        _ => unreachable!("patterns have no letter `{letter}`"),
    }
}
