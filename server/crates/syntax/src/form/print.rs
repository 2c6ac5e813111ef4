//! A form's text without its layout.

use super::{Form, Kind};

impl Form<'_> {
    /// The form with single spaces, and without commas, comments, discards or metadata.
    pub fn compact(self) -> String {
        let mut text = String::with_capacity(self.bare_span().len());
        self.write_compact(&mut text);
        text
    }

    fn write_compact(self, text: &mut String) {
        let tag = self.tag().map_or("", Form::bare_text);
        let (open, close): (&[&str], _) = match self.kind() {
            Kind::List => (&["("], ")"),
            Kind::Vector => (&["["], "]"),
            Kind::Map => (&["{"], "}"),
            Kind::Set => (&["#{"], "}"),
            Kind::Fn => (&["#("], ")"),
            Kind::NamespacedMap => (&["#", tag, "{"], "}"),
            Kind::Conditional => (&["#?("], ")"),
            Kind::SplicingConditional => (&["#?@("], ")"),
            Kind::Tagged => (&["#", tag, " "], ""),
            Kind::Quote => (&["'"], ""),
            Kind::SyntaxQuote => (&["`"], ""),
            Kind::Unquote => (&["~"], ""),
            Kind::UnquoteSplicing => (&["~@"], ""),
            Kind::Deref => (&["@"], ""),
            Kind::Var => (&["#'"], ""),
            Kind::ReadEval => (&["#="], ""),
            Kind::Root => (&[], ""),
            _ => return text.push_str(self.bare_text()),
        };
        text.extend(open.iter().copied());
        for (n, child) in self.children().enumerate() {
            if n > 0 {
                text.push(' ');
            }
            child.write_compact(text);
        }
        text.push_str(close);
    }
}
