//! Finds where top-level statements end in C++. It knows brackets, literals and comments, and no grammar.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::Error;

/// A comment, directive, literal, word or single character. Of a raw string, and of what is unclosed, only the opener.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"//.*|/\*(?s:.*?)\*/|/\*",
        r"#(?:\\\n|.)*",
        r#"(?:u8|[uUL])?R"[^\s()\\"]*\("#,
        r#""(?:(?s:\\.)|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#,
        r"\d[\w']*|\w+|\S",
    ];
    Regex::new(&kinds.join("|")).expect("the pattern is fixed")
});

/// Cuts after each line that ends a top-level statement. Comments between statements are left out.
pub(super) fn statements(code: &str) -> Result<Vec<&str>, Error> {
    let mut statements = Vec::new();
    let mut open = Vec::new();
    let mut current: Option<(usize, usize)> = None;
    let mut previous = "";
    for (start, token) in tokens(code)? {
        if let Some((first, end)) = current
            && open.is_empty()
            && code[end..start].contains('\n')
            && is_boundary(&code[first..end], previous, token)
        {
            statements.push(&code[first..end]);
            current = None;
        }
        match token {
            "(" | "[" | "{" => open.push((start, token)),
            ")" | "]" | "}" => drop(open.pop()),
            _ => {}
        }
        current = Some((current.map_or(start, |(first, _)| first), start + token.len()));
        previous = token;
    }
    if let Some((start, opener)) = open.pop() {
        return Err(unclosed(code, start, opener));
    }
    statements.extend(current.map(|(first, end)| &code[first..end]));
    Ok(statements)
}

fn is_boundary(statement: &str, last: &str, next: &str) -> bool {
    let first_word = statement.split(|c: char| !c.is_alphanumeric() && c != '_').next();
    let open_do = first_word == Some("do") && (last == "}" || !statement.contains("while"));
    let continues = matches!(next, "else" | "catch" | ";" | ",") || (next == "while" && open_do);
    (matches!(last, ";" | "}") || last.starts_with('#')) && !continues
}

/// The tokens other than comments, each with its offset. An `#if` and all up to its `#endif` are one.
fn tokens(code: &str) -> Result<Vec<(usize, &str)>, Error> {
    let mut tokens = Vec::new();
    let mut conditionals = Vec::new();
    let mut offset = 0;
    while let Some(found) = TOKEN.find_at(code, offset) {
        let (mut start, token) = (found.start(), found.as_str());
        offset = found.end();
        if matches!(token, "/*" | "\"") {
            return Err(unclosed(code, start, token));
        } else if token.starts_with("//") || token.starts_with("/*") {
            continue;
        } else if let Some(directive) = token.strip_prefix('#').map(str::trim_start) {
            if directive.starts_with("if") {
                conditionals.push(start);
            } else if directive.starts_with("endif") {
                start = conditionals.pop().unwrap_or(start);
            }
        } else if let Some((_, delimiter)) = token.strip_suffix('(').and_then(|opener| opener.split_once("R\"")) {
            let closer = format!("){delimiter}\"");
            offset += code[offset..].find(&closer).ok_or_else(|| unclosed(code, start, token))? + closer.len();
        }
        if conditionals.is_empty() {
            tokens.push((start, &code[start..offset]));
        }
    }
    conditionals.pop().map_or(Ok(tokens), |start| Err(unclosed(code, start, "#if")))
}

fn unclosed(code: &str, offset: usize, opener: &str) -> Error {
    Error::Unclosed { opener: opener.to_owned(), line: code[..offset].matches('\n').count() + 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_between_statements_only() {
        let cases: &[&[&str]] = &[
            &["#include <vector>", "int f(int a)\n{\n  return a;\n}", "f(1'000)"],
            &["if (a) {\n}\nelse b();", "do {\n}\nwhile (a);", "while (b) {}"],
            &["struct A {\n}\n;", "auto s = R\"x(\n};\n)\")x\";", "char c = '{';", "puts(\"};\");"],
            &["#ifdef A\nint a;\n#else\nint b;\n#endif", "a;"],
        ];
        for case in cases {
            assert_eq!(statements(&case.join("\n// (\n/* { */\n")).unwrap(), *case);
        }
    }

    #[test]
    fn names_what_is_unclosed() {
        for (code, opener) in [("a;\nf(1", "("), ("a;\n/* b", "/*"), ("a;\n\"b", "\""), ("a;\n#if A\n", "#if")] {
            let message = statements(code).unwrap_err().to_string();
            assert_eq!(message, format!("syntax error: `{opener}` on line 2 is never closed"));
        }
    }
}
