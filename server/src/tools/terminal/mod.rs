//! Not built yet.

use super::Declaration;

pub const TOOLS: &[Declaration] = &[];
