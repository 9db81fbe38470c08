//! What format 1 stored opens whole.

mod common;

use std::process::Command;

use asfuzz::findings::{Folder, catalogue};
use common::{Scratch, ids, llvm};
use serde_json::Value;

/// With a copy of `tests/format-1` in `old`.
fn with_old_files() -> Scratch {
    let (scratch, from) = (Scratch::new(), common::repository().join("oracle/tests/format-1"));
    assert!(Command::new("cp").arg("-r").arg(from).arg(scratch.path("old")).status().unwrap().success());
    scratch
}

#[test]
fn a_finding_keeps_every_field_and_gains_its_pass_and_target() {
    let scratch = with_old_files();
    let mut passes = Vec::new();
    for finding in Folder(scratch.path("old/known")).load().unwrap() {
        let record = finding.unwrap().record;
        let old: Value = serde_json::from_str(&scratch.read(&format!("old/known/{}/finding.json", record.id))).unwrap();
        let new = serde_json::to_value(&record).unwrap();
        for (field, value) in
            old.as_object().unwrap().iter().filter(|(field, _)| !["format", "trigger"].contains(&&***field))
        {
            assert_eq!(&new[field], value, "{field} of {}", record.id);
        }
        assert!(new["trigger"]["edit"] == old["trigger"]["edit"] && !record.target.is_empty());
        passes.push(record.pass);
    }
    assert_eq!(passes, ["gvn", "instcombine", "infer-address-spaces", "infer-address-spaces", "clang"]);
}

#[test]
fn an_old_folder_of_known_bugs_still_takes_its_hits_and_no_others() {
    let Some(_) = llvm(22) else { return };
    let scratch = with_old_files();
    let run = |passes: &str| {
        scratch.asfuzz(&format!(
            "run --llvm 22 --only infer {passes} --no-known --known old/known --cases 12288 --seed 1 --json"
        ))
    };
    let inference = run("");
    assert!(ids(&inference, true).contains(&"infer.miscompile.volatile".to_owned()));
    assert!(ids(&inference, false).iter().all(|id| !id.contains("volatile")), "{}", inference.stdout);
    assert!(ids(&run("--passes gvn"), true).contains(&"infer.miscompile.cast.in-instcombine".to_owned()));
    let replayed = scratch.asfuzz("replay old/known --llvm 22 --json").findings();
    assert!(replayed.len() == 5 && replayed.iter().all(|it| it["state"] == "still-failing"), "{replayed:?}");
}

#[test]
fn an_old_campaign_is_reported_and_added_to() {
    let scratch = with_old_files();
    let summary: Value = serde_json::from_str(&scratch.read("old/campaign/runs/run.json")).unwrap();
    let old_ids =
        summary["findings"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect::<Vec<_>>();
    let reproducers =
        || old_ids.iter().map(|id| scratch.read(&format!("old/campaign/findings/{id}/repro.ll"))).collect::<Vec<_>>();
    let before = reproducers();
    let ran = scratch.asfuzz("report old/campaign");
    let page = scratch.read("old/campaign/summary.md");
    assert!(ran.status == 1 && page.contains("| infer | 16 |") && old_ids.iter().all(|id| page.contains(id)), "{page}");
    if llvm(22).is_some() {
        assert_eq!(
            scratch.asfuzz("run --llvm 22 --only infer --no-known --cases 2000 --seed 1 --out old/campaign").status,
            1
        );
    }
    assert_eq!(reproducers(), before);
}

#[test]
fn an_id_that_the_catalogue_gave_up_still_names_its_bug() {
    let Some(_) = llvm(22) else { return };
    let (scratch, old) = (with_old_files(), "infer.miscompile.fat-pointer.in-instcombine.nested-constant");
    let heir = catalogue::built_in().into_iter().find(|it| it.record.goes_by(old)).unwrap().record.id;
    assert_eq!(
        scratch.asfuzz(&format!("mark old/known/infer.miscompile.cast.in-gvn --to ours --duplicate-of {old}")).status,
        0
    );
    let marked = Folder::load_one(&scratch.path("ours/infer.miscompile.cast.in-gvn")).unwrap().record;
    assert!(heir != old && marked.duplicate_of == Some(heir) && marked.format == 2);
}
