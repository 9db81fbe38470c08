//! A Compiler Explorer link, made offline: its `/clientstate/` address holds the whole session as JSON in base64.
//!
//! The site's compilers are named by rule, as it cannot be asked. It runs clang's driver, so flags for `clang -cc1` are
//! translated, and a case whose target the driver cannot be given gets no link.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use itertools::Itertools;
use serde_json::json;

use crate::findings::{Finding, Outcome};
use crate::judge::Kind;
use crate::model::{NEWEST, Release};

/// Opens the reproducer on the newest release that has the bug, and on trunk.
pub fn explorer_link(Finding { record, reproducer }: &Finding) -> Option<String> {
    let words = shlex::split(&record.command)?;
    let words = words.iter().map(String::as_str).filter(|word| !["<", "%s"].contains(word)).collect_vec();
    let (language, tool, trunk, flags) = match words.as_slice() {
        ["opt", flags @ ..] => ("llvm", "opt", "opttrunk", flags.to_vec()),
        ["clang", "-cc1", flags @ ..] => ("c++", "clang", "clang_trunk", driver_flags(flags)?),
        _ => return None,
    };
    let options = flags.iter().map(|flag| quoted(flag)).collect::<Option<Vec<_>>>()?.join(" ");
    let compiler = |release: Option<Release>| {
        // A released driver turns the verifier off. The flag that keeps it on came with 18.
        let verifies = tool == "clang" && record.kind == Kind::InvalidIr && release.is_none_or(|release| release >= 18);
        let id = release.map_or(trunk.to_owned(), |release| format!("{tool}{}", first_version(release)));
        json!({ "id": id, "options": options.clone() + if verifies { " -fverify-intermediate-code" } else { "" } })
    };
    let failing = record.releases.range(..=NEWEST).rfind(|(_, outcome)| **outcome == Outcome::Fails);
    let compilers = failing.map(|(release, _)| Some(*release)).into_iter().chain([None]).map(compiler).collect_vec();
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

fn driver_flags<'a>(cc1: &[&'a str]) -> Option<Vec<&'a str>> {
    let value = |flag: &str| cc1.iter().copied().skip_while(|word| *word != flag).nth(1);
    let (triple, language) = (value("-triple")?, value("-x")?);
    // The site adds `-g`.
    let mut flags = vec!["-g0", "-x", language];
    flags.extend(match (language, cc1.contains(&"-fcuda-is-device"), triple.split('-').next()?) {
        // The driver chooses the device's triple by the language.
        ("cuda", true, "nvptx64") | ("hip", true, "amdgcn") => vec!["--cuda-device-only", "-nogpuinc", "-nogpulib"],
        ("cuda" | "hip", true, _) | ("hlsl", ..) => return None,
        ("cuda" | "hip", false, _) => vec!["-target", triple, "--cuda-host-only", "-nogpuinc", "-nogpulib"],
        (.., "amdgcn") => vec!["-target", triple, "-nogpulib"],
        _ => vec!["-target", triple],
    });
    let mut words = cc1.iter().copied();
    while let Some(word) = words.next() {
        match word {
            "-o" | "-triple" | "-x" => drop(words.next()),
            "-fsyntax-only" | "-emit-llvm" | "-O0" => flags.push(word),
            // The driver declares OpenCL's builtins unasked.
            _ if word.starts_with("-cl-std=") => flags.extend([word, "-cl-no-stdinc"]),
            _ => flags.extend(["-Xclang", word]),
        }
    }
    Some(flags)
}
