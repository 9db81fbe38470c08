//! Runs findings on other toolchains, to record where each bug began and where it was fixed.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::replay::replay;
use crate::checks::{Check, Setup, with_check};
use crate::findings::{Finding, Outcome};
use crate::toolchain::{Patience, Toolchain};

/// Adds each toolchain's outcome to the findings that have none for its release. Of two toolchains of one release, the
/// first counts. One that does not work is passed over: it is only evidence.
pub fn survey(findings: &mut [Finding], toolchains: &[Toolchain], setup: &Setup) -> Result<()> {
    let setup = Setup { targets: setup.targets.clone(), ..Setup::default() };
    let lacks = |toolchain: &&Toolchain| findings.iter().any(|it| !it.record.releases.contains_key(&toolchain.release));
    let wanted = toolchains.iter().unique_by(|toolchain| toolchain.release).filter(lacks).collect_vec();
    let replayed = |toolchain: &&Toolchain| {
        Some((toolchain.release, replay(findings, toolchain, &setup, Patience::Screening).ok()?))
    };
    for (release, outcomes) in wanted.par_iter().filter_map(replayed).collect::<Vec<_>>() {
        for (finding, (outcome, failure)) in
            findings.iter_mut().zip(outcomes).filter_map(|(finding, it)| Some((finding, it?)))
        {
            if finding.record.releases.contains_key(&release) {
                continue;
            }
            finding.record.releases.insert(release, outcome);
            if let Some(failure) = failure.filter(|_| outcome == Outcome::Fails) {
                let widened: Result<String> =
                    with_check!(finding.record.check, C => Ok(C::also_forbid(&finding.reproducer, &failure)));
                finding.reproducer = widened?;
            }
        }
    }
    Ok(())
}
