//! Refuses SQL that is not one query, before it reaches a driver.
//!
//! A read-only transaction stops writes to tables. It does not stop a `COMMIT` that ends it, `COPY` to a file, or
//! SQLite's `PRAGMA` and `ATTACH`. Those are stopped here. Where databases disagree on the end of a quote, the text is
//! refused, and comments are not sent at all.

use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;

const QUERIES: &str = "select with values table";
const EXPLAIN_OPTIONS: &str = "analyze analyse verbose query plan costs settings buffers wal timing summary memory \
    serialize generic_plan format text json xml yaml tree extended on off true false";
/// Their argument says what to look at. Any other pragma takes an argument as a new setting.
const READING_PRAGMAS: &str = "table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list \
    foreign_key_check database_list collation_list function_list compile_options integrity_check quick_check";

fn is_one_of(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

pub struct Screened {
    /// With blanks for its comments and its last semicolon, so that positions in errors still hold.
    pub sql: String,
    /// The names that may be of functions that it calls.
    pub calls: BTreeSet<String>,
    /// All its names, some of which may be of views.
    pub names: BTreeSet<String>,
}

#[derive(PartialEq)]
enum Token {
    /// In lower case.
    Word(String),
    QuotedName(String),
    Text,
    Mark(char),
}

pub fn screen(sql: &str) -> Result<Screened> {
    let (sql, tokens) = scan(sql.trim_start_matches('\u{feff}'))?;
    check_start(&tokens)?;
    let (mut calls, mut names) = (BTreeSet::new(), BTreeSet::new());
    for (index, token) in tokens.iter().enumerate() {
        let (before, after) = (index.checked_sub(1).map(|before| &tokens[before]), tokens.get(index + 1));
        let is_member = before == Some(&Token::Mark('.'));
        if let Token::Word(word) = token
            && !is_member
            && before != Some(&Token::Word("as".into()))
        {
            ensure!(!is_one_of("into update delete", word), "{} writes or locks", word.to_uppercase());
            ensure!(word != "next" || after != Some(&Token::Word("value".into())), "NEXT VALUE advances a sequence");
        }
        if let Token::Word(name) | Token::QuotedName(name) = token {
            names.insert(name.clone());
            // PostgreSQL takes `(x).f` for `f(x)`.
            if is_member || after == Some(&Token::Mark('(')) {
                calls.insert(name.clone());
            }
        }
    }
    Ok(Screened { sql, calls, names })
}

fn check_start(tokens: &[Token]) -> Result<()> {
    let word = |token: &Token| match token {
        Token::Word(word) => word.clone(),
        _ => "that".to_owned(),
    };
    let mut words = tokens.iter().filter(|token| !matches!(token, Token::Mark('(' | ')' | ',' | '='))).map(word);
    let statement = match words.next().context("there is no statement")?.as_str() {
        "show" => return Ok(()),
        "explain" => words.find(|word| !is_one_of(EXPLAIN_OPTIONS, word)).context("there is nothing to explain")?,
        "pragma" => {
            let name_place = if tokens.get(2) == Some(&Token::Mark('.')) { 3 } else { 1 };
            let name = tokens.get(name_place).map(word).unwrap_or_default();
            let instead = "To read a setting, SELECT * FROM pragma_NAME";
            ensure!(
                is_one_of(READING_PRAGMAS, &name),
                "PRAGMA {name} can change the database or the connection. {instead}"
            );
            return Ok(());
        }
        other => other.to_owned(),
    };
    ensure!(is_one_of(QUERIES, &statement), "{} is not a query", crate::text::shorten(&statement, 40).to_uppercase());
    Ok(())
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii()
}

fn scan(sql: &str) -> Result<(String, Vec<Token>)> {
    ensure!(!sql.contains('\0'), "it has a NUL character");
    let (mut sent, mut tokens, mut rest, mut ended) = (String::new(), Vec::new(), sql, false);
    while let Some(first) = rest.chars().next() {
        let (length, token) = match first {
            ';' => (1, None),
            _ if first.is_ascii_whitespace() => (1, None),
            '-' if rest.starts_with("--") => (rest.find(['\n', '\r']).unwrap_or(rest.len()), None),
            '/' if rest.starts_with("/*") => (comment_length(rest)?, None),
            _ => next_token(rest, first).map(|(length, token)| (length, Some(token)))?,
        };
        let (piece, after) = rest.split_at(length);
        ended |= first == ';';
        match token {
            Some(_) if ended => bail!("there are several statements"),
            Some(token) => {
                // After an E, PostgreSQL takes \' for a quote within the string, also in the strings that continue it.
                let has_escapes = first == '\'' && sent.ends_with(['e', 'E']);
                ensure!(!(has_escapes && rest.contains("\\'")), "\\' is ambiguous: write '' or pass a parameter");
                ensure!(
                    !(first == '"' && (sent.ends_with("U&") || sent.ends_with("u&"))),
                    "write the U&\"...\" name out"
                );
                tokens.push(token);
                sent += piece;
            }
            None => sent.extend(piece.chars().map(|c| if c == '\n' { c } else { ' ' })),
        }
        rest = after;
    }
    sent.truncate(sent.trim_end().len());
    Ok((sent, tokens))
}

fn next_token(rest: &str, first: char) -> Result<(usize, Token)> {
    let inside = |quote: &str| {
        let length = rest[quote.len()..].find(quote).with_context(|| format!("a {quote} is not closed"))?;
        let text = &rest[quote.len()..][..length];
        // To some databases these are no quotes, so they may hide nothing that matters there.
        let is_standard = matches!(first, '\'' | '"');
        let hides = text.contains(';') || first == '`' && text.contains(['\'', '"', '$', '(', '.', '-', '/']);
        ensure!(is_standard || !hides, "the text between {quote} and {quote} is ambiguous: use standard quotes");
        Ok((length + 2 * quote.len(), text))
    };
    match (first, dollar_quote(rest)) {
        ('\'', _) => Ok((inside("'")?.0, Token::Text)),
        ('"' | '`', _) => inside(&rest[..1]).map(|(length, name)| (length, Token::QuotedName(name.to_owned()))),
        (_, Some(quote)) => Ok((inside(quote)?.0, Token::Text)),
        ('{', _) => bail!("JDBC escapes such as {{call ...}} are not supported"),
        _ if first.is_ascii_digit() => Ok((1, Token::Mark(','))),
        _ if is_word(first) => {
            let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            Ok((length, Token::Word(rest[..length].to_ascii_lowercase())))
        }
        _ => Ok((1, Token::Mark(first))),
    }
}

/// PostgreSQL's `$$` or `$tag$`, if `rest` starts with one.
fn dollar_quote(rest: &str) -> Option<&str> {
    let tag = rest.strip_prefix('$').filter(|tag| !tag.starts_with(|c: char| c.is_ascii_digit()))?;
    let length = tag.find(|c| c == '$' || !is_word(c))?;
    tag[length..].starts_with('$').then(|| &rest[..length + 2])
}

/// Comments nest, as in the standard.
fn comment_length(rest: &str) -> Result<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        (at, depth) = match rest.as_bytes().get(at..at + 2).context("a /* comment is not closed")? {
            b"/*" => (at + 2, depth + 1),
            b"*/" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Ok(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn queries_pass_whatever_their_text_holds() {
        for sql in [
            "select 'a; delete from t', \"update\", t.delete, 1 as update from t; -- done; really",
            "(SELECT 1) UNION (SELECT 2);;",
            "/* a /* nested; */ comment */ WITH x AS (SELECT 'it''s') SELECT * FROM x",
            "select $$it's$$, $é$ $$ $é$, `name` from t where a like ? escape '\\'",
            "EXPLAIN (ANALYZE 1, FORMAT JSON) select 1",
            "explain query plan select 1",
            "pragma main.table_info(t)",
            "\u{feff}values (1)\r\n",
        ] {
            assert!(screen(sql).is_ok(), "{sql}");
        }
    }

    #[test]
    fn a_second_statement_cannot_hide() {
        for sql in [
            "select 1; commit",
            "select 1 -- '\r; commit --'",
            "select E'\\''; commit; --'",
            "select E'a'\n'\\''; commit; --'",
            "select $$'$$; commit; --'",
            "select a$$; commit; --$$",
            "select 1$$; commit; --$$",
            "select 1 `; commit; --`",
            "select 1 /* /* */ ' */; commit; --'",
            "select '",
            "select 1 /*/",
            ";",
        ] {
            assert!(screen(sql).is_err(), "{sql}");
        }
    }

    #[test]
    fn comments_are_not_sent_and_calls_are_named() {
        let screened = screen("SELECT /*! é */ Lower (a), \"F\"(b), (1).g;").unwrap();
        assert_eq!(screened.sql, "SELECT          Lower (a), \"F\"(b), (1).g");
        assert_eq!(Vec::from_iter(screened.calls), ["F", "g", "lower"]);
    }
}
