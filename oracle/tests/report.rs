//! `asfuzz report`: merging, the reports for CI, the draft issue, and the page in a real browser.

mod common;

use std::process::Command;

use base64::Engine;
use common::{Scratch, finish, llvm, say_skipped};
use serde_json::{Value, json};

const REPRODUCER: &str = "; RUN: opt -S -passes=infer-address-spaces < %s
target triple = \"amdgcn-amd-amdhsa\"
define void @f(ptr addrspace(3) %p) {
  %cast = addrspacecast ptr addrspace(3) %p to ptr
  store volatile i8 0, ptr %cast
  ret void
}
";
const WRONG: &str = "store i8 0, ptr addrspace(3) %p";

/// Writes a finding whose id is the name of its folder, with `changes` to its record.
fn finding(scratch: &Scratch, folder: &str, changes: Value) {
    let id = folder.rsplit('/').next().unwrap();
    let mut record = json!({
        "format": 1, "id": id, "check": "infer", "kind": "miscompile", "title": format!("the bug {id}"),
        "trigger": { "pattern": ["volatile"], "edit": "volatile" },
        "repro": "repro.ll", "command": "opt -S -passes=infer-address-spaces < %s",
        "build": "LLVM 22.1.0", "releases": { "22": "fails" }, "expected": "a volatile store", "actual": "a plain one",
        "witness": { "inputs": ["%p = 0x10"], "original": "", "result": "", "parts_at": ["store volatile i8 0, ptr %cast", WRONG] },
        "wrong_operation": WRONG, "output": format!("define void @f(ptr addrspace(3) %p) {{\n  {WRONG}\n  ret void\n}}"),
    });
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    scratch.write(&format!("{folder}/{}", record["repro"].as_str().unwrap()), REPRODUCER);
    scratch.write(&format!("{folder}/finding.json"), record.to_string());
}

/// Writes the summary of a run of 100 cases.
fn run(scratch: &Scratch, path: &str, hits: &[(&str, u64)]) {
    let seen = |(id, hits): &(&str, u64)| {
        json!({ "id": id, "check": "infer", "kind": "miscompile", "title": "", "known": false, "contested": false,
                "repro": "", "hits": hits, "first_seen_s": 1.0, "expected": "", "actual": "" })
    };
    let tally = asfuzz::report::Tally { cases: 100, ..Default::default() };
    let findings: Vec<Value> = hits.iter().map(seen).collect();
    let summary = json!({ "seconds": 4.0, "seed": 1, "checks": { "infer": tally }, "findings": findings, "notes": [] });
    scratch.write(path, summary.to_string());
}

/// The cells of each finding's row in a `summary.md`.
fn rows(scratch: &Scratch, folder: &str) -> Vec<Vec<String>> {
    let text = scratch.read(&format!("{folder}/summary.md"));
    let cells = |line: &str| line.trim_matches(['|', ' ']).split(" | ").map(str::to_owned).collect();
    text.lines().filter(|line| line.contains("<br>")).map(cells).collect()
}

/// Each test case of a `junit.xml`, as `name: outcome`.
fn junit(scratch: &Scratch, folder: &str) -> Vec<String> {
    let text = scratch.read(&format!("{folder}/junit.xml"));
    let document = roxmltree::Document::parse(&text).unwrap();
    let describe = |case: roxmltree::Node| {
        let outcome =
            case.children().map(|it| it.tag_name().name()).find(|it| ["failure", "error", "skipped"].contains(it));
        format!("{}: {}", case.attribute("name").unwrap(), outcome.unwrap_or("passed"))
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(describe).collect()
}

/// The session that a draft issue's Compiler Explorer link opens.
fn explorer_session(issue: &str) -> Option<Value> {
    let state = issue.split_once("https://godbolt.org/clientstate/")?.1.split(')').next().unwrap();
    let state = base64::engine::general_purpose::URL_SAFE_NO_PAD.decode(state).unwrap();
    Some(serde_json::from_slice::<Value>(&state).unwrap()["sessions"][0].take())
}

/// Opens `out/index.html` at `fragment` in Chromium, and returns what the async function body `script` does there.
fn in_browser(scratch: &Scratch, fragment: &str, script: &str) -> Option<Value> {
    let Some(chromium) = ["chromium", "chromium-browser"].iter().find_map(|name| which::which(name).ok()) else {
        say_skipped("as chromium is not on PATH");
        return None;
    };
    let driver = format!(
        "<script>const all = (selector) => [...document.querySelectorAll(selector)];
         (async () => {{ {script} }})().catch(String).then((result) =>
           document.body.dataset.answer = btoa(String.fromCharCode(...new TextEncoder().encode(JSON.stringify(result)))));
         </script>"
    );
    let page = scratch.write("driven.html", scratch.read("out/index.html") + &driver);
    let mut command = Command::new(chromium);
    command
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"])
        .args(["--disable-component-update", "--disable-sync", "--dump-dom"])
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", scratch.path("profile").display()))
        .arg(format!("file://{}#{fragment}", page.display()));
    let ran = finish(&mut command, b"");
    let (_, answer) = ran.stdout.split_once("<body data-answer=\"").unwrap_or_else(|| panic!("{}", ran.stderr));
    let answer = base64::engine::general_purpose::STANDARD.decode(answer.split('"').next().unwrap()).unwrap();
    Some(serde_json::from_slice(&answer).unwrap())
}

/// A campaign with a bug of each state, whose ids sort against their rank.
fn varied_campaign() -> Scratch {
    let scratch = Scratch::new();
    finding(&scratch, "out/findings/a-contested", json!({ "contested": "null-arithmetic" }));
    finding(&scratch, "out/known/b-known", json!({ "releases": { "19": "fails", "22": "passes" } }));
    finding(&scratch, "out/findings/c-crash", json!({ "kind": "crash", "check": "lower", "actual": "Segfault" }));
    finding(&scratch, "out/findings/d-new", json!({}));
    run(&scratch, "out/runs/1.json", &[("d-new", 2), ("b-known", 1)]);
    scratch
}

#[test]
fn merging_counts_each_bug_and_each_run_once() {
    let scratch = Scratch::new();
    finding(&scratch, "a/findings/x", json!({ "releases": { "19": "passes", "22": "fails" } }));
    finding(&scratch, "b/known/x", json!({ "releases": { "22": "passes", "23": "fails" } }));
    run(&scratch, "a/runs/1.json", &[("x", 3)]);
    run(&scratch, "b/runs/1.json", &[("x", 3)]);
    run(&scratch, "b/runs/2.json", &[("x", 4)]);
    let expected = [["**new**", "miscompile", "the bug x<br>`x`", "19: passes; 22 and 23: fails", "7"]];
    for (arguments, folder) in [("a b --out m", "m"), ("m", "m"), ("m a --out again", "again"), ("b a", "b")] {
        assert_eq!(scratch.asfuzz(&format!("report {arguments}")).status, 1);
        assert_eq!(rows(&scratch, folder), expected, "{arguments}");
        assert!(scratch.read(&format!("{folder}/summary.md")).contains("| infer | 200 | 0 |"));
    }
    assert_eq!(scratch.read("m/findings/x/repro.ll"), REPRODUCER);
    assert!(!scratch.path("a/index.html").exists());
}

#[test]
fn duplicates_fold_into_their_root_cause() {
    let scratch = Scratch::new();
    finding(&scratch, "corpus/root", json!({ "status": "confirmed" }));
    for (id, original) in [("twin", "root"), ("twin2", "twin"), ("loop", "loop"), ("orphan", "absent")] {
        finding(&scratch, &format!("corpus/{id}"), json!({ "status": "duplicate", "duplicate_of": original }));
    }
    run(&scratch, "a/runs/1.json", &[("root", 1), ("twin", 2), ("twin2", 4), ("moved", 8)]);
    assert_eq!(scratch.asfuzz("report corpus a").status, 0);
    let hits: Vec<String> =
        rows(&scratch, "asfuzz-report").iter().map(|row| format!("{} {}", row[2], row[4])).collect();
    assert_eq!(hits, ["the bug loop<br>`loop` 0", "the bug orphan<br>`orphan` 0", "the bug root<br>`root` 7"]);
    assert!(scratch.read("asfuzz-report/summary.md").contains("no longer in the folder: moved"));
    assert!(!scratch.path("corpus/index.html").exists());
}

#[test]
fn damage_is_named_and_the_rest_is_reported() {
    let scratch = Scratch::new();
    finding(&scratch, "out/findings/whole", json!({}));
    scratch.write("out/findings/torn/finding.json", "{");
    scratch.write("out/runs/torn.json", b"\xff");
    let ran = scratch.asfuzz("report out");
    assert_eq!(ran.status, 2);
    for text in [ran.stderr, scratch.read("out/index.html"), scratch.read("out/summary.md")] {
        assert!(text.contains("findings/torn") && text.contains("runs/torn.json"), "{text}");
    }
    assert_eq!(rows(&scratch, "out").len(), 1);
    assert_eq!(junit(&scratch, "out").iter().filter(|case| case.ends_with(": error")).count(), 2);
    let missing = scratch.asfuzz("report absent");
    assert!(missing.status == 2 && missing.stderr.contains("cannot read absent"), "{}", missing.stderr);
    assert!(!scratch.path("asfuzz-report").exists());
}

#[test]
fn junit_fails_for_what_sets_the_exit_status() {
    let scratch = varied_campaign();
    assert_eq!(scratch.asfuzz("report out").status, 1);
    assert_eq!(
        junit(&scratch, "out"),
        ["cases were judged: passed", "d-new: failure", "b-known: skipped", "a-contested: skipped", "c-crash: failure"]
    );
    assert_eq!(scratch.asfuzz("report out/findings/a-contested --out one").status, 0);
    assert_eq!(scratch.asfuzz("report one --strict").status, 1);
    assert_eq!(junit(&scratch, "one"), ["a-contested: failure"]);
}

#[test]
fn an_empty_campaign_has_reports_too() {
    let scratch = Scratch::new();
    run(&scratch, "out/runs/1.json", &[]);
    assert_eq!(scratch.asfuzz("report out").status, 0);
    assert!(scratch.read("out/index.html").contains("No findings."));
    assert_eq!(junit(&scratch, "out"), ["cases were judged: passed"]);
}

#[test]
fn a_run_leaves_its_reports() {
    let (Some(_), scratch) = (llvm(22), Scratch::new()) else { return };
    let ran = scratch.asfuzz("run --llvm 22 --only infer --no-known --seed 1 --cases 32 --out out");
    assert!(ran.status == 1 && ran.stdout.contains("out/index.html"), "{}{}", ran.stdout, ran.stderr);
    let saved = std::fs::read_dir(scratch.path("out/findings")).unwrap().count();
    assert_eq!(rows(&scratch, "out").iter().filter(|row| row[4] != "0").count(), saved);
    assert_eq!(scratch.read("out/index.html").matches("<details class=\"finding\"").count(), saved);
}

#[test]
fn the_draft_issue_links_to_the_newest_failing_release() {
    let scratch = Scratch::new();
    let releases = json!({ "16": "passes", "17": "fails", "18": "passes" });
    finding(&scratch, "in/ir", json!({ "releases": releases, "command": "opt -S -passes='default<O2>' < %s" }));
    let command = "clang -cc1 -triple spirv64 -x hip -fcuda-is-device -fsyntax-only %s";
    finding(&scratch, "in/unreachable-target", json!({ "command": command }));
    scratch.asfuzz("report in --out out");
    let issue = scratch.read("out/findings/ir/report.md");
    assert!(
        issue.contains("began to fail in LLVM 17; the bug may be older. It stopped failing in LLVM 18."),
        "{issue}"
    );
    let compilers = ["opt1701", "opttrunk"].map(|id| json!({ "id": id, "options": "-S -passes=default<O2>" }));
    let session = json!({ "id": 1, "language": "llvm", "source": REPRODUCER, "compilers": compilers });
    assert_eq!(explorer_session(&issue), Some(session));
    assert_eq!(explorer_session(&scratch.read("out/findings/unreachable-target/report.md")), None);
}

#[test]
fn the_links_flags_make_the_driver_compile_for_the_same_target() {
    let (Some(toolchain), scratch) = (llvm(22), Scratch::new()) else { return };
    let Some(clang) = &toolchain.clang else { return say_skipped("as this LLVM 22 has no clang") };
    let source = scratch.write("example.cpp", "int f(void) { return 0; }\n");
    for (triple, flags) in [
        ("amdgcn-amd-amdhsa", "-target-cpu gfx900 -x cl -cl-std=CL3.0 -cl-ext=-all"),
        ("nvptx64-nvidia-cuda", "-x cuda -fcuda-is-device"),
        ("spir64", "-x c++ -fsycl-is-device"),
    ] {
        let command = format!("clang -cc1 -triple {triple} {flags} -O0 -emit-llvm -o - %s");
        finding(&scratch, &format!("in/{triple}"), json!({ "command": command, "kind": "invalid-ir" }));
        scratch.asfuzz("report in --out out");
        let session = explorer_session(&scratch.read(&format!("out/findings/{triple}/report.md"))).unwrap();
        assert_eq!(session["compilers"][0]["id"], "clang2210");
        let options = shlex::split(session["compilers"][0]["options"].as_str().unwrap()).unwrap();
        let ran = finish(Command::new(clang).args(["-g", "-S", "-o", "-"]).args(options).arg(&source), b"");
        assert!(ran.stdout.contains(&format!("target triple = \"{triple}\"")), "{command}: {}", ran.stderr);
    }
}

#[test]
fn the_filters_work_in_a_browser() {
    let scratch = varied_campaign();
    scratch.asfuzz("report out");
    let script = "
        const shown = () => all('.finding').filter((it) => it.checkVisibility()).map((it) => it.id).join(' ');
        const set = (name, value) => {
            const field = document.forms.filters[name];
            field.value = value;
            field.dispatchEvent(new Event('input', { bubbles: true }));
            return shown();
        };
        return [shown(), set('release', '22'), location.hash, set('kind', ''), set('state', 'new'), set('check', 'lower'),
                set('text', 'nowhere'), all('main > .empty')[0].checkVisibility(), set('check', '') + set('text', 'segFAULT')];";
    let Some(seen) = in_browser(&scratch, "kind=miscompile", script) else { return };
    let expected = json!([
        "d-new b-known a-contested",
        "d-new a-contested",
        "#kind=miscompile&release=22",
        "d-new c-crash a-contested",
        "d-new c-crash",
        "c-crash",
        "",
        true,
        "c-crash"
    ]);
    assert_eq!(seen, expected);
}

#[test]
fn a_linked_finding_shows_its_wrong_operation_and_copies_its_issue() {
    let scratch = varied_campaign();
    scratch.asfuzz("report out --out copy");
    scratch.asfuzz("report out");
    let script = "
        let copied;
        navigator.clipboard.writeText = async (text) => copied = text;
        all('[open] [data-copy=issue]')[0].click();
        const wrong = all('[open] .wrong');
        const [left, right] = wrong.map((line) => line.getBoundingClientRect());
        return [wrong.map((line) => line.textContent.trim()), left.top == right.top && left.right <= right.left, copied];";
    let Some(seen) = in_browser(&scratch, "open=d-new", script) else { return };
    assert_eq!(
        seen,
        json!([["store volatile i8 0, ptr %cast", WRONG], true, scratch.read("copy/findings/d-new/report.md")])
    );
}

#[test]
fn hostile_text_stays_text() {
    let text = "</script></pre>\"'><img src=x onerror=document.title=1> ``` | [a](javascript:b) ]]> \u{1b}[1m\u{1}";
    let scratch = Scratch::new();
    let mut changes = json!({
        "upstream": ["javascript:alert(1)", "https://example.org/\"onclick=\"a", "https://example.org/1"],
        "witness": { "inputs": [text], "original": text, "result": text, "parts_at": [text, text] },
    });
    for field in ["title", "note", "culprit", "contested", "build", "expected", "actual", "output", "duplicate_of"] {
        changes[field] = text.into();
    }
    finding(&scratch, "in/x", changes);
    scratch.write("in/x/repro.ll", text);
    scratch.asfuzz("report in --out out");
    assert_eq!(junit(&scratch, "out"), ["x: skipped"]);
    assert_eq!(rows(&scratch, "out")[0].len(), 5);
    let issue = scratch.read("out/findings/x/report.md");
    let prose: String = issue.split("````").step_by(2).collect();
    assert!(
        prose.contains("\\<img") && !prose.replace("\\<", "").contains("<img") && !prose.contains(" [a]"),
        "{prose}"
    );
    let script = "return [all('img, [src], link').length, all('script').length, all('pre.reproducer')[0].textContent,
                          all('dd a').map((link) => link.href)];";
    let Some(seen) = in_browser(&scratch, "text=%3Cimg%20src%3Dx%3E", script) else { return };
    assert_eq!(seen, json!([0, 2, text, ["https://example.org/1"]]));
}
