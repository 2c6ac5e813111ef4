//! Groups lines of Haskell into what GHCi can take at once: a command, an import, a statement or a run of definitions.

use std::sync::LazyLock;

use regex_lite::Regex;

/// A comment, literal, word, operator or single character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"--+(?: .*|\n)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|[\w']+|[-!#$%&*+./<=>?@\\^|~:]+|\S"#)
        .expect("the pattern is fixed")
});

/// Each block ends in a newline.
pub(super) fn blocks(code: &str) -> Vec<String> {
    let mut blocks: Vec<String> = Vec::new();
    let mut after_definition = false;
    for item in items(code) {
        let defines = is_definition(&item);
        match blocks.last_mut() {
            Some(block) if defines && after_definition => block.push_str(&item),
            _ => blocks.push(item),
        }
        after_definition = defines;
    }
    blocks
}

/// A line that starts in the first column, with the indented lines under it.
fn items(code: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let mut in_comment = false;
    for mut line in code.lines() {
        if in_comment || (line.starts_with("{-") && !line.starts_with("{-#")) {
            let after = line.split_once("-}").map(|(_, after)| after.trim_start());
            (in_comment, line) = (after.is_none(), after.unwrap_or_default());
        }
        if line.starts_with("--") || matches!(line.trim(), "" | ":{" | ":}") {
            continue;
        }
        let extension = line.trim_end().strip_circumfix("{-# LANGUAGE", "#-}");
        match (extension, items.last_mut()) {
            (Some(names), _) => items.extend(names.split(',').map(|name| format!(":set -X{}\n", name.trim()))),
            (None, Some(item)) if line.starts_with([' ', '\t', ')', ']', '}']) => item.extend([line, "\n"]),
            (None, _) => items.push(format!("{line}\n")),
        }
    }
    items
}

fn is_definition(item: &str) -> bool {
    let mut depth = 0;
    // Only names, so far: `f, g :: Int` is a signature, and `read s :: Int` an expression.
    let mut words_in_a_row = 0;
    let mut only_names = true;
    for token in TOKEN.find_iter(item).map(|token| token.as_str()) {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ if depth > 0 => {}
            "data" | "newtype" | "type" | "class" | "instance" | "deriving" | "infix" | "infixl" | "infixr" => {
                return !item.starts_with(':');
            }
            "=" | "|" => return !item.starts_with(':'),
            "::" => return only_names,
            "import" | "let" | "do" | "case" | "if" | "\\" | "<-" => return false,
            "," => words_in_a_row = 0,
            _ => {
                words_in_a_row += 1;
                only_names &= words_in_a_row == 1 && token.starts_with(|c: char| c.is_lowercase() || c == '_');
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_definitions_together_and_statements_apart() {
        let expected = [
            "import Data.List\n",
            "f :: Int -> Int\nf 0 = 1\nf n\n  | n > 0 = g n\ng = f . pred\n",
            "read \"1\" :: Int\n",
            "data A = A { b :: Int }\ninstance Show A where\n  show _ = \"a\"\n",
            "let y = 2\n",
            "print (A { b = 1 }) -- a = b\n",
            "f 1 == 1\n",
            ":type f\n",
        ];
        assert_eq!(blocks(&expected.join("\n-- note\n{- a\nb = 1 -}\n")), expected);
        assert_eq!(blocks("{- a\n-} f 1\n{- b -} f 2"), ["f 1\n", "f 2\n"]);
    }
}
