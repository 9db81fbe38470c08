//! Judges every function of a module that is given as a file: a user's, or a saved reproducer.
//!
//! The original is taken as LLVM prints it back, so that upgrades of old syntax are not mistaken for the pass's work,
//! and bitcode needs no reader of ours.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::lit::lost_use;
use crate::checks::{Refused, Setup, Unavailable};
use crate::generate::ir::{Config, IrCase};
use crate::ir::{self, Definition, Module};
use crate::judge::{Failure, GenericUse, Judged, Kind, Rewriter, Verdict, generic_uses, judge_rewrite};
use crate::model::Reason;
use crate::model::machine::{Effort, Program};
use crate::model::{Platform, Target, Targets, pipeline};
use crate::toolchain::batch::{Answer, Batch};
use crate::toolchain::engine::{Care, Engine, EngineKind, Reply, Settings};
use crate::toolchain::{Patience, Toolchain};

/// The steps that the functions of a module share, beyond a few runs of each.
const SHARED_STEPS: u64 = 40_000;

/// One function's verdict.
#[derive(Clone, Debug)]
pub struct Checked {
    pub name: SmolStr,
    pub instructions: u64,
    pub judged: Judged,
}

pub struct ModuleJudge {
    pub toolchain: Toolchain,
    pub engine: EngineKind,
    targets: Targets,
    has_baseline: bool,
}

/// What a result is held to.
#[derive(Clone, Copy)]
pub(super) struct Standard {
    rewriter: Rewriter,
    /// Whether to note what became of each generic use.
    lists_uses: bool,
}

/// A module that was judged.
pub struct Examined {
    /// One for each definition, and one more if the module fails only as a whole.
    pub functions: Vec<Checked>,
    pub triple: SmolStr,
    config: Arc<Config>,
    passes: SmolStr,
    definitions: Vec<Definition>,
}

impl Examined {
    /// A function as a case of its own, which lacks the module's other functions, metadata and most attributes.
    pub fn case(&self, index: usize) -> Option<IrCase> {
        let mut function = self.definitions.get(index)?.function.clone().ok()?;
        function.rename();
        function.traits -= ir::Traits::INTERNAL;
        Some(IrCase { config: self.config.clone(), passes: self.passes.clone(), function })
    }

    /// The numbers of the functions that fail: the gravest failure first, and then the smallest function.
    pub fn failing(&self) -> Vec<usize> {
        let failing = self.functions.iter().positions(|it| it.judged.verdict.failure().is_some());
        failing
            .sorted_by_key(|index| {
                (gravity(&self.functions[*index].judged.verdict), self.functions[*index].instructions)
            })
            .collect()
    }
}

impl ModuleJudge {
    pub fn new(toolchain: &Toolchain, setup: &Setup) -> Result<Self> {
        let engines = toolchain.engines();
        let fastest =
            *engines.first().ok_or_else(|| Unavailable(format!("{toolchain} has neither opt nor libLLVM")))?;
        let engine = setup.engine.unwrap_or(fastest);
        ensure!(engines.contains(&engine), "{toolchain} has no {engine} engine");
        Ok(Self {
            toolchain: toolchain.clone(),
            engine,
            targets: setup.targets.clone(),
            has_baseline: setup.baseline.is_some(),
        })
    }

    /// For confirming, the stock `opt` if there is one.
    pub fn engine(&self, patience: Patience) -> Box<dyn Engine> {
        let (kind, triples) = match patience {
            Patience::Screening => {
                (self.engine, self.targets.variants().map(|(_, variant)| variant.triple.clone()).unique().collect())
            }
            Patience::Confirming | Patience::Reporting => {
                (self.toolchain.engines().pop().unwrap_or(self.engine), Vec::new())
            }
        };
        self.toolchain.engine(kind, patience, triples)
    }

    pub(super) fn standard(&self, passes: &str) -> Standard {
        if pipeline::is_inference(passes) {
            Standard { rewriter: Rewriter::Inference(self.toolchain.release), lists_uses: self.has_baseline }
        } else {
            Standard { rewriter: Rewriter::Other, lists_uses: false }
        }
    }

    /// The module as this release prints it.
    pub fn normalize(engine: &mut dyn Engine, bytes: &[u8], settings: &Settings) -> Result<String> {
        ensure!(
            bytes.len() <= ir::MAX_BYTES,
            Refused(format!("a module may have at most {} MiB", ir::MAX_BYTES >> 20))
        );
        match engine.run(bytes, &Settings { passes: "verify".into(), ..settings.clone() }, Care::Exact)? {
            Reply::Rewritten { text, .. } => Ok(text),
            Reply::Refused(words) | Reply::Broken(words) => Err(Refused(words).into()),
            Reply::Died(death) => {
                Err(Refused(format!("LLVM fails while reading it: {}", Failure::from(death).actual)).into())
            }
        }
    }

    pub fn judge(&self, engine: &mut dyn Engine, bytes: &[u8], settings: &Settings) -> Result<Examined> {
        let reply = engine.run(bytes, settings, Care::Echo)?;
        self.examine(engine, bytes, settings, reply)
    }

    /// The verdict on a reproducer. Upgrading an old intrinsic drops its bundles, and passing without them is no fix.
    pub(super) fn judge_saved(&self, engine: &mut dyn Engine, text: &str, settings: &Settings) -> Result<Verdict> {
        let bundles = |definitions: &[Definition]| -> usize {
            let insts = definitions.iter().flat_map(|it| &it.function).flat_map(ir::Function::insts);
            insts.filter_map(ir::Inst::call).map(|call| call.bundles.len()).sum()
        };
        let (as_written, bytes) = (ir::parse(text).unwrap_or_default().definitions, text.as_bytes());
        let (mut checked, is_whole) = match (engine.run(bytes, settings, Care::Echo)?, &as_written[..]) {
            // There is no result to compare and no other function to blame, so LLVM need not print it back.
            (Reply::Broken(words), [only]) => {
                (vec![Checked { judged: failure_of(Answer::Broken(words)), ..unjudged(only) }], true)
            }
            // A pass may refuse a case that the release can read.
            (Reply::Refused(words), _)
                if Self::normalize(engine, bytes, settings).is_ok() && knows_the_passes(engine, text, settings)? =>
            {
                return Ok(Verdict::Undecided(Reason::Refused.at(words)));
            }
            (reply, _) => {
                let examined = self.examine(engine, bytes, settings, reply)?;
                if examined.functions.is_empty() && !as_written.is_empty() {
                    return Ok(Reason::NotInOutput.into());
                }
                (examined.functions, bundles(&examined.definitions) >= bundles(&as_written))
            }
        };
        add_broken_output(engine, bytes, settings, &mut checked)?;
        let verdict = worst(checked);
        ensure!(
            is_whole || verdict.failure().is_some(),
            Refused("LLVM drops an operand bundle as it reads the case".into())
        );
        Ok(verdict)
    }

    /// Goes on from the reply to a run with [`Care::Echo`].
    fn examine(
        &self,
        engine: &mut dyn Engine,
        bytes: &[u8],
        settings: &Settings,
        mut reply: Reply,
    ) -> Result<Examined> {
        let text = match &mut reply {
            Reply::Rewritten { echo, .. } => echo.take().unwrap_or_default(),
            Reply::Refused(words) => return Err(Refused(std::mem::take(words)).into()),
            _ => Self::normalize(engine, bytes, settings)?,
        };
        let module = ir::parse(&text)
            .map_err(|error| anyhow!("cannot read the module as LLVM prints it: {}", error.located(&text)))?;
        let errors = module.definitions.iter().filter_map(|it| Some((&it.name, it.function.as_ref().err()?)));
        if let Some((name, error)) = errors.into_iter().find(|(_, error)| error.is_too_deep()) {
            bail!("in @{name}: {error}");
        }
        // Validity can be judged on any target, and a function that is left alone is right.
        let mut targets = self.targets.clone();
        module
            .triple
            .iter()
            .filter(|triple| self.targets.for_triple(triple).is_none())
            .for_each(|triple| targets.add(Target::undescribed(triple)));
        let platform = platform_of(&targets, &module, settings)?;
        ensure!(
            !matches!(reply, Reply::Rewritten { .. }) || engine.has_target(&platform.triple)?,
            Unavailable(format!("{} lacks the target {}", self.toolchain, platform.triple))
        );
        let mut checked = module.definitions.iter().map(unjudged).collect_vec();
        let names = module.definitions.iter().map(|definition| &*definition.name).collect_vec();
        let hollowed = |members: &[usize]| module.hollow(&text, |index| members.binary_search(&index).is_ok());
        let wanted_use = str::from_utf8(bytes).ok().and_then(lost_use);
        let mut standard = self.standard(&settings.passes);
        standard.lists_uses |= wanted_use.is_some();
        let mut failed_alone = false;
        let answer = &mut |index: usize, answer: Answer| {
            failed_alone |= matches!(answer, Answer::Broken(_) | Answer::Died(_));
            match (&module.definitions[index].function, answer) {
                (Ok(function), answer) => {
                    let (before, effort) = (Program { function, symbols: &module.symbols }, effort(&module, function));
                    checked[index].judged = judge_answer(&platform, before, answer, standard, effort);
                }
                // These need no reading of the function.
                (Err(_), answer @ (Answer::Broken(_) | Answer::Died(_))) => checked[index].judged = failure_of(answer),
                (Err(_), _) => {}
            }
        };
        let members = (0..names.len()).collect_vec();
        let whole = match &reply {
            Reply::Broken(words) => Some(Answer::Broken(words.clone())),
            Reply::Died(death) => Some(Answer::Died(death.clone())),
            _ => None,
        };
        if !members.is_empty() {
            Batch { engine, settings, care: Care::Exact, names: &names, module: &hollowed, answer }
                .settle(&members, reply)?;
        }
        if let Some(answer) = whole.filter(|_| !failed_alone) {
            checked.push(Checked {
                name: "(the module as a whole)".into(),
                instructions: 0,
                judged: failure_of(answer),
            });
        }
        if let Some(judged) = checked.first_mut().map(|first| &mut first.judged)
            && let Some(GenericUse::Left(failure)) = wanted_use.and_then(|index| judged.generic_uses.get(index))
            && judged.verdict.rules_out(Kind::LostInference)
        {
            judged.verdict = Verdict::Fail(failure.clone());
        }
        let (Module { symbols, definitions, .. }, triple) = (module, platform.triple.clone());
        let config = Arc::new(Config { platform, symbols });
        Ok(Examined { functions: checked, triple, config, passes: settings.passes.clone(), definitions })
    }
}

/// Whether the pipeline runs on a module that has only the head of `text`.
fn knows_the_passes(engine: &mut dyn Engine, text: &str, settings: &Settings) -> Result<bool> {
    let head = &text.as_bytes()[..ir::parse_head(text).end];
    Ok(!matches!(engine.run(head, settings, Care::Exact)?, Reply::Refused(_)))
}

/// Shows each invalid result in its failure.
fn add_broken_output(
    engine: &mut dyn Engine,
    bytes: &[u8],
    settings: &Settings,
    checked: &mut [Checked],
) -> Result<()> {
    let mut invalid = checked
        .iter_mut()
        .filter_map(|it| match &mut it.judged.verdict {
            Verdict::Fail(failure) if failure.kind == Kind::InvalidIr => Some((&it.name, failure)),
            _ => None,
        })
        .peekable();
    // Printing broken IR can crash, and then there is just nothing to show.
    if invalid.peek().is_some()
        && let Reply::Rewritten { text, .. } = engine.run(bytes, settings, Care::Unverified)?
    {
        let definitions = ir::parse(&text).unwrap_or_default().definitions;
        let spans: FxHashMap<SmolStr, _> = definitions.into_iter().map(|it| (it.name, it.span)).collect();
        invalid.for_each(|(name, failure)| failure.output = spans.get(name).map(|span| text[span.clone()].to_owned()));
    }
    Ok(())
}

/// The platform that a module is for. `settings` override what it says.
pub fn platform_of(targets: &Targets, module: &Module, settings: &Settings) -> Result<Platform> {
    let given = |setting: &SmolStr| Some(setting.clone()).filter(|text| !text.is_empty());
    let triple = given(&settings.triple).or(module.triple.clone());
    let triple = triple.context("it names no target: give it a `target triple`, or pass --target")?;
    targets.platform(&triple, given(&settings.datalayout).or(module.datalayout.clone()).as_deref())
}

fn effort(module: &Module, function: &ir::Function) -> Effort {
    Effort {
        steps: SHARED_STEPS / module.definitions.len() as u64 + 2 * function.size() as u64,
        overtime: 8,
        witness: true,
    }
}

fn unjudged(definition: &Definition) -> Checked {
    let (instructions, doubt) = match &definition.function {
        Ok(function) => (function.size() as u64, Reason::NotInOutput.into()),
        Err(error) => (0, Reason::UnknownSyntax.at(&error.message)),
    };
    Checked { name: definition.name.clone(), instructions, judged: doubt.into() }
}

fn failure_of(answer: Answer) -> Judged {
    let verdict = match answer {
        Answer::Broken(words) => Verdict::from(Failure::invalid_ir("the result passes the verifier", words)),
        Answer::Died(death) => Failure::from(death).into(),
        Answer::None(doubt) => return doubt.into(),
        Answer::Rewritten { .. } => Verdict::Valid,
    };
    Judged { rewritten: true, ..verdict.into() }
}

pub(super) fn judge_answer(
    platform: &Platform,
    before: Program,
    answer: Answer,
    Standard { rewriter, lists_uses }: Standard,
    effort: Effort,
) -> Judged {
    let Answer::Rewritten { function, symbols, text, span } = answer else { return failure_of(answer) };
    let mut judged = judge_rewrite(platform, before, Program { function, symbols }, text, rewriter, effort);
    if let (Verdict::Fail(failure), true) = (&mut judged.verdict, effort.witness) {
        failure.output = Some(text[span.clone()].to_owned());
    }
    if lists_uses {
        judged.generic_uses = generic_uses(platform, before.function, function, text);
        for generic in judged.generic_uses.iter_mut().filter(|_| effort.witness) {
            if let GenericUse::Left(failure) = generic {
                failure.output = Some(text[span.clone()].to_owned());
            }
        }
    }
    judged
}

/// Judges each function of `before`, which must be valid, against its namesake in `after`. It needs no LLVM.
pub fn compare_modules(
    targets: &Targets,
    before: &Module,
    after: &Module,
    after_text: &str,
    settings: &Settings,
) -> Result<Vec<Checked>> {
    let platform = platform_of(targets, before, settings)?;
    let rewriter = if settings.passes.is_empty() || pipeline::is_inference(&settings.passes) {
        Rewriter::Unknown
    } else {
        Rewriter::Other
    };
    let results: FxHashMap<&str, &Definition> =
        after.definitions.iter().map(|definition| (&*definition.name, definition)).collect();
    let compare = |definition: &Definition| {
        let (function, result) = (definition.function.as_ref().ok()?, results.get(&*definition.name)?);
        let rewritten = result.function.as_ref().ok()?;
        let answer = match ir::verify_in(rewritten, &after.symbols) {
            Ok(()) => Answer::Rewritten {
                function: rewritten,
                symbols: &after.symbols,
                text: after_text,
                span: result.span.clone(),
            },
            Err((at, rule)) => Answer::Broken(format!("{rule}\n  {}", rewritten.show(&rewritten[at]))),
        };
        Some(judge_answer(
            &platform,
            Program { function, symbols: &before.symbols },
            answer,
            Standard { rewriter, lists_uses: false },
            effort(before, function),
        ))
    };
    let checked = |definition| {
        let blank = unjudged(definition);
        Checked { judged: compare(definition).unwrap_or(blank.judged), ..blank }
    };
    Ok(before.definitions.iter().map(checked).collect())
}

fn gravity(verdict: &Verdict) -> impl Ord + use<> {
    match verdict {
        Verdict::Fail(failure) => (0, failure.contested.is_some(), Some(failure.kind)),
        Verdict::Undecided(_) => (1, false, None),
        Verdict::Valid => (2, false, None),
        Verdict::Right => (3, false, None),
    }
}

/// The verdict on a module: its gravest failure, or else a reason for doubt, or else agreement.
pub fn worst(checked: Vec<Checked>) -> Verdict {
    let verdicts = checked.into_iter().map(|function| function.judged.verdict);
    verdicts.min_by_key(gravity).unwrap_or(Reason::NoFunction.into())
}
