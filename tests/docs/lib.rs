//! Runs the manual's Rust snippets as doctests. Those of first-kernel.md need a bare target, and
//! `cargo xtask package-test` builds and boots them.

#![cfg_attr(doctest, doc = include_str!("../../docs/embedding.md"))]
#![cfg_attr(doctest, doc = include_str!("../../docs/recipes.md"))]
#![cfg_attr(all(doctest, target_arch = "x86_64"), doc = include_str!("../../docs/templates.md"))]

/// The programs of the released manual.
#[cfg(doctest)]
#[doc = include_str!("../released/embedding.md")]
#[cfg_attr(target_arch = "x86_64", doc = include_str!("../released/templates.md"))]
mod released {}
