//! Tells a toolchain that broke during a run from one that has a bug.
//!
//! A build folder can be rebuilt or a disk unmounted in the course of weeks. A compiler that then fails on everything
//! must end the run with the reason, and not with findings or a clean summary.

use anyhow::{Context, Result};

use crate::checks::{Check, Setup};
use crate::toolchain::Toolchain;

/// Probes the toolchain as it was probed at the start. That starts a compiler, so it is for when there is a suspicion.
pub fn ensure_still_works<C: Check>(toolchain: &Toolchain, setup: &Setup) -> Result<()> {
    C::new(toolchain, setup).map(drop).with_context(|| format!("{toolchain} stopped working during the run"))
}
