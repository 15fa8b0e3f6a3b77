//! Patterns for instructions and registers.

use anyhow::Result;
use regex::Regex;

/// Matches only a whole text.
pub fn whole(pattern: &str) -> Result<Regex> {
    Ok(Regex::new(&format!("^(?:{pattern})$"))?)
}

/// Matches only a whole word.
pub fn word(pattern: &str) -> Result<Regex> {
    Ok(Regex::new(&format!(r"(?-u:\b)(?:{pattern})(?-u:\b)"))?)
}
