//! `index.html`: one file that loads nothing else. The template escapes all text, and its script only hides and shows.

use anyhow::Result;
use askama::Template;
use indicatif::HumanCount;
use itertools::Itertools;

use super::explorer::explorer_link;
use super::history::history;
use super::listing::Listing;
use super::markdown::{is_web_link, spans};
use super::plot::{Plot, duration};
use super::{Bug, Overview, Tally, draft_issue};
use crate::findings::{Outcome, Record, Status};
use crate::model::Release;

#[derive(Template)]
#[template(path = "index.html")]
struct Page<'a> {
    overview: &'a Overview<'a>,
    /// The columns of the grid.
    releases: Vec<Release>,
    plot: Option<Plot>,
}

pub fn render(overview: &Overview) -> Result<String> {
    let releases =
        overview.bugs.iter().flat_map(|bug| bug.record().releases.keys().copied()).sorted().dedup().collect();
    Ok(Page { overview, releases, plot: Plot::of(overview) }.render()?)
}

impl Page<'_> {
    /// Each filter's name and label, and the values that some bug has.
    fn filters(&self) -> [(&str, &str, Vec<String>); 4] {
        let records = || self.overview.bugs.iter().map(Bug::record);
        [
            ("state", "State", self.overview.bugs.iter().map(|bug| bug.state().to_owned()).unique().collect()),
            ("kind", "Kind", records().map(|it| it.kind).sorted().dedup().map(|it| it.to_string()).collect()),
            ("check", "Check", records().map(|it| it.check).sorted().dedup().map(|it| it.to_string()).collect()),
            ("release", "Fails on", self.releases.iter().map(Release::to_string).collect()),
        ]
    }

    fn runs(&self) -> String {
        match self.overview.seconds.as_slice() {
            [] => "No run on record".to_owned(),
            [seconds] => format!("One run of {}", duration(*seconds)),
            runs => format!("{} runs, {} in all", runs.len(), duration(runs.iter().sum())),
        }
    }
}

fn count(number: &u64) -> HumanCount {
    HumanCount(*number)
}

/// The commonest first.
fn doubts(tally: &Tally) -> Vec<(&str, &u64)> {
    let reasons = tally.undecided_because.iter().map(|(reason, cases)| (reason.as_str(), cases));
    reasons.sorted_by_key(|(_, cases)| std::cmp::Reverse(**cases)).collect()
}

fn failing_releases(record: &Record) -> String {
    record.releases.iter().filter(|(_, outcome)| **outcome == Outcome::Fails).map(|(release, _)| release).join(" ")
}

/// A cell of the grid: its class, its sign, and its meaning.
fn cell(record: &Record, release: &Release) -> (&'static str, &'static str, String) {
    match record.releases.get(release) {
        Some(outcome @ Outcome::Fails) => ("fails", "✕", outcome.to_string()),
        Some(outcome @ Outcome::Passes) => ("passes", "✓", outcome.to_string()),
        Some(outcome) => ("unknown", "?", outcome.to_string()),
        None => ("untested", "·", "not tested".to_owned()),
    }
}
