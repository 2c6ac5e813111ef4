//! Babashka. Its server ignores unknown printers and has no interrupt, so it takes the hosted runtime as it is.

use super::Driver;

pub struct Babashka;

impl Driver for Babashka {}
