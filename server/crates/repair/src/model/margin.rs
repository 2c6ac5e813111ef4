//! Judges the layout of one form: where its lines start, and how many forms share each.

use super::axis::{Alignment, Oddity, Shape, Spot, Trend, Weight};
use super::clue::{Clue, Tally};

/// Where a token stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub line: u32,
    /// As mended: brackets inserted or deleted earlier on the line move it by `shift`.
    pub column: i32,
    pub shift: i8,
    pub starts_line: bool,
    pub gap: Gap,
    /// Whether the text has any indentation to go by.
    pub in_indented_text: bool,
}

/// What lies between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gap {
    None,
    Plain,
    Padding,
    Comma,
    BlankLine,
}

impl Gap {
    pub fn before(text: &str, offset: usize) -> Gap {
        let code = text[..offset].trim_end_matches([' ', '\t']);
        match code.strip_suffix("\r\n").or(code.strip_suffix(['\n', '\r'])) {
            Some(line) if line.trim_end_matches([' ', '\t']).ends_with(['\n', '\r']) => Gap::BlankLine,
            Some(_) => Gap::Plain,
            None if code.ends_with(',') => Gap::Comma,
            None => [Gap::None, Gap::Plain].get(offset - code.len()).copied().unwrap_or(Gap::Padding),
        }
    }
}

/// The layout of a form so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Margin {
    pub line: u32,
    opener: i32,
    /// The columns at which its forms start on their latest line, one bit each, counted from the opener.
    columns: u64,
    first_argument: Option<i16>,
    /// The column of its latest line.
    indent: Option<i16>,
    shift: i8,
    latest_line: u32,
    on_line: u8,
    /// Whether the form before last, and the last, started a line.
    broke: [bool; 2],
}

impl Margin {
    pub fn new(opener: Site) -> Margin {
        let Site { line, column, shift, .. } = opener;
        Margin {
            line,
            opener: column,
            columns: 0,
            first_argument: None,
            indent: None,
            shift,
            latest_line: line,
            on_line: 0,
            broke: [false; 2],
        }
    }

    pub fn spot(&self, site: Site) -> Spot {
        match site {
            Site { gap: Gap::BlankLine, .. } => Spot::AfterBlankLine,
            Site { starts_line: true, .. } => Spot::NewLine,
            Site { line, .. } if line != self.latest_line => Spot::AfterTallForm,
            Site { gap: Gap::Comma, .. } => Spot::AfterComma,
            Site { gap: Gap::Padding, .. } => Spot::AfterPadding,
            Site { line, .. } if line == self.line => Spot::OpeningLine,
            _ => Spot::LaterLine,
        }
    }

    fn depth(&self, column: i32) -> i16 {
        (column - self.opener).clamp(i16::MIN.into(), i16::MAX.into()) as i16
    }

    fn alignment(&self, site: Site, shift: i8) -> Alignment {
        match self.depth(site.column + i32::from(shift)) {
            ..=0 if !site.in_indented_text => Alignment::Flat,
            ..=0 if site.column == 0 => Alignment::Margin,
            ..0 => Alignment::Outdented,
            0 => Alignment::UnderOpener,
            1 => Alignment::OneIn,
            2 => Alignment::TwoIn,
            depth if Some(depth) == self.first_argument => Alignment::UnderFirstArgument,
            depth @ ..64 if self.columns >> depth == 1 => Alignment::UnderLastForm,
            depth @ ..64 if self.columns >> depth & 1 == 1 => Alignment::UnderOtherForm,
            3 | 4 => Alignment::Near,
            _ => Alignment::Far,
        }
    }

    fn trend(&self, site: Site) -> Trend {
        match self.indent.map(|indent| self.depth(site.column).cmp(&indent)) {
            None if self.on_line <= 1 => Trend::FirstAfterLoneHead,
            None => Trend::First,
            Some(std::cmp::Ordering::Equal) => Trend::Same,
            Some(std::cmp::Ordering::Greater) => Trend::Deeper,
            Some(std::cmp::Ordering::Less) => Trend::Shallower,
        }
    }

    /// Whether a form is laid out as the one two before it was.
    pub fn repeats(&self, site: Site) -> bool {
        self.broke[0] == site.starts_line && (!site.starts_line || self.trend(site) == Trend::Same)
    }

    /// Judges a line that starts inside the form.
    pub fn start_line(&mut self, shape: Shape, site: Site, tally: &mut Tally<'_>) {
        let trend = self.trend(site);
        let clues = |alignment| [Clue::Indents(shape, alignment), Clue::Continues(trend, alignment)];
        let price = |clues: [Clue; 2]| tally.price(clues[0]) + tally.price(clues[1]);
        let mut best = clues(self.alignment(site, 0));
        // A bracket lost afterwards leaves the lines below aligned with the mended text; one never typed does not.
        if self.shift != 0 {
            let (as_typed, oddity) =
                (clues(self.alignment(site, self.shift)), Clue::Odd(Oddity::AlignedAsTyped, Weight::Cost));
            if price(as_typed) + tally.price(oddity).max(0) < price(best) {
                best = as_typed;
                tally.add(oddity);
            }
        }
        best.into_iter().for_each(|clue| tally.add(clue));
        tally.add(Clue::Keeps(shape, trend));
        tally.add(match self.indent {
            None => Clue::FirstLineHolds(shape, self.on_line.into()),
            Some(_) => Clue::LaterLineHolds(shape, self.on_line.into()),
        });
        self.indent = Some(self.depth(site.column));
        (self.columns, self.on_line, self.latest_line) = (0, 0, site.line);
    }

    /// Records where one of its forms starts.
    pub fn place(&mut self, site: Site, is_first_argument: bool) {
        let depth = self.depth(site.column);
        if let 0..64 = depth {
            self.columns |= 1 << depth;
        }
        if is_first_argument && site.line == self.line {
            (self.first_argument, self.shift) = (Some(depth), site.shift);
        }
        self.on_line = self.on_line.saturating_add(1);
        self.broke = [self.broke[1], site.starts_line];
        self.latest_line = site.line;
    }

    /// Judges the end of the form, given the token after it.
    pub fn close(&self, shape: Shape, next: Option<Site>, tally: &mut Tally<'_>) {
        if self.indent.is_some() {
            tally.add(Clue::LaterLineHolds(shape, self.on_line.into()));
        }
        if let Some(next) = next.filter(|next| next.starts_line) {
            tally.add(Clue::Leaves(self.trend(next), self.alignment(next, 0)));
        }
    }
}
