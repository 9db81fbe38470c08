//! Real code raises no false alarm and no refusal. `scripts/fetch-real-code` gets it; none is committed.

mod common;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use common::Scratch;

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let below = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    entries.flat_map(below).filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

fn fetched(extension: &str) -> Option<Vec<PathBuf>> {
    let found = files(&common::repository().join("target/real-code"), extension);
    if found.is_empty() {
        assert!(std::env::var_os("ASFUZZ_REQUIRE_LLVM").is_none(), "run scripts/fetch-real-code target/real-code");
        common::say_skipped("as the real code is not fetched");
    }
    Some(found).filter(|found| !found.is_empty())
}

fn assert_clean(scratch: &Scratch, files: &[PathBuf], least_rewritten: u64) {
    let ran = common::finish(scratch.command("check --llvm 22 --json").args(files), b"");
    assert_eq!(ran.status, 0, "{}{:?}", ran.stderr, ran.findings());
    let tally = &ran.json()["checks"]["infer"];
    let [cases, undecided, rewritten] = ["cases", "undecided", "rewritten"].map(|field| tally[field].as_u64().unwrap());
    assert!(rewritten >= least_rewritten && undecided * 20 <= rewritten.min(cases), "{tally}");
}

#[test]
fn debians_opencl_kernels_are_judged_right() {
    let Some((toolchain, kernels)) = common::llvm(22).zip(fetched("cl")) else { return };
    let scratch = Scratch::new();
    let mut modules = Vec::new();
    for (number, kernel) in kernels.iter().enumerate() {
        for triple in ["amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"] {
            let [plain, promoted] =
                ["plain", "sroa"].map(|stage| scratch.path(&format!("{number}-{triple}-{stage}.ll")));
            let mut clang = Command::new(toolchain.clang.as_ref().unwrap());
            clang.args([
                "-cl-std=CL2.0",
                "-nogpulib",
                "-O0",
                "-Xclang",
                "-disable-O0-optnone",
                "-S",
                "-emit-llvm",
                "-target",
                triple,
            ]);
            clang.args((number % 4 == 0).then_some("-g")).arg(kernel).arg("-o").arg(&plain).stderr(Stdio::null());
            // Some kernels need macros that their programs define.
            if clang.status().unwrap().success() {
                let mut opt = Command::new(toolchain.opt.as_ref().unwrap());
                assert!(
                    opt.args(["-S", "-passes=sroa"]).arg(&plain).arg("-o").arg(&promoted).status().unwrap().success()
                );
                modules.extend([plain, promoted]);
            }
        }
    }
    assert_clean(&scratch, &modules, 1000);
}

#[test]
fn libclc_is_judged_right() {
    let Some((_, libraries)) = common::llvm(22).zip(fetched("bc")) else { return };
    assert_clean(&Scratch::new(), &libraries, 10);
}
