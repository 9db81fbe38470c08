//! A Compiler Explorer link, made offline: its `/clientstate/` address holds the whole session as JSON in base64.
//!
//! The site's compilers are named by rule, as it cannot be asked. It runs clang's driver, so flags for `clang -cc1` are
//! translated.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use itertools::Itertools;
use serde_json::json;

use crate::findings::{Finding, Outcome};
use crate::model::{NEWEST, Release};

/// Opens the reproducer on the newest release that has the bug, and on trunk.
pub fn explorer_link(Finding { record, reproducer }: &Finding) -> Option<String> {
    let words = shlex::split(&record.command)?;
    let words = words.iter().map(String::as_str).filter(|word| !["<", "%s"].contains(word)).collect_vec();
    let (language, tool, trunk, flags) = match words.as_slice() {
        ["opt", flags @ ..] => ("llvm", "opt", "opttrunk", flags.to_vec()),
        ["clang", "-cc1", flags @ ..] => ("c++", "clang", "clang_trunk", driver_flags(flags)),
        _ => return None,
    };
    let options = flags.iter().map(|flag| quoted(flag)).collect::<Option<Vec<_>>>()?.join(" ");
    let failing = record.releases.iter().rfind(|(release, outcome)| **outcome == Outcome::Fails && **release <= NEWEST);
    let ids =
        failing.map(|(release, _)| format!("{tool}{}", first_version(*release))).into_iter().chain([trunk.into()]);
    let compilers = ids.map(|id| json!({ "id": id, "options": options })).collect_vec();
    let state =
        json!({ "sessions": [{ "id": 1, "language": language, "source": reproducer, "compilers": compilers }] });
    Some(format!("https://godbolt.org/clientstate/{}", URL_SAFE_NO_PAD.encode(state.to_string())))
}

/// `shlex` would quote every flag that has a `=`.
fn quoted(flag: &str) -> Option<String> {
    if shlex::split(flag)? == [flag] { Some(flag.to_owned()) } else { Some(shlex::try_quote(flag).ok()?.into()) }
}

/// The version that a release first came out as, without its dots.
fn first_version(release: Release) -> String {
    match release {
        ..=16 => format!("{release}00"),
        17 => "1701".to_owned(),
        _ => format!("{release}10"),
    }
}

fn driver_flags<'a>(cc1: &[&'a str]) -> Vec<&'a str> {
    // The site adds `-g`.
    let (mut flags, mut words) = (vec!["-g0"], cc1.iter().copied());
    let is_device = cc1.contains(&"-fcuda-is-device");
    let is_offload = cc1.windows(2).any(|pair| matches!(pair, ["-x", "cuda" | "hip"]));
    if is_offload {
        flags.extend([if is_device { "--cuda-device-only" } else { "--cuda-host-only" }, "-nogpuinc", "-nogpulib"]);
    }
    while let Some(word) = words.next() {
        match word {
            "-o" => drop(words.next()),
            "-fcuda-is-device" => {}
            // The driver takes the host's triple, and chooses the device's by the language.
            "-triple" if is_device => drop(words.next()),
            "-aux-triple" if !is_device => drop(words.next()),
            "-triple" | "-aux-triple" => flags.extend(words.next().into_iter().flat_map(|triple| ["-target", triple])),
            "-x" => flags.extend(words.next().into_iter().flat_map(|language| ["-x", language])),
            "-fsyntax-only" | "-emit-llvm" | "-O0" => flags.push(word),
            _ if word.starts_with("-std=") || word.starts_with("-cl-std=") => flags.push(word),
            _ => flags.extend(["-Xclang", word]),
        }
    }
    if !is_offload && cc1.iter().any(|word| word.starts_with("amdgcn")) {
        flags.push("-nogpulib");
    }
    // The driver declares OpenCL's builtins unasked.
    if cc1.iter().any(|word| word.starts_with("-cl-std=")) {
        flags.push("-cl-no-stdinc");
    }
    flags
}
