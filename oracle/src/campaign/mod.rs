//! Runs checks until time or cases run out, and leaves each new bug on disk.
//!
//! Each check on each toolchain is a lane, and lanes take turns in rounds. Within a round, batches run in parallel
//! against what was known when it began; new bugs are adopted after it, in order. So one seed gives the same cases and
//! the same findings however many jobs there are.

mod audit;
pub mod fuzz;
mod health;
mod lane;
pub mod releases;
pub mod replay;
mod steering;
pub mod triage;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use self::lane::{AnyLane, Lane};
pub use self::triage::reduce_first_failure;
use crate::checks::infer::{OTHER_PASSES, pipeline_label};
use crate::checks::{Setup, Unavailable, with_check};
pub use crate::findings::Out;
use crate::findings::{CheckName, Finding, Folder};
use crate::model::NEWEST;
use crate::report::draft_issue;
pub use crate::report::{Seen, Summary, Tally};
use crate::toolchain::{Toolchain, discover};

#[derive(Clone, Debug)]
pub struct Options {
    pub toolchains: Vec<Toolchain>,
    /// A failure that also shows here is known.
    pub baseline: Option<Toolchain>,
    pub checks: Vec<CheckName>,
    pub setup: Setup,
    pub known: Vec<Finding>,
    pub time: Option<Duration>,
    /// For each check on each toolchain.
    pub cases: Option<u64>,
    pub seed: u64,
    pub jobs: usize,
    pub shard: Shard,
    pub out: Out,
}

/// Share number `index`, from zero, of `count` that have no case in common.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

/// Told what happens, from any thread.
pub trait Observer: Sync {
    fn judged(&self, _cases: u64) {}

    /// A bug was hit for the first time.
    fn found(&self, _seen: &Seen) {}
}

impl Observer for () {}

/// What the lanes of a campaign share.
struct Campaign<'a> {
    options: &'a Options,
    observer: &'a dyn Observer,
    interrupted: &'a AtomicBool,
    started: Instant,
}

impl Campaign<'_> {
    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn is_over(&self) -> bool {
        self.is_interrupted() || self.options.time.is_some_and(|time| self.started.elapsed() >= time)
    }
}

/// Runs a campaign. Setting `interrupted` ends it early, with a summary.
pub fn run(options: &Options, observer: &dyn Observer, interrupted: &AtomicBool) -> Result<Summary> {
    let campaign = Campaign { options, observer, interrupted, started: Instant::now() };
    let findings = options.out.folder(false).0;
    std::fs::create_dir_all(&findings).with_context(|| format!("cannot create {}", findings.display()))?;
    options.out.sweep();
    // A compiler dies with the thread that started it, so all of this happens on threads that last.
    rayon::ThreadPoolBuilder::new().num_threads(options.jobs).build()?.install(|| {
        let mut summary = Summary::of(&options.toolchains, options.baseline.as_ref());
        summary.seed = options.seed;
        let mut lanes = open_lanes(&campaign, &mut summary.notes)?;
        // Lanes that have had no turn come first, so even the shortest campaign starts each.
        while let Some(lane) =
            lanes.iter_mut().filter(|lane| lane.has_work(&campaign)).min_by(|a, b| a.lead().total_cmp(&b.lead()))
        {
            lane.round(&campaign)?;
        }
        lanes.iter().for_each(|lane| lane.report(&mut summary, &options.out));
        note_idle_passes(options, &mut summary);
        summary.finish(campaign.started.elapsed());
        drop(lanes);
        let name = format!("{}-{:08x}.json", options.seed, fastrand::u32(..));
        Folder::replace_file(&options.out.runs().join(name), &serde_json::to_string_pretty(&summary)?)?;
        if !campaign.is_interrupted() {
            record_releases(options, &summary)?;
        }
        Ok(summary)
    })
}

/// A pipeline that was named and changed no case was not tested, which is an error. A pass inside one is only counted on a
/// sample, so that gets a note.
fn note_idle_passes(options: &Options, summary: &mut Summary) {
    let Some(tally) = summary.checks.get_mut(&CheckName::Infer) else { return };
    let named =
        options.setup.passes.iter().filter(|passes| *passes != OTHER_PASSES).map(|it| pipeline_label(it)).collect_vec();
    named.iter().for_each(|label| _ = tally.changed_by.entry((*label).into()).or_default());
    for (pass, _) in tally.changed_by.iter().filter(|(_, cases)| **cases == 0) {
        if named.contains(&&**pass) {
            summary.untested.push(pass.clone());
        }
        summary.notes.push(format!("`{pass}` changed no instruction of any case, so it was not tested"));
    }
}

/// Runs the new findings on every toolchain that was named or can be found.
fn record_releases(options: &Options, summary: &Summary) -> Result<()> {
    let folder = options.out.folder(false);
    let new = summary.findings.iter().filter(|seen| !seen.known);
    // One that is gone was moved by whoever is triaging.
    let mut findings: Vec<Finding> = new.filter_map(|seen| Folder::load_one(&folder.path_of(&seen.id)).ok()).collect();
    if findings.is_empty() {
        return Ok(());
    }
    let toolchains = options.toolchains.iter().chain(&options.baseline).cloned().chain(discover()).collect_vec();
    releases::survey(&mut findings, &toolchains, &options.setup)?;
    findings.iter().try_for_each(|finding| folder.update(finding, &draft_issue(finding)))
}

fn open_lanes(campaign: &Campaign, notes: &mut Vec<String>) -> Result<Vec<Box<dyn AnyLane>>> {
    let mut lanes: Vec<Box<dyn AnyLane>> = Vec::new();
    let mut left_out = Vec::new();
    for toolchain in &campaign.options.toolchains {
        notes.extend(newer_than_model(toolchain));
        for name in campaign.options.checks.iter().rev().copied().unique() {
            match with_check!(name, C => Lane::<C>::open(campaign, toolchain).map(|lane| Box::new(lane) as Box<dyn AnyLane>))
            {
                Ok(lane) => lanes.push(lane),
                Err(error) if error.is::<Unavailable>() => {
                    left_out.push(format!("{name} is left out on {toolchain}: {error}"))
                }
                Err(error) => return Err(error.context(format!("cannot run {name} on {toolchain}"))),
            }
        }
    }
    ensure!(!lanes.is_empty(), "no check can run: {}", left_out.join("; "));
    notes.extend(left_out);
    Ok(lanes)
}

/// The notice that a release gets if the model does not know it.
pub fn newer_than_model(toolchain: &Toolchain) -> Option<String> {
    (toolchain.release > NEWEST)
        .then(|| format!("{toolchain} is newer than the model, so it is held to the rules of {NEWEST}"))
}
