//! Turns code, as a person would type it, into a file that a driver can run. Most runtimes take it as it is.

mod cpp;
mod haskell;

use crate::Error;

pub(crate) fn verbatim(code: &str) -> Result<String, Error> {
    Ok(format!("{code}\n"))
}

/// cling takes a definition or a statement at a time, not a mixture.
pub(crate) fn cpp(code: &str) -> Result<String, Error> {
    Ok(cpp::statements(code)?.iter().map(|statement| format!("{}\0", statement.trim())).collect())
}

/// GHCi reads a line at a time, unless lines stand between `:{` and `:}`.
pub(crate) fn haskell(code: &str) -> Result<String, Error> {
    let fenced = |block: String| if block.starts_with(':') { block } else { format!(":{{\n{block}:}}\n") };
    Ok(haskell::blocks(code).into_iter().map(fenced).collect())
}
