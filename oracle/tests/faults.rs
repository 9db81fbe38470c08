//! What goes wrong in weeks of running: compilers that misbehave, runs that are killed, and disks and files that fail.

mod common;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use asfuzz::findings::{Folder, Out};
use asfuzz::toolchain::process::{self, Death};
use common::faults::wrapped_opt;
use common::{Scratch, ids, llvm};
use itertools::Itertools;

/// The start of a wrapper's line that strikes when the pass is run on a fence.
const ON_A_FENCE: &str = "[[ $* == *infer-address* && $input == *fence* ]] &&";

const FINE_AND_BAD: &str =
    "target triple = \"amdgcn\"\ndefine void @fine() { ret void }\ndefine void @bad() { fence release\nret void }";

/// Starts asfuzz with a temporary folder of its own, which also marks every process that it starts.
fn start(scratch: &Scratch, arguments: &str) -> Child {
    fs::create_dir_all(scratch.path("tmp")).unwrap();
    let mut command = scratch.command(arguments);
    command.env("TMPDIR", scratch.path("tmp")).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The names of the living processes that came of [`start`].
fn processes(scratch: &Scratch) -> Vec<String> {
    let is_ours = |process: &procfs::process::Process| {
        process.environ().is_ok_and(|variables| variables.values().any(|value| *value == scratch.path("tmp")))
    };
    procfs::process::all_processes()
        .unwrap()
        .flatten()
        .filter(is_ours)
        .filter_map(|it| Some(it.stat().ok()?.comm))
        .collect()
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn assert_nothing_outlives(scratch: &Scratch) {
    wait_until("every process is gone", || processes(scratch).is_empty());
    assert_eq!(fs::read_dir(scratch.path("tmp")).unwrap().count(), 0);
}

/// The ids of the findings on disk, each of which has to be whole.
fn whole_findings(scratch: &Scratch) -> Vec<String> {
    let folder = Out(scratch.path("asfuzz-out")).folder(false);
    let ids = folder.load().unwrap().into_iter().map(|finding| finding.unwrap().record.id).collect_vec();
    for id in &ids {
        assert!(fs::read_to_string(folder.path_of(id).join("report.md")).unwrap().ends_with("this text.\n"), "{id}");
    }
    ids
}

fn half_saved(scratch: &Scratch) -> Vec<PathBuf> {
    let found = common::finish(Command::new("find").arg(scratch.path("")).args(["-name", ".saving-*"]), b"");
    found.stdout.lines().map(PathBuf::from).collect()
}

#[test]
fn a_crash_is_a_finding_and_the_campaign_goes_on() {
    let scratch = Scratch::new();
    let Some(()) = wrapped_opt(&scratch, "[[ $* == *infer-address* && $input == *' = atomicrmw '* ]] && kill -SEGV $$")
    else {
        return;
    };
    let ran = scratch.asfuzz("run --llvm build --only infer --target amdgcn --cases 60 --seed 10 --json");
    assert_eq!((ran.status, &ran.json()["checks"]["infer"]["cases"]), (1, &60.into()));
    assert!(ids(&ran, false).iter().all(|id| id.starts_with("infer.crash.")), "{}", ran.stdout);
}

#[test]
fn hangs_floods_rubbish_and_runaway_memory_are_failures_of_the_function_at_fault() {
    let faults = [
        ("sleep 1000", "hang", "did not finish"),
        ("exec tail /dev/zero", "hang", "memory"),
        ("exec yes", "crash", "wrote more"),
        ("exec yes >&2", "crash", "wrote more"),
        ("exec echo rubbish", "invalid-ir", "rubbish"),
    ];
    std::thread::scope(|scope| {
        for (fault, kind, said) in faults {
            scope.spawn(move || {
                let scratch = Scratch::new();
                let Some(()) = wrapped_opt(&scratch, &format!("{ON_A_FENCE} {fault}")) else {
                    return;
                };
                scratch.write("a.ll", FINE_AND_BAD);
                let ran = scratch.asfuzz("check a.ll --llvm build --json");
                let [finding] = &ran.findings()[..] else { panic!("{}", ran.stdout) };
                assert!(finding["kind"] == kind && finding["title"].as_str().unwrap().contains("@bad"), "{finding}");
                assert!(finding["actual"].as_str().unwrap().contains(said), "{finding}");
            });
        }
    });
}

#[test]
fn a_toolchain_that_cannot_work_is_an_error_not_a_flood_of_findings() {
    for (fault, reason) in [("kill -ABRT $$", "fails on an empty function"), ("echo rubbish; exit", "cannot be read")] {
        let scratch = Scratch::new();
        let Some(()) = wrapped_opt(&scratch, fault) else { return };
        let ran = scratch.asfuzz("run --llvm build --cases 10");
        assert!(ran.status == 2 && ran.stderr.contains(reason), "{}", ran.stderr);
    }
    let ran = Scratch::new().asfuzz("run --llvm 22 --only infer --passes no-such-pass --cases 10");
    assert!(ran.status == 2 && ran.stderr.contains("no-such-pass"), "{}", ran.stderr);
    if llvm(19).is_some() {
        let ran = Scratch::new().asfuzz("run --llvm 19 --only infer --target spirv64 --cases 10");
        assert!(ran.status == 2 && ran.stderr.contains("lacks the target"), "{}", ran.stderr);
    }
}

#[test]
fn an_interrupt_ends_the_run_with_a_summary() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let mut command = scratch.command("run --llvm 22 --only infer --no-known --time 10m");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().contains("found infer.invalid-ir")));
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("New findings"));
}

#[test]
fn an_assertion_and_a_sanitizers_report_are_crashes_with_their_text() {
    // The signature is as long as those of LLVM's templates.
    let function = "checked".repeat(60);
    let failed_assertion = format!(
        "#include <assert.h>\n#include <stdio.h>\nvoid {function}(int spaces) {{ assert(spaces == 2 && \"Invalid cast!\"); }}\n\
         int main(int n) {{ for (int i = 0; i < 99; i++) fputs(\"note\\n\", stderr); {function}(n); }}"
    );
    let faults = [
        ("-w", &*failed_assertion, "Invalid cast!"),
        (
            "-fsanitize=address",
            "#include <stdlib.h>\nint main() { char *p = malloc(1); free(p); return *p; }",
            "after-free",
        ),
        ("-fsanitize=undefined", "int main(int n, char **v) { volatile int x = n << (n + 40); }", "shift exponent"),
    ];
    for (flag, program, said) in faults {
        let scratch = Scratch::new();
        let Some(()) = wrapped_opt(&scratch, &format!("{ON_A_FENCE} exec ./fault")) else { return };
        let mut cc = Command::new("cc");
        let built = common::finish(cc.args([flag, "-xc", "-", "-o"]).arg(scratch.path("fault")), program.as_bytes());
        assert_eq!(built.status, 0, "{}", built.stderr);
        scratch.write("a.ll", FINE_AND_BAD);
        let ran = scratch.asfuzz("check a.ll --llvm build --json");
        let [finding] = &ran.findings()[..] else { panic!("{}", ran.stdout) };
        assert!(finding["kind"] == "crash" && finding["actual"].as_str().unwrap().contains(said), "{finding}");
    }
}

#[test]
fn a_compiler_that_breaks_or_vanishes_during_a_run_is_an_error() {
    let faults = [
        ("rm \"$0\"", "cannot run"),
        ("real=/no/such/opt", "cannot run"),
        ("exec echo rubbish", "stopped working"),
        ("kill -ABRT $$", "stopped working"),
    ];
    for (fault, reason) in faults {
        let scratch = Scratch::new();
        let from_the_first_case_on = "[[ $input == *@case.* ]] && touch broken\n[[ -e broken ]] &&";
        let Some(()) = wrapped_opt(&scratch, &format!("{from_the_first_case_on} {fault}")) else { return };
        let ran = scratch.asfuzz("run --llvm build --target amdgcn --no-known --cases 20 --seed 1");
        assert!(ran.status == 2 && ran.stderr.contains(reason), "{fault}: {}{}", ran.stdout, ran.stderr);
        assert_eq!(whole_findings(&scratch), [""; 0], "{fault}");
    }
}

#[test]
fn a_clang_that_fails_on_everything_or_starts_to_is_an_error() {
    let Some(real) = llvm(22) else { return };
    let after_a_start = "[[ -e $0.started ]] || { touch \"$0.started\"; false; } &&";
    for (when, reason) in [("", "fails on an empty function"), (after_a_start, "stopped working")] {
        for fault in ["kill -SEGV $$", "exec echo rubbish >&2"] {
            let (scratch, _) = common::clang::wrapped(&real, 22, &format!("{when} {fault}"), "cat");
            let ran = scratch.asfuzz("run --llvm . --only superset --no-known --cases 20");
            assert!(ran.status == 2 && ran.stderr.contains(reason), "{fault}: {}{}", ran.stdout, ran.stderr);
        }
    }
}

#[test]
fn a_run_that_judged_no_case_is_an_error() {
    let scratch = Scratch::new();
    let refuse_each_case = "[[ $input == *@case.* ]] && echo 'error: no' >&2 && exit 1";
    let Some(()) = wrapped_opt(&scratch, refuse_each_case) else { return };
    let ran = scratch.asfuzz("run --llvm build --target amdgcn --no-known --cases 8");
    assert!(ran.status == 2 && ran.stderr.contains("no case was judged: LLVM refuses"), "{}", ran.stderr);
}

#[test]
fn a_compiler_that_waits_for_a_busy_processor_does_not_hang() {
    let processor = procfs::process::Process::myself().unwrap().stat().unwrap().processor.unwrap().to_string();
    let spin = |priority: &[&str], condition: &str| {
        let mut command = Command::new("taskset");
        command.args(["-c", &processor]).args(priority).args(["bash", "-c", &format!("while {condition}; do :; done")]);
        command
    };
    let limit = Duration::from_secs(1);
    let mut hog = spin(&[], "((SECONDS < 6))").spawn().unwrap();
    let starved = process::run(&mut spin(&["nice", "-n19"], "((SECONDS < 4))"), b"", limit).unwrap();
    hog.kill().and_then(|()| hog.wait()).unwrap();
    assert!(starved.is_ok(), "{starved:?}");
    assert!(matches!(process::run(&mut spin(&[], "true"), b"", limit).unwrap(), Err(Death::Hang(_))));
}

#[test]
fn a_build_that_is_slow_at_everything_does_not_hang() {
    let Some(real) = llvm(22) else { return };
    let scratch = Scratch::new();
    scratch.script("build/bin/opt", &format!("sleep 0.6\nexec '{}' \"$@\"", real.opt.unwrap().display()));
    let ran = scratch.asfuzz("run --llvm build --target amdgcn --no-known --cases 1 --seed 1 --json");
    assert_eq!((ran.status, &ran.json()["checks"]["infer"]["undecided"]), (0, &0.into()), "{}", ran.stdout);
}

#[test]
fn a_killed_run_leaves_whole_findings_and_the_next_adds_to_them() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let mut saved = Vec::new();
    for (found_before_the_kill, pause_ms) in [(1, 0), (2, 3), (3, 11), (5, 40), (7, 0)] {
        let mut run = start(&scratch, "run --llvm 22 --only infer --no-known --seed 12 --jobs 2 --time 10m");
        let progress = BufReader::new(run.stderr.as_mut().unwrap()).lines();
        progress
            .filter(|line| line.as_ref().unwrap().contains("] found "))
            .nth(found_before_the_kill - 1)
            .unwrap()
            .unwrap();
        assert!(processes(&scratch).len() > 1, "it has workers");
        std::thread::sleep(Duration::from_millis(pause_ms));
        run.kill().and_then(|()| run.wait()).unwrap();
        assert_nothing_outlives(&scratch);
        let now = whole_findings(&scratch);
        assert!(now.len() >= found_before_the_kill && saved.iter().all(|id| now.contains(id)), "{saved:?} {now:?}");
        saved = now;
    }
}

#[test]
fn a_kill_at_each_step_of_saving_leaves_no_half_finding_and_the_next_run_clears_up() {
    let Some(_) = llvm(22) else { return };
    let Ok(strace) = which::which("strace") else { return common::say_skipped("without strace") };
    let scratch = Scratch::new();
    let arguments = "run --llvm 22 --only infer --no-known --seed 12 --jobs 1 --cases 64";
    // The three files of the first finding are each synced, and then their folder is renamed.
    for (call, nth) in [("fdatasync", 1), ("fdatasync", 2), ("fdatasync", 3), ("/^rename", 1)] {
        let mut traced = Command::new(&strace);
        traced.args(["-f", "-o", "/dev/null", "-e", &format!("inject={call}:signal=KILL:when={nth}")]);
        traced.arg(env!("CARGO_BIN_EXE_asfuzz")).args(arguments.split(' ')).current_dir(scratch.path(""));
        let ran = common::finish(&mut traced, b"");
        assert_eq!((whole_findings(&scratch).len(), half_saved(&scratch).len()), (0, 1), "{call}: {}", ran.stderr);
    }
    assert_eq!(scratch.asfuzz(arguments).status, 1);
    assert!(!whole_findings(&scratch).is_empty() && half_saved(&scratch).is_empty());
}

#[test]
fn a_hanging_compiler_does_not_outlive_a_killed_run() {
    let scratch = Scratch::new();
    let Some(()) = wrapped_opt(&scratch, "[[ $input == *@case.* ]] && exec sleep 1000") else { return };
    let mut run = start(&scratch, "run --llvm build --target amdgcn --no-known");
    wait_until("the compiler hangs", || processes(&scratch).contains(&"sleep".to_owned()));
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_nothing_outlives(&scratch);
}

#[test]
fn two_runs_share_a_folder_and_leave_nothing_else_behind() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    // With one seed they race to save the same findings.
    let run = || start(&scratch, "run --llvm 22 --only infer --only superset --no-known --seed 13 --cases 200");
    for output in [run(), run()].map(|run| run.wait_with_output().unwrap()) {
        let progress = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{progress}");
        let found = progress.lines().filter_map(|line| Some(line.split_once("] found ")?.1)).sorted().collect_vec();
        assert_eq!(found, whole_findings(&scratch));
    }
    assert_eq!(fs::read_dir(scratch.path("asfuzz-out/runs")).unwrap().count(), 2);
    assert_eq!((processes(&scratch), half_saved(&scratch)), (vec![], vec![]));
    assert_nothing_outlives(&scratch);
}

#[test]
fn a_full_disk_is_a_clear_error_and_what_was_saved_is_whole() {
    let Some(_) = llvm(22) else { return };
    let in_namespace = |scratch: &Scratch, script: &str| {
        let mut shell = Command::new("unshare");
        shell.args(["--map-root-user", "--mount", "bash", "-c", script, env!("CARGO_BIN_EXE_asfuzz")]);
        common::finish(shell.current_dir(scratch.path("")), b"")
    };
    let (scratch, mount) = (Scratch::new(), "mkdir -p disk && mount -t tmpfs -o size=32k tmpfs disk");
    if in_namespace(&scratch, mount).status != 0 {
        return common::say_skipped("where a user may not mount a small disk");
    }
    let run = "TMPDIR=disk \"$0\" run --llvm 22 --only infer --no-known --seed 12 --cases 2000 --out disk";
    let ran = in_namespace(&scratch, &format!("{mount}; {run}; status=$?; cp -r disk asfuzz-out; exit $status"));
    let error = ran.stderr.lines().last().unwrap();
    assert!(
        ran.status == 2 && error.contains("cannot save disk/findings/") && error.contains("No space left"),
        "{error}"
    );
    assert!(!whole_findings(&scratch).is_empty() && half_saved(&scratch).is_empty());
}

#[test]
fn damaged_findings_are_named_and_the_rest_still_load() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let run = |more: &str| {
        scratch.asfuzz(&format!("run --llvm 22 --only infer --no-known --seed 12 --cases 64 --json {more}"))
    };
    let found = ids(&run("--out first"), false);
    let damage = [
        ("cut", "{\"format\": 1, \"id\"".to_owned()),
        ("deep", "[".repeat(100_000)),
        ("huge", " ".repeat((16 << 20) + 1)),
    ];
    for (name, text) in &damage {
        scratch.write(&format!("first/findings/{name}/finding.json"), text);
    }
    let ran = run("--known first");
    assert_eq!((ran.status, ids(&ran, true)), (2, found));
    assert!(damage.iter().all(|(name, _)| ran.stderr.contains(&format!("{name} is not a whole"))), "{}", ran.stderr);
    assert!(ran.stderr.contains("larger than 16 MiB"));
}

#[test]
fn a_finding_that_was_damaged_is_saved_again() {
    let scratch = Scratch::new();
    let (mut finding, folder) = (asfuzz::findings::catalogue::built_in().remove(0), Folder(scratch.path("")));
    scratch.write(&format!("{}/finding.json", finding.record.id), "{");
    folder.add(&mut finding, |_| String::new()).unwrap();
    assert_eq!(Folder::load_one(&folder.path_of(&finding.record.id)).unwrap(), finding);
}

#[test]
fn damaged_target_files_are_named_and_the_rest_still_load() {
    let scratch = Scratch::new();
    for name in ["vendor.toml", "before.ll", "after.ll"] {
        fs::copy(common::repository().join("docs/examples").join(name), scratch.path(name)).unwrap();
    }
    scratch.write("cut.toml", "format = ");
    scratch.write("deep.toml", format!("a = {}", "[".repeat(10_000)));
    let files = ["cut", "deep", "missing", "vendor"].map(|name| format!("--target-file {name}.toml")).join(" ");
    let ran = scratch.asfuzz(&format!("compare before.ll after.ll --json {files}"));
    assert_eq!((ran.status, &ran.json()["checks"]["infer"]["exercised"]), (2, &1.into()));
    assert_eq!(ran.stderr.matches("cannot use the target file").count(), 3, "{}", ran.stderr);
}
