//! A bug's releases in words. They claim only what was tested: a release that cannot run the case says nothing.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::findings::Outcome;
use crate::model::Release;

/// Such as `16 to 21: fails; 22 and 23: passes`.
pub fn outcomes(releases: &BTreeMap<Release, Outcome>) -> String {
    let runs = releases.iter().map(|(release, outcome)| (*release, *release, *outcome));
    let runs = runs.coalesce(|a, b| if (a.1 + 1, a.2) == (b.0, b.2) { Ok((a.0, b.1, a.2)) } else { Err((a, b)) });
    let tell = |(first, last, outcome): (Release, Release, Outcome)| match last - first {
        0 => format!("{first}: {outcome}"),
        1 => format!("{first} and {last}: {outcome}"),
        _ => format!("{first} to {last}: {outcome}"),
    };
    runs.map(tell).join("; ")
}

/// Where the reproducer began to fail, and whether it still does. Other cases may show the bug on other releases.
pub fn history(releases: &BTreeMap<Release, Outcome>) -> String {
    let with = |wanted| releases.iter().filter(move |(_, outcome)| **outcome == wanted).map(|(release, _)| *release);
    let Some((first, last)) = with(Outcome::Fails).minmax().into_option() else {
        return "This reproducer fails on no release that was tested.".to_owned();
    };
    if first == last && with(Outcome::Passes).next().is_none() {
        return format!("This reproducer fails on LLVM {first}, the only release that could be tested.");
    }
    let change = |old: Release, new: Release| {
        if old + 1 == new { format!("in LLVM {new}") } else { format!("after LLVM {old} and no later than {new}") }
    };
    let began = match with(Outcome::Passes).rfind(|release| *release < first) {
        Some(good) => format!("This reproducer began to fail {}; the bug may be older.", change(good, first)),
        None => format!("This reproducer fails already on LLVM {first}, the oldest release that could be tested."),
    };
    let pause = with(Outcome::Passes).filter(|release| (first..last).contains(release)).join(", ");
    let pause = (!pause.is_empty()).then(|| format!("It passes on {pause}, and then fails again."));
    let ended = match with(Outcome::Passes).find(|release| *release > last) {
        Some(good) => format!("It stopped failing {}.", change(last, good)),
        None => format!("It still fails on LLVM {last}, the newest that could be tested."),
    };
    [Some(began), pause, Some(ended)].into_iter().flatten().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outcome::{CannotParse, Fails, Passes};

    #[test]
    fn it_claims_only_what_was_tested() {
        let tell = |releases: &[(Release, Outcome)]| history(&releases.iter().copied().collect());
        assert_eq!(
            tell(&[(18, Passes), (19, Fails), (22, Passes)]),
            "This reproducer began to fail in LLVM 19; the bug may be older. It stopped failing after LLVM 19 and no later than 22."
        );
        assert_eq!(
            tell(&[(16, CannotParse), (22, Fails)]),
            "This reproducer fails on LLVM 22, the only release that could be tested."
        );
        assert_eq!(
            tell(&[(16, Fails), (19, Passes), (22, Fails)]),
            "This reproducer fails already on LLVM 16, the oldest release that could be tested. It passes on 19, and then fails again. \
             It still fails on LLVM 22, the newest that could be tested."
        );
        assert_eq!(tell(&[(22, Passes)]), "This reproducer fails on no release that was tested.");
    }
}
