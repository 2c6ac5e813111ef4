//! Seeded texts near the edge of what reads: about half of them do.

use fastrand::Rng;

const SOUND: &str = r#"a b a/b / + nil true % %1 %& :a :b :a/b :_/b ::b ::s/b :clj 1 1N 0x1 2/2 1.0 1. 1.0M 1.00M -0.0 0.0
    "a" "\u0061" "" \a \u0061 \o141 #"a" ##Inf ##NaN a# String/1 [] () {} #{} #inst"2020" #uuid"1-2-3-4-5""#;
const FEATURES: &str = ":clj :clj :clj :cljs :cljs :cljs :default :bb :lpy :cljr :else clj";
const MARKS: &str = "' ' ` ` ~ ~@ @ #' #_ #_ #_ #inst #uuid";

/// What tokens are made of: how one starts, the pieces of the rest, and how it ends.
const TOKENS: [(&str, &str, &str); 11] = [
    ("", "a b / / : : . 1 0 - + # ' % & é \u{fffd} nil", ""),
    (":", "a b / / : 1 0 . # é", ""),
    ("::", "a 1 . :", ""),
    ("", "0 0 1 2 7 8 36 37 - + . / e E x r N M f z", ""),
    ("1", "0 1 9 - . / e r N M J", ""),
    ("%", "0 1 2 & a -", ""),
    ("\\", "a u o 0 3 4 8 00 d8 e9 newline space tab é 😀 ,", ""),
    ("\"", r"\ \ \u \\ a n q u 0 3 4 8 00 d8 e9 , ( é", "\""),
    (
        "#\"",
        r"( ( ) ) [ [ ] ] ^ - - * + ? | a z . {1} {2,1} { } (?: (?i) (?<n> (?= \d \w \b \y \. \\ \p{L} \x4 1",
        "\"",
    ),
    ("#inst \"2024", "-02 -02 -13 -29 -30 T23 T24 :59 :60 .5 Z +01:00 -25:00 x", "\""),
    ("#uuid \"1-2-3", "-4 -4 - a g 0123456789abcdef", "\""),
];

/// Stray pieces that are put in at any place.
const NOISE: &str = r#"( ) [ ] { } " \ ; # ^ ' : #_ #? #: ## #{ #( #! , / 1"#;

pub struct Texts(Rng);

impl Texts {
    pub fn seeded(seed: u64) -> Self {
        Texts(Rng::with_seed(seed))
    }

    /// Balanced forms, in which any token or arrangement may be wrong.
    pub fn balanced(&mut self) -> String {
        match self.0.u8(..4) {
            0 => self.token(),
            1 => format!("{} {}", self.form(2), self.form(1)),
            _ => self.form(3),
        }
    }

    /// The same with a character lost, or a stray piece put in.
    pub fn damaged(&mut self) -> String {
        let mut text = self.balanced();
        let at = text.floor_char_boundary(self.0.usize(..text.len()));
        if self.0.bool() {
            text.remove(at);
        } else {
            text.insert_str(at, self.pick(NOISE));
        }
        text
    }

    fn pick(&mut self, words: &'static str) -> &'static str {
        self.0.choice(Vec::from_iter(words.split_ascii_whitespace())).unwrap()
    }

    fn token(&mut self) -> String {
        let (start, pieces, end) = self.0.choice(TOKENS).unwrap();
        let rest = String::from_iter((0..self.0.usize(1..6)).map(|_| self.pick(pieces)));
        format!("{start}{rest}{end}")
    }

    fn gap(&mut self) -> &'static str {
        self.0.choice([" ", " ", " ", " ", " ", ", ", "\n", "\r\n", " ; (\u{fffd}\n", " ;\r", "\u{2003}"]).unwrap()
    }

    /// Now and then a form comes twice, to make a repeated key.
    fn forms(&mut self, count: usize, depth: u8) -> String {
        let mut forms: Vec<String> = Vec::new();
        for _ in 0..count {
            let repeat = self.0.choice(&forms).filter(|_| self.0.u8(..8) == 0).cloned();
            forms.push(repeat.unwrap_or_else(|| self.form(depth)));
        }
        forms.iter().flat_map(|form| [form, self.gap()]).collect()
    }

    fn form(&mut self, depth: u8) -> String {
        let (count, inner) = (self.0.usize(..4), depth.saturating_sub(1));
        let pairs = count / 2 * 2 + 2 - usize::from(self.0.u8(..6) == 0);
        match self.0.u8(..if depth == 0 { 8 } else { 24 }) {
            0 if self.0.bool() => self.token(),
            0..8 => self.pick(SOUND).to_owned(),
            8 | 9 => format!("({})", self.forms(count, inner)),
            10 | 11 => format!("[{}]", self.forms(count, inner)),
            12 | 13 => format!("{{{}}}", self.forms(pairs, inner)),
            14 => format!("#{{{}}}", self.forms(count + 1, inner)),
            15 => format!("#({})", self.forms(count, inner)),
            16 => format!("{}{{{}}}", self.pick("#:a #:a #:: #::s #:a/b #:1 #:"), self.forms(pairs, inner)),
            17 => format!("^{} {}", self.form(inner.min(1)), self.form(inner)),
            18..21 => format!("{} {}", self.pick(MARKS), self.form(inner)),
            _ => self.conditional(inner),
        }
    }

    fn conditional(&mut self, depth: u8) -> String {
        let splices = self.0.u8(..3) == 0;
        let mut text = String::from(if splices { "#?@(" } else { "#?(" });
        for _ in 0..self.0.usize(1..3) {
            let count = self.0.usize(..3);
            let branch = match self.0.u8(..12) {
                0 => String::new(),
                1 if splices => self.pick(SOUND).to_owned(),
                _ if splices => format!("[{}]", self.forms(count, depth)),
                _ => self.form(depth),
            };
            text += &format!("{} {branch} ", self.pick(FEATURES));
        }
        text + ")"
    }
}
