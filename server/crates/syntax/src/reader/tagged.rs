//! What the tags that are built into Clojure take.

use super::value::{Sort, Value};
use crate::literal::{self, is_digits};

/// What `tag` must be followed by, if `value` is not that.
pub(super) fn wanted(tag: &str, value: Value, text: &str) -> Option<&'static str> {
    let is_string = |is_valid: fn(&str) -> bool| {
        value.sort == Sort::String && literal::string(&text[value.start..value.end]).is_none_or(|it| is_valid(&it))
    };
    match tag {
        _ if value.sort.is_unknown() => None,
        "inst" if !is_string(is_instant) => Some("a time such as \"2024-01-31T23:59:00Z\""),
        "uuid" if !is_string(is_uuid) => Some("a string of five groups of hex digits"),
        _ if is_record(tag) && !matches!(value.sort, Sort::Map | Sort::Vector) => Some("a map or a vector"),
        _ => None,
    }
}

fn is_record(tag: &str) -> bool {
    literal::Name::parse(tag).name.contains('.')
}

/// Java takes groups of any length, as long as the whole is not too long.
fn is_uuid(text: &str) -> bool {
    let is_group = |group: &str| i64::from_str_radix(group, 16).is_ok();
    text.len() <= 36 && text.split('-').count() == 5 && text.split('-').all(is_group)
}

/// `2024-01-31T23:59:00.5+01:00`, of which the offset and any number of fields from the right may be left out.
fn is_instant(text: &str) -> bool {
    let Some((year, mut rest)) = text.split_at_checked(4).filter(|(year, _)| is_digits(year, 10)) else { return false };
    if let Some((time, offset)) = rest.split_at_checked(rest.len().saturating_sub("+01:00".len()))
        && let Some((hours, minutes)) = offset.strip_prefix(['+', '-']).and_then(|offset| offset.split_once(':'))
    {
        if !two_digits(hours).is_some_and(|hours| hours < 24) || !two_digits(minutes).is_some_and(|it| it < 60) {
            return false;
        }
        rest = time;
    } else {
        rest = rest.trim_suffix('Z');
    }
    let mut fields = [1, 1, 0, 0, 0];
    for (field, mark) in fields.iter_mut().zip(['-', '-', 'T', ':', ':']) {
        match rest.strip_prefix(mark).and_then(|digits| two_digits(digits.get(..2)?)) {
            Some(number) => (*field, rest) = (number, &rest[3..]),
            None if rest.is_empty() => break,
            None => return false,
        }
    }
    let [month, day, hour, minute, second] = fields;
    let is_leap = year.parse::<u32>().is_ok_and(|year| year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    let days = match month {
        2 => 28 + u8::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => return false,
    };
    (rest.is_empty() || rest.strip_prefix('.').is_some_and(|fraction| is_digits(fraction, 10)))
        && (1..=days).contains(&day)
        && hour < 24
        && minute < 60
        && second < 60 + u8::from(minute == 59)
}

fn two_digits(text: &str) -> Option<u8> {
    text.parse().ok().filter(|_| text.len() == 2 && is_digits(text, 10))
}
