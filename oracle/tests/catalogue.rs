//! The catalogue says what the releases really do, and its reproducers are working lit tests.

mod common;

use std::collections::HashMap;
use std::process::Command;

use asfuzz::findings::{CheckName, Folder, Outcome, Status, catalogue};
use common::{Scratch, every_llvm, llvm};
use itertools::Itertools;

#[test]
fn every_entry_is_decided_and_has_a_signature_and_names_of_its_own() {
    let known = catalogue::built_in();
    let on_disk = Folder(common::repository().join("corpus/regressions")).load().unwrap();
    assert_eq!(known.len(), on_disk.len());
    assert!(known.iter().flat_map(|it| it.record.aliases.iter().chain([&it.record.id])).all_unique());
    for record in known.iter().map(|finding| &finding.record) {
        assert!(!record.signatures.is_empty(), "{}", record.id);
        assert!(record.releases.values().contains(&Outcome::Fails), "{}", record.id);
        let cause = &known.iter().find(|other| other.record.id == record.cause()).unwrap().record;
        assert!(
            cause.status == Status::NotABug || (cause.status == Status::Confirmed && cause.culprit.is_some()),
            "{}",
            record.id
        );
    }
}

#[test]
fn the_list_of_bugs_is_up_to_date() {
    let ran = common::finish(Command::new(common::repository().join("scripts/list-bugs")).arg("--check"), b"");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
}

#[test]
fn replay_finds_each_release_as_recorded() {
    for toolchain in every_llvm() {
        let ran = Scratch::new().asfuzz(&format!("replay --llvm {} --strict --json", toolchain.release));
        let records =
            catalogue::built_in().into_iter().map(|it| (it.record.id.clone(), it.record)).collect::<HashMap<_, _>>();
        let is_as_recorded = |row: &serde_json::Value| {
            let state = match records[row["id"].as_str().unwrap()].releases[&toolchain.release] {
                Outcome::Fails => "still-failing",
                Outcome::Passes => "passes",
                Outcome::CannotParse => "cannot-parse",
                Outcome::Undecided => "undecided",
            };
            row["state"] == state
        };
        let changed = ran.findings().into_iter().filter(|row| !is_as_recorded(row)).collect_vec();
        assert_eq!((ran.status, changed), (0, vec![]), "{toolchain}");
        assert!(ran.findings().iter().filter(|it| it["state"] == "still-failing").count() > 10);
    }
}

#[test]
fn replay_tells_fixed_from_back_again() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    for (id, recorded, state, status) in [
        ("infer.miscompile.volatile", Outcome::Passes, "back-again", 1),
        ("infer.invalid-ir.assume", Outcome::Fails, "fixed", 0),
    ] {
        let mut finding = catalogue::built_in().into_iter().find(|finding| finding.record.id == id).unwrap();
        finding.record.releases.insert(22, recorded);
        Folder(scratch.path(state)).add(&mut finding, |_| String::new()).unwrap();
        let ran = scratch.asfuzz(&format!("replay {state} --llvm 22 --json"));
        assert_eq!((ran.status, &ran.findings()[0]["state"]), (status, &state.into()));
    }
    let ran = scratch.asfuzz("run --llvm 22 --only infer --no-known --known back-again --cases 1 --seed 0 --json");
    assert!(ran.findings().iter().any(|it| it["id"] == "infer.miscompile.volatile" && it["known"] == false));

    scratch.write("fixed/damaged/finding.json", "{");
    let ran = scratch.asfuzz("replay fixed --llvm 22 --json");
    assert!(ran.status == 2 && ran.stderr.contains("damaged") && ran.findings().len() == 1, "{}", ran.stderr);
}

#[test]
fn each_ir_reproducer_fails_by_its_run_line_where_the_bug_lives() {
    let Some(newest) = llvm(22) else { return };
    let filecheck = newest.opt.unwrap().canonicalize().unwrap().with_file_name("FileCheck");
    if !filecheck.exists() {
        return common::say_skipped("as this LLVM 22 has no FileCheck");
    }
    let (scratch, mut wrong) = (Scratch::new(), Vec::new());
    for toolchain in every_llvm().into_iter().filter(|toolchain| toolchain.opt.is_some()) {
        for finding in catalogue::built_in().iter().filter(|finding| finding.record.check == CheckName::Infer) {
            let Some(outcome @ (Outcome::Fails | Outcome::Passes)) = finding.record.releases.get(&toolchain.release)
            else {
                continue;
            };
            let line = finding
                .reproducer
                .lines()
                .find_map(|line| line.strip_prefix("; RUN: "))
                .unwrap()
                .replace("%s", "\"$TEST\"");
            let script = format!(
                "set -o pipefail; opt() {{ timeout 2 \"$OPT\" \"$@\"; }}; FileCheck() {{ \"$FILECHECK\" \"$@\"; }}; {line}"
            );
            let mut shell = Command::new("bash");
            shell.args(["-c", &script]).env("OPT", toolchain.opt.as_ref().unwrap()).env("FILECHECK", &filecheck);
            shell.env("TEST", scratch.write("repro.ll", &finding.reproducer)).env("LLVM_DISABLE_SYMBOLIZATION", "1");
            let ran = common::finish(&mut shell, b"");
            if (ran.status != 0) != (*outcome == Outcome::Fails) {
                wrong.push(format!(
                    "{} {outcome} on {toolchain}, but not by its test: {}",
                    finding.record.id, ran.stderr
                ));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

/// A sample's header says, for instance, `Kind: invalid-ir` and `Observed: 14-21 ok, 22 invalid IR, 23 ok`.
#[test]
fn each_sample_gets_the_verdict_in_its_header() {
    let folders = std::fs::read_dir(common::repository().join("corpus/regressions")).unwrap();
    let samples =
        folders.map(|folder| folder.unwrap().path().join("sample.ll")).filter(|path| path.exists()).collect_vec();
    assert_eq!(samples.len(), 7);
    for (toolchain, sample) in every_llvm().iter().cartesian_product(&samples) {
        let text = std::fs::read_to_string(sample).unwrap();
        let header = |name: &str| text.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        let covers = |range: &str| {
            let ends = range.split('-').map(|end| end.parse::<u32>().unwrap()).collect_vec();
            (ends[0]..=ends[ends.len() - 1]).contains(&toolchain.release)
        };
        let (_, observed) = header("; Observed: ")
            .split(", ")
            .filter_map(|part| part.split_once(' '))
            .find(|(range, _)| covers(range))
            .unwrap();
        let ran = common::finish(
            Scratch::new().command(&format!("check --llvm {} --json", toolchain.release)).arg(sample),
            b"",
        );
        let label = |it: &serde_json::Value| {
            format!("{}{}", it["kind"].as_str().unwrap(), if it["contested"] == true { " (contested)" } else { "" })
        };
        let expected = (observed != "ok").then(|| header("; Kind: ").to_owned());
        assert_eq!(ran.findings().first().map(label), expected, "{} on {toolchain}", sample.display());
        assert!(ran.findings().iter().all(|it| (it["kind"] == "miscompile") == it["witness"].is_object()));
        assert_eq!(ran.json()["checks"]["infer"]["undecided"], 0);
    }
}

#[test]
fn a_promoted_finding_is_known_and_a_duplicate_counts_towards_it() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let run = |known: &str| {
        scratch.asfuzz(&format!("run --llvm 22 --only infer --no-known {known} --cases 256 --seed 1 --json")).findings()
    };
    let first = run("");
    let [one, other] = [0, 1].map(|index| first[index]["id"].as_str().unwrap());
    scratch.write(&format!("asfuzz-out/findings/{one}/my notes.txt"), "kept");
    assert_eq!(scratch.asfuzz(&format!("promote asfuzz-out/findings/{one} --to ours --culprit somewhere")).status, 0);
    assert_eq!(scratch.asfuzz(&format!("mark asfuzz-out/findings/{other} --to ours --duplicate-of nothing")).status, 2);
    assert_eq!(scratch.asfuzz(&format!("mark asfuzz-out/findings/{other} --to ours --duplicate-of {one}")).status, 0);
    assert_eq!(scratch.read(&format!("ours/{one}/my notes.txt")), "kept");
    assert!(!scratch.path(&format!("asfuzz-out/findings/{one}")).exists());
    let second = run("--known ours");
    let merged = second.iter().find(|it| it["id"] == one).unwrap();
    assert!(
        merged["known"] == true
            && merged["hits"].as_u64() > first[0]["hits"].as_u64()
            && second.iter().all(|it| it["id"] != other)
    );
}
