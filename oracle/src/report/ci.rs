//! The reports for CI: JUnit XML, and a Markdown summary for a job's page.

use anyhow::Result;
use indicatif::HumanCount;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::history::outcomes;
use super::markdown::escaped;
use super::{Overview, draft_issue};

/// A suite for each check. A bug that sets the exit status is a failure, and any other is skipped.
pub fn junit(overview: &Overview) -> Result<String> {
    let case = |suite: &str, name: &str, mut status: TestCaseStatus, message: &str| {
        status.set_message(message);
        let mut case = TestCase::new(name, status);
        case.set_classname(format!("asfuzz.{suite}"));
        (suite.to_owned(), case)
    };
    let error = || TestCaseStatus::non_success(NonSuccessKind::Error);
    let mut cases = Vec::new();
    for (check, tally) in &overview.checks {
        let status = if tally.cases > tally.undecided { TestCaseStatus::success() } else { TestCaseStatus::skipped() };
        let (suite, mut judged) = case(&check.to_string(), "cases were judged", status, "no case was decided");
        judged.set_system_out(tally.to_string());
        cases.push((suite, judged));
    }
    for bug in &overview.bugs {
        let record = bug.record();
        let (mut status, message) = if overview.fails_ci(bug) {
            (TestCaseStatus::non_success(NonSuccessKind::Failure), record.title.clone())
        } else {
            (TestCaseStatus::skipped(), format!("{}: {}", bug.state(), record.title))
        };
        status.set_type(record.kind.to_string()).set_description(draft_issue(bug.finding));
        cases.push(case(&record.check.to_string(), &record.id, status, &message));
    }
    cases.extend(overview.damaged.iter().map(|damage| case("input", damage, error(), damage)));
    let mut report = Report::new("asfuzz");
    for (name, cases) in cases.into_iter().into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(cases);
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

pub fn markdown(overview: &Overview) -> String {
    let bugs = overview.bugs.iter().map(|bug| {
        let record = bug.record();
        let state = if overview.fails_ci(bug) { format!("**{}**", bug.state()) } else { bug.state().to_owned() };
        let (title, releases, hits) = (escaped(&record.title), outcomes(&record.releases), HumanCount(bug.hits));
        format!("| {state} | {} | {title}<br>`{}` | {releases} | {hits} |", record.kind, record.id)
    });
    let checks = overview
        .checks
        .iter()
        .map(|(check, tally)| format!("| {check} | {} | {} |", HumanCount(tally.cases), HumanCount(tally.undecided)));
    let under = |head: &str, rows: String| (!rows.is_empty()).then(|| format!("{head}\n{rows}"));
    let list = |lines: &[String]| lines.iter().map(|line| format!("- {}", escaped(line))).join("\n");
    let parts = [
        Some(format!("## asfuzz: {}", overview.headline())),
        under("Could not be read:\n", list(&overview.damaged)),
        under("| state | kind | finding | releases | hits |\n| --- | --- | --- | --- | ---: |", { bugs }.join("\n")),
        under("| check | cases | undecided |\n| --- | ---: | ---: |", { checks }.join("\n")),
        under("Notes:\n", list(&overview.notes)),
    ];
    parts.into_iter().flatten().join("\n\n") + "\n"
}
