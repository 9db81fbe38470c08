//! Finds the guilty pass of a pipeline, and which of its passes change anything.
//!
//! The toolchain says what the pipeline is made of. Bisection finds the shortest start of it that fails, whose last pass is
//! the guilty one. The case then becomes that pass alone on the function as it reaches the pass. Where that does not fail,
//! as it needs a cached analysis or metadata that a case cannot hold, the first function stays, with the steps that it needs.

use std::sync::{Arc, PoisonError};

use anyhow::Result;
use itertools::Itertools;
use smol_str::{SmolStr, ToSmolStr};

use super::Infer;
use crate::checks::{Changes, Check, Isolated};
use crate::findings::Triggered;
use crate::generate::ir::{Config, IrCase};
use crate::ir;
use crate::judge::{Failure, Judged, Kind};
use crate::model::Platform;
use crate::model::pipeline::{self, Pipeline};
use crate::reduce::plainer_pipelines;
use crate::toolchain::batch::Answer;
use crate::toolchain::engine::Engine;

/// What a pipeline goes by in a count of changes.
pub fn pipeline_label(passes: &str) -> &str {
    pipeline::passes(passes).exactly_one().unwrap_or(passes)
}

impl Infer {
    /// A pipeline that cannot be expanded may hold any pass.
    pub(super) fn may_run(&self, platform: &Platform, passes: &SmolStr, pass: &str) -> bool {
        if pipeline::is_one_pass(passes) {
            return pipeline::last_pass(passes) == pass;
        }
        self.steps(platform, passes).0.iter().any(|step| step.pass() == Some(pass) || pipeline::is_alias(&step.text))
    }

    /// The steps of a pipeline, with those that `default<O2>` and its kin stand for if the toolchain can tell.
    fn steps(&self, platform: &Platform, passes: &SmolStr) -> Arc<Pipeline> {
        let mut expanded = self.expanded.lock().unwrap_or_else(PoisonError::into_inner);
        let steps = expanded.entry((platform.triple.clone(), passes.clone())).or_insert_with_key(|(triple, passes)| {
            let has_alias = pipeline::passes(passes).any(pipeline::is_alias);
            // A toolchain that cannot be started at all is an error of the next batch.
            let told = has_alias.then(|| self.modules.toolchain.expand(triple, passes).ok().flatten()).flatten();
            told.unwrap_or_else(|| Pipeline::parse(passes)).into()
        });
        steps.clone()
    }

    pub(super) fn find_guilty_pass(
        &self,
        engine: &mut Box<dyn Engine>,
        case: &IrCase,
        failure: &Failure,
    ) -> Result<Option<Isolated<IrCase>>> {
        let steps = self.steps(&case.config.platform, &case.passes);
        let prefixes = steps.prefixes();
        // One pass may leave invalid IR, and the next crash on it.
        let fails = |engine: &mut _, case: &IrCase| -> Result<Option<Failure>> {
            let verdict = self.judge_for(engine, std::slice::from_ref(case), &failure.family())?.remove(0).verdict;
            Ok(verdict.into_failure().filter(|found| found.contested == failure.contested))
        };
        let (mut passing, mut failing) = (0, prefixes.len());
        let mut found = None;
        while passing < failing {
            let middle = (passing + failing) / 2;
            match fails(engine, &case.under(&prefixes[middle]))? {
                Some(failure) => (failing, found) = (middle, Some(failure)),
                None => passing = middle + 1,
            }
        }
        let Some(mut failure) = found else { return Ok(None) };
        let (prefix, mut guilty) = (&prefixes[failing], case.under(&prefixes[failing]));
        let others = steps.filtered(|_, step| step.pass() != Some(guilty.pass()));
        let rest = (!others.prefixes().is_empty()).then(|| case.under(&others));

        let last = prefix.0.len() - 1;
        let input = match failing.checked_sub(1) {
            Some(previous) => self.result_as_case(engine, &case.under(&prefixes[previous]))?,
            None => None,
        };
        if let Some(input) = input {
            let alone = input.under(prefix.filtered(|index, step| index == last || step.text.starts_with("require<")));
            let verdict = self.judge_for(engine, std::slice::from_ref(&alone), &failure.family())?.remove(0).verdict;
            match verdict.into_failure() {
                Some(again) if again.contested == failure.contested => (guilty, failure) = (alone, again),
                // An earlier pass made the contested operation, as when an `add` becomes a GEP.
                Some(again) if failure.kind == Kind::Miscompile && again.contested.is_some() => {
                    return Ok(Some(Isolated { case: alone, failure: again, rest }));
                }
                _ => {}
            }
        }
        'shorter: loop {
            for passes in plainer_pipelines(&guilty.passes) {
                if let Some(again) = fails(engine, &guilty.under(&passes))? {
                    (guilty, failure) = (guilty.under(passes), again);
                    continue 'shorter;
                }
            }
            return Ok(Some(Isolated { case: guilty, failure, rest }));
        }
    }

    /// What a case's pipeline makes of it, as another case.
    fn result_as_case(&self, engine: &mut Box<dyn Engine>, case: &IrCase) -> Result<Option<IrCase>> {
        let mut printed = None;
        self.ask(&mut **engine, &[case], &case.passes, &mut |_, answer| {
            if let Answer::Rewritten { function, symbols, .. } = answer {
                printed = Some(ir::print_module(case.config.platform.header(), &[("f", function, symbols)]));
            }
        })?;
        // Read back from our own print, it has no trace of the metadata and attributes that a case cannot hold.
        let Some(mut module) = printed.and_then(|text| ir::parse(&text).ok()) else { return Ok(None) };
        let function = module.definitions.remove(0).function.ok();
        let config = Arc::new(Config { platform: case.config.platform.clone(), symbols: module.symbols });
        Ok(function.map(|mut function| {
            function.rename();
            IrCase { config, passes: case.passes.clone(), function }
        }))
    }

    /// `cases` share a module.
    pub(super) fn count_changes_in(
        &self,
        engine: &mut dyn Engine,
        cases: &[&IrCase],
        verdicts: &mut [&mut Judged],
        each_pass: bool,
        changes: &mut Changes,
    ) -> Result<()> {
        let passes = &cases[0].passes;
        let mut printed = |cases: &[&IrCase], passes: &SmolStr| -> Result<Vec<Option<String>>> {
            let mut texts = vec![None; cases.len()];
            self.ask(engine, cases, passes, &mut |index, answer| {
                if let Answer::Rewritten { text, span, .. } = answer {
                    texts[index] = Some(text[span].to_owned());
                }
            })?;
            Ok(texts)
        };
        let unsure = verdicts.iter().positions(|judged| judged.maybe_by_reading).collect_vec();
        if !unsure.is_empty() {
            let cases = unsure.iter().map(|index| cases[*index]).collect_vec();
            let (as_read, results) = (printed(&cases, &"verify".into())?, printed(&cases, passes)?);
            for (index, _) in unsure.iter().zip(as_read.iter().zip(&results)).filter(|(_, (old, new))| old == new) {
                (verdicts[*index].rewritten, verdicts[*index].exercised) = (false, false);
            }
        }
        let changed = verdicts.iter().filter(|judged| judged.rewritten).count();
        *changes.entry(pipeline_label(passes).into()).or_default() += changed as u64;
        if each_pass && pipeline_label(passes) == passes && pipeline::passes(passes).nth(1).is_some() {
            let mut before = printed(cases, &"verify".into())?;
            for prefix in Pipeline::parse(passes).prefixes().iter().map(ToSmolStr::to_smolstr) {
                let after = printed(cases, &prefix)?;
                let changed = before.iter().zip(&after).filter(|(old, new)| old.is_some() && old != new).count();
                *changes.entry(pipeline::last_pass(&prefix).into()).or_default() += changed as u64;
                before = after;
            }
        }
        Ok(())
    }
}
