//! asfuzz finds address-space bugs in clang and LLVM. It asks the same question of an independent
//! [`model`] and of a real compiler, and turns each disagreement into a small test.
//!
//! The model can be used by itself, with no LLVM installed. See the examples in [`model`] and
//! [`model::superset::Relation`].
//!
//! A module imports only from those listed above it.

pub mod ir;

pub mod source;

pub mod model;

pub mod generate;

pub mod toolchain;

pub mod judge;

pub mod findings;

pub mod reduce;

pub mod checks;

pub mod report;

pub mod campaign;

pub mod cli;
