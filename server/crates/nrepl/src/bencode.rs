//! Bencode, with a decoder that resumes at any byte and whose memory no input can blow up.

/// The most that is kept of one string. The rest is read and dropped.
pub const STRING_LIMIT: usize = 4 * 1024 * 1024;
/// The most that one message may take in memory.
pub const MESSAGE_LIMIT: usize = 16 * 1024 * 1024;
pub const DEPTH_LIMIT: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(i64),
    Text(String),
    List(Vec<Value>),
    Dictionary(Vec<(String, Value)>),
}

impl Value {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn entries(&self) -> &[(String, Value)] {
        if let Self::Dictionary(entries) = self { entries } else { &[] }
    }

    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        fn append(parts: [&str; 3], out: &mut Vec<u8>) {
            parts.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        }
        let text = |text: &str, out: &mut Vec<u8>| append([itoa::Buffer::new().format(text.len()), ":", text], out);
        match self {
            Self::Integer(number) => append(["i", itoa::Buffer::new().format(*number), "e"], out),
            Self::Text(string) => text(string, out),
            Self::List(items) => {
                out.push(b'l');
                items.iter().for_each(|item| item.encode(out));
                out.push(b'e');
            }
            Self::Dictionary(entries) => {
                out.push(b'd');
                for (key, value) in entries {
                    text(key, out);
                    value.encode(out);
                }
                out.push(b'e');
            }
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Integer(number.try_into().unwrap_or(i64::MAX))
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("unexpected byte {:?}", char::from(*.0))]
    Byte(u8),
    #[error("a number is malformed or too large")]
    Number,
    #[error("a dictionary's keys and values do not pair up")]
    Dictionary,
    #[error("nesting deeper than {DEPTH_LIMIT}")]
    Depth,
    #[error("a message over {} MB", MESSAGE_LIMIT >> 20)]
    Size,
}

#[derive(Default)]
enum Atom {
    #[default]
    None,
    Integer(String),
    Length(usize),
    Text {
        kept: Vec<u8>,
        missing: usize,
    },
}

/// Decodes a stream of dictionaries.
#[derive(Default)]
pub struct Decoder {
    /// The collections begun and not ended: their opening byte, and what they hold so far.
    open: Vec<(u8, Vec<Value>)>,
    atom: Atom,
    size: usize,
}

impl Decoder {
    /// Consumes `input` up to the end of the next message, or all of it. After an error the stream is lost.
    pub fn next(&mut self, input: &mut &[u8]) -> Result<Option<Value>, Error> {
        while !input.is_empty() {
            let Some(value) = self.step(input)? else { continue };
            self.size += size_of::<Value>() + value.text().map_or(0, str::len);
            match self.open.last_mut() {
                Some(_) if self.size > MESSAGE_LIMIT => return Err(Error::Size),
                Some((_, items)) => items.push(value),
                None => {
                    self.size = 0;
                    return Ok(Some(value));
                }
            }
        }
        Ok(None)
    }

    /// Consumes at least one byte, and gives the value that it completed.
    fn step(&mut self, input: &mut &[u8]) -> Result<Option<Value>, Error> {
        if let Atom::Text { kept, missing } = &mut self.atom {
            let (part, rest) = input.split_at(input.len().min(*missing));
            kept.extend_from_slice(&part[..part.len().min(STRING_LIMIT - kept.len())]);
            (*input, *missing) = (rest, *missing - part.len());
            let text = (*missing == 0).then(|| Value::Text(String::from_utf8_lossy(kept).into_owned()));
            return Ok(text.inspect(|_| self.atom = Atom::None));
        }
        let byte = input[0];
        *input = &input[1..];
        self.atom = match (std::mem::take(&mut self.atom), byte) {
            (Atom::None, _) if self.open.is_empty() && byte != b'd' => return Err(Error::Byte(byte)),
            (Atom::None, b'l' | b'd') if self.open.len() == DEPTH_LIMIT => return Err(Error::Depth),
            (Atom::None, b'l' | b'd') => {
                self.open.push((byte, Vec::new()));
                Atom::None
            }
            (Atom::None, b'e') => return self.open.pop().map(close).transpose(),
            (Atom::None, b'i') => Atom::Integer(String::new()),
            (Atom::None, b'0'..=b'9') => Atom::Length(usize::from(byte - b'0')),
            (Atom::Integer(digits), b'e') => return Ok(Some(Value::Integer(digits.parse().or(Err(Error::Number))?))),
            (Atom::Integer(digits), b'0'..=b'9' | b'-') if digits.len() < 20 => {
                Atom::Integer(format!("{digits}{}", char::from(byte)))
            }
            (Atom::Length(length), b'0'..=b'9') => {
                let longer = length.checked_mul(10).and_then(|tens| tens.checked_add(usize::from(byte - b'0')));
                Atom::Length(longer.filter(|length| *length <= i32::MAX as usize).ok_or(Error::Number)?)
            }
            (Atom::Length(0), b':') => return Ok(Some("".into())),
            (Atom::Length(missing), b':') => Atom::Text { kept: Vec::new(), missing },
            _ => return Err(Error::Byte(byte)),
        };
        Ok(None)
    }
}

fn close((opener, items): (u8, Vec<Value>)) -> Result<Value, Error> {
    if opener == b'l' {
        return Ok(Value::List(items));
    }
    let (mut entries, mut items) = (Vec::with_capacity(items.len() / 2), items.into_iter());
    while let Some(key) = items.next() {
        let (Value::Text(key), Some(value)) = (key, items.next()) else { return Err(Error::Dictionary) };
        entries.push((key, value));
    }
    Ok(Value::Dictionary(entries))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn decode<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<Value>, Error> {
        let (mut decoder, mut messages) = (Decoder::default(), Vec::new());
        for mut chunk in chunks {
            while let Some(message) = decoder.next(&mut chunk)? {
                messages.push(message);
            }
        }
        Ok(messages)
    }

    fn message() -> impl Strategy<Value = Value> {
        let atom = prop_oneof![any::<i64>().prop_map(Value::Integer), ".{0,12}".prop_map(Value::Text)];
        let value = atom.prop_recursive(4, 30, 4, |inner| {
            prop_oneof![
                vec(inner.clone(), 0..4).prop_map(Value::List),
                vec((".{0,4}", inner), 0..4).prop_map(Value::Dictionary)
            ]
        });
        vec((".{0,4}", value), 0..4).prop_map(Value::Dictionary)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn messages_survive_any_chunking(messages in vec(message(), 1..4), chunk in 1..40usize) {
            let mut bytes = Vec::new();
            messages.iter().for_each(|message| message.encode(&mut bytes));
            prop_assert_eq!(decode(bytes.chunks(chunk)), Ok(messages));
        }

        #[test]
        fn damage_gives_the_same_outcome_in_any_chunking(
            message in message(),
            damage in vec((any::<usize>(), prop_oneof![any::<u8>(), prop::sample::select(&b"ilde:-09"[..])]), 1..4),
        ) {
            let mut bytes = Vec::new();
            message.encode(&mut bytes);
            for (place, byte) in damage {
                bytes.insert(place % bytes.len(), byte);
            }
            prop_assert_eq!(decode(bytes.chunks(1)), decode([&bytes[..]]));
        }
    }

    #[test]
    fn hostile_input_is_refused_at_once() {
        let deep = format!("d1:a{}", "l".repeat(100));
        let wide = format!("d1:al{}", "le".repeat(1_000_000));
        for (input, error) in [
            ("HTTP/1.1 400", Error::Byte(b'H')),
            ("220 mail ready", Error::Byte(b'2')),
            ("d1:a99999999999999999999:", Error::Number),
            ("d1:ai--1ee", Error::Number),
            ("d1:ae", Error::Dictionary),
            (&deep, Error::Depth),
            (&wide, Error::Size),
        ] {
            assert_eq!(decode([input.as_bytes()]), Err(error));
        }
    }

    #[test]
    fn a_huge_string_is_cut_and_the_stream_goes_on() {
        let input = format!("d1:a{}:{}ed1:bi1ee", STRING_LIMIT + 9, "x".repeat(STRING_LIMIT + 9));
        let messages = decode(input.as_bytes().chunks(8192)).unwrap();
        assert_eq!(messages[0].get("a").unwrap().text().unwrap().len(), STRING_LIMIT);
        assert_eq!(messages[1].get("b"), Some(&Value::Integer(1)));
    }
}
