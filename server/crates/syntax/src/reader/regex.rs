//! Whether Java compiles a regex, which Clojure has it do while reading.
//!
//! It follows the common syntax. At anything rarer, such as `(?x)` or `&&`, it stops and lets the regex pass.

use crate::literal::is_digits;

/// What is surely wrong with `pattern`.
pub(super) fn fault(pattern: &str) -> Option<&'static str> {
    match (Pattern { rest: pattern }).sequence() {
        Err(Stop::Wrong(why)) => Some(why),
        Ok(()) | Err(Stop::Unsure) => None,
    }
}

enum Stop {
    Wrong(&'static str),
    Unsure,
}

fn ensure(holds: bool, why: &'static str) -> Result<(), Stop> {
    if holds { Ok(()) } else { Err(Stop::Wrong(why)) }
}

struct Pattern<'t> {
    rest: &'t str,
}

impl<'t> Pattern<'t> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    /// Passes the next character if it is one of `these`.
    fn skip(&mut self, these: &str) -> bool {
        self.rest.starts_with(|c| these.contains(c)) && self.next().is_some()
    }

    fn take_while(&mut self, keep: fn(char) -> bool) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn sequence(&mut self) -> Result<(), Stop> {
        let (mut groups, mut can_repeat) = (0_usize, false);
        while let Some(next) = self.next() {
            match next {
                '(' => groups += usize::from(self.opens_group()?),
                ')' => groups = groups.checked_sub(1).ok_or(Stop::Wrong("`)` has nothing to close"))?,
                '[' => self.class()?,
                '\\' => drop(self.escape(false)?),
                '*' | '+' | '?' => ensure(can_repeat, "`*`, `+` or `?` has nothing to repeat")?,
                '{' => self.count()?,
                _ => {}
            }
            if "*+?{".contains(next) {
                self.skip("?+");
            }
            can_repeat = !"(|*+?{".contains(next);
        }
        ensure(groups == 0, "`(` is never closed")
    }

    /// Reads what follows `(`. Flags alone, as in `(?i)`, open nothing.
    fn opens_group(&mut self) -> Result<bool, Stop> {
        if !self.skip("?") || self.skip(":=!>") {
            return Ok(true);
        }
        if self.skip("<") {
            let is_valid = self.skip("=!")
                || (self.take_while(|c| c.is_ascii_alphanumeric()).starts_with(char::is_alphabetic) && self.skip(">"));
            return ensure(is_valid, "a group's name is a letter, then letters and digits").map(|()| true);
        }
        if self.take_while(|c| "imsducxU-".contains(c)).contains('x') {
            return Err(Stop::Unsure);
        }
        let opens = self.skip(":");
        ensure(opens || self.skip(")"), "what follows `(?` is not known to Java").map(|()| opens)
    }

    fn count(&mut self) -> Result<(), Stop> {
        let least = self.take_while(|c| c.is_ascii_digit());
        let most = if self.skip(",") { self.take_while(|c| c.is_ascii_digit()) } else { "" };
        let is_count = least.parse::<i32>().is_ok_and(|least| most.parse().ok().is_none_or(|most| least <= most));
        ensure(is_count && self.skip("}"), "`{` starts no count such as `{2,5}`; a brace is written `\\{`")
    }

    /// Reads what follows `[`.
    fn class(&mut self) -> Result<(), Stop> {
        let (mut depth, mut is_first) = (1, true);
        self.skip("^");
        while depth > 0 {
            let next = self.next().ok_or(Stop::Wrong("`[` is never closed"))?;
            match next {
                '[' => {
                    depth += 1;
                    self.skip("^");
                }
                ']' if !is_first => depth -= 1,
                '&' if self.skip("&") => return Err(Stop::Unsure),
                _ => self.range(next)?,
            }
            is_first = next == '[';
        }
        Ok(())
    }

    fn range(&mut self, first: char) -> Result<(), Stop> {
        let member = |pattern: &mut Self, c| if c == '\\' { pattern.escape(true) } else { Ok(Some(c)) };
        let Some(low) = member(self, first)? else { return Ok(()) };
        if !self.rest.starts_with("-]") && !self.rest.starts_with("-[") && self.skip("-") {
            let last = self.next().ok_or(Stop::Wrong("`[` is never closed"))?;
            ensure(member(self, last)?.is_some_and(|high| low <= high), "a range in `[...]` does not rise")?;
        }
        Ok(())
    }

    /// Reads what follows a backslash, and gives the character if it stands for one.
    fn escape(&mut self, in_class: bool) -> Result<Option<char>, Stop> {
        let letter = self.next().ok_or(Stop::Unsure)?;
        Ok(match letter {
            'Q' | 'c' | 'N' | '0' => return Err(Stop::Unsure),
            'x' if self.rest.starts_with('{') => return Err(Stop::Unsure),
            'b' if self.rest.starts_with("{g}") => return Err(Stop::Unsure),
            'v' if in_class => return Err(Stop::Unsure),
            'x' | 'u' => {
                let split = self.rest.split_at_checked(if letter == 'x' { 2 } else { 4 });
                let hex = split.filter(|(hex, _)| is_digits(hex, 16));
                let (hex, rest) = hex.ok_or(Stop::Wrong("`\\x` takes two hex digits, and `\\u` four"))?;
                self.rest = rest;
                Some(u32::from_str_radix(hex, 16).ok().and_then(char::from_u32).ok_or(Stop::Unsure)?)
            }
            'p' | 'P' => {
                if self.next() == Some('{') {
                    ensure(!self.take_while(|c| c != '}').is_empty() && self.skip("}"), "`\\p{` takes a name and `}`")?;
                }
                None
            }
            'a' => Some('\u{7}'),
            'e' => Some('\u{1b}'),
            'f' => Some('\u{c}'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'd' | 'D' | 'h' | 'H' | 's' | 'S' | 'v' | 'V' | 'w' | 'W' => None,
            '1'..='9' | 'A' | 'b' | 'B' | 'G' | 'k' | 'R' | 'X' | 'z' | 'Z' if !in_class => None,
            _ if letter.is_ascii_alphanumeric() => return Err(Stop::Wrong("it has an escape that Java does not know")),
            _ => Some(letter),
        })
    }
}
