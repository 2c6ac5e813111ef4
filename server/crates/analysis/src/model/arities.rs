//! The numbers of arguments that something takes.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arities {
    /// A bit for each exact count.
    fixed: u32,
    /// Any count from this one on.
    least: Option<u8>,
}

impl Arities {
    pub const NONE: Self = Self { fixed: 0, least: None };
    /// Also what is taken for something whose counts are unknown.
    pub const ANY: Self = Self::at_least(0);

    pub const fn exactly(count: usize) -> Self {
        if count < 32 { Self { fixed: 1 << count, least: None } } else { Self::at_least(32) }
    }

    pub const fn at_least(count: usize) -> Self {
        Self { fixed: 0, least: Some(if count < 32 { count as u8 } else { 32 }) }
    }

    pub fn or(self, other: Self) -> Self {
        Self { fixed: self.fixed | other.fixed, least: self.least.into_iter().chain(other.least).min() }
    }

    pub fn takes(self, count: usize) -> bool {
        (count < 32 && self.fixed & 1 << count != 0) || self.least.is_some_and(|least| count >= least.into())
    }

    /// With a first argument more, such as the object that a method is called on.
    pub fn with_target(self) -> Self {
        Self { fixed: self.fixed << 1, least: self.least.map(|least| least + 1) }
    }

    /// Reads `1,2,3+`.
    pub(super) fn parse(text: &str) -> Self {
        let one = |part: &str| match part.strip_suffix('+') {
            Some(least) => least.parse().map_or(Self::ANY, Self::at_least),
            None => part.parse().map_or(Self::ANY, Self::exactly),
        };
        text.split(',').map(one).fold(Self::NONE, Self::or)
    }
}

/// `1`, `1 or 2`, `0, 1 or 3`, `2 or more`.
impl fmt::Display for Arities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let endless = self.least.map(|least| (0..=least.into()).rev().take_while(|&count| self.takes(count)).last());
        let endless = endless.flatten();
        let exact = (0..endless.unwrap_or(32)).filter(|&count| self.takes(count)).chain(endless);
        let mut words = Vec::from_iter(exact.map(|count| count.to_string()));
        words.extend(endless.map(|_| "more".into()));
        match words.split_last() {
            Some((last, others @ [_, ..])) => write!(f, "{} or {last}", others.join(", ")),
            _ => f.write_str(&words.concat()),
        }
    }
}
