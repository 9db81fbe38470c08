//! The `infer` check: is what LLVM's passes make of a function valid, rightly inferred, and the same in behaviour?

mod isolate;
mod lit;
mod module;
mod run_lines;

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use self::isolate::pipeline_label;
pub use self::lit::pattern as line_pattern;
pub use self::module::{Checked, Examined, ModuleJudge, compare_modules, platform_of, worst};
pub use self::run_lines::RunLines;
use super::{Changes, Check, Isolated, Reproducer, Setup, Unavailable, entropy};
use crate::findings::{CheckName, Triggered};
use crate::generate::Dice;
use crate::generate::ir::{Config, IrCase, generate};
use crate::ir::print_module;
use crate::judge::{Failure, Family, Judged, Kind, Verdict};
use crate::model::machine::Effort;
use crate::model::pipeline::{self, Pipeline};
use crate::model::{Platform, Reason, Release, Target};
use crate::toolchain::batch::{Answer, Batch};
use crate::toolchain::engine::{Care, Engine, EngineKind, Reply, Settings};
use crate::toolchain::{Patience, Toolchain};

/// The value of `--passes` that stands for the documented set of other pipelines.
pub const OTHER_PASSES: &str = "others";

/// Enough input for nearly any case.
const CASE_BYTES: usize = 384;

/// An input from libFuzzer is the choice of a platform and a pipeline, and then its first case.
pub const CHOICE_BYTES: usize = 4;

/// Its last bytes are also the seed of that case's siblings, which share the cost of a run and of a module.
pub const SEED_BYTES: usize = size_of::<u64>();

const CASES_PER_INPUT: u64 = 256;

/// About a dozen inputs for a case of the usual size.
const SCREENING: Effort = Effort { steps: 240, overtime: 3, witness: false };

/// Enough to keep a witness in sight while its inputs change places.
const REDUCING_STEPS: u64 = 2000;

/// A module holds at most this many cases.
const LARGEST_BATCH: usize = 4096;

/// A platform, and the pipelines that the toolchain can run on it.
struct Subject {
    config: Arc<Config>,
    pipelines: Vec<SmolStr>,
}

pub struct Infer {
    modules: ModuleJudge,
    releases: RangeInclusive<Release>,
    subjects: Vec<Subject>,
    /// The engine that was started to probe the toolchain, kept for the first session.
    started: Mutex<Option<Box<dyn Engine>>>,
    /// The steps of each pipeline, by triple and pipeline.
    expanded: Mutex<FxHashMap<(SmolStr, SmolStr), Arc<Pipeline>>>,
}

fn case_bytes(seed: u64, index: u64) -> [u8; CASE_BYTES] {
    let mut bytes = [0; CASE_BYTES];
    entropy(seed, index, &mut bytes);
    bytes
}

fn pipelines(setup: &Setup, target: &Target) -> Vec<SmolStr> {
    let others = || pipeline::OTHERS.into_iter().map(SmolStr::from).chain(target.passes.iter().cloned()).collect_vec();
    let chosen =
        setup.passes.iter().flat_map(|passes| if passes == OTHER_PASSES { others() } else { vec![passes.into()] });
    if setup.passes.is_empty() { vec![pipeline::INFERENCE.into()] } else { chosen.unique().collect() }
}

/// Whether the toolchain takes an empty function through a pipeline. The inner error says why it refuses to.
fn probe(engine: &mut dyn Engine, platform: &Platform, passes: &str) -> Result<Result<(), String>> {
    let module = print_module(platform.header(), &[]) + "define void @f() {\n  ret void\n}\n";
    match engine.run(module.as_bytes(), &Settings::of_passes(passes), Care::Exact)? {
        Reply::Rewritten { text, .. } if crate::ir::parse(&text).is_ok_and(|module| module.definitions.len() == 1) => {
            Ok(Ok(()))
        }
        Reply::Refused(words) => Ok(Err(format!("it cannot run `{passes}`: {}", words.trim()))),
        Reply::Rewritten { .. } => bail!("its output for an empty function cannot be read"),
        Reply::Broken(words) => bail!("it breaks an empty function: {words}"),
        Reply::Died(death) => bail!("it fails on an empty function: {}", Failure::from(death).actual),
    }
}

impl Infer {
    /// A check that can judge and reduce cases, and has no subjects to generate them for.
    pub fn of_given_cases(modules: ModuleJudge, engine: Box<dyn Engine>) -> Self {
        let release = modules.toolchain.release;
        Self {
            modules,
            releases: release..=release,
            subjects: Vec::new(),
            started: Mutex::new(Some(engine)),
            expanded: Mutex::default(),
        }
    }

    fn subjects(engine: &mut dyn Engine, setup: &Setup, oldest: Release) -> Result<Vec<Subject>> {
        let mut wanted = setup
            .targets
            .variants()
            .map(|(target, variant)| (target, &*variant.triple, Some(&*variant.datalayout)))
            .collect_vec();
        let is_named = |triple: &str, name: &str| {
            triple.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        if !setup.triples.is_empty() {
            wanted.retain(|(_, triple, _)| setup.triples.iter().any(|name| is_named(triple, name)));
            let unlisted = setup
                .triples
                .iter()
                .filter(|name| !wanted.iter().any(|(_, triple, _)| is_named(triple, name)))
                .collect_vec();
            wanted.extend(
                unlisted
                    .into_iter()
                    .filter_map(|triple| Some((setup.targets.for_triple(triple)?, triple.as_str(), None))),
            );
        }
        let (mut subjects, mut obstacles, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
        for (_, variants) in
            &wanted.into_iter().filter(|(target, ..)| !target.variants.is_empty()).chunk_by(|(target, ..)| &target.name)
        {
            let platforms: Vec<Platform> =
                variants.map(|(target, triple, layout)| Platform::new(target.clone(), triple, layout)).try_collect()?;
            let (first, target) = (&platforms[0], platforms[0].target.clone());
            if oldest < target.since || !engine.has_target(&first.triple)? {
                obstacles.push(format!("it lacks the target {}", first.triple));
                continue;
            }
            let mut usable = Vec::new();
            for passes in pipelines(setup, &target) {
                probe(engine, first, &passes)?
                    .map_or_else(|words| refusals.push((passes.clone(), words)), |()| usable.push(passes.clone()));
            }
            let subject = |platform| Subject { config: Arc::new(Config::new(platform)), pipelines: usable.clone() };
            subjects.extend(platforms.into_iter().filter(|_| !usable.is_empty()).map(subject));
        }
        let runs_nowhere =
            |passes: &SmolStr| !subjects.iter().any(|subject: &Subject| subject.pipelines.contains(passes));
        let was_named = |passes: &SmolStr| setup.passes.is_empty() || setup.passes.iter().any(|named| named == passes);
        if let Some((_, words)) = refusals.into_iter().find(|(passes, _)| runs_nowhere(passes) && was_named(passes)) {
            bail!(words);
        }
        // A target that was asked for by name must not be passed over in silence.
        ensure!(setup.triples.is_empty() || obstacles.is_empty(), obstacles.join(", and "));
        let reason = if obstacles.is_empty() {
            format!("it has no case for {}", setup.triples.join(" or "))
        } else {
            obstacles.join(", and ")
        };
        if subjects.is_empty() { Err(Unavailable(reason).into()) } else { Ok(subjects) }
    }

    /// A subject with more facts to get wrong is drawn more often.
    fn draw(&self, choice: &mut Dice, dice: &mut Dice) -> IrCase {
        let weight = |subject: &Subject| {
            let target = &subject.config.platform.target;
            6 * (target.spaces.len() + target.intrinsics.len()) / target.variants.len().min(6)
        };
        let Subject { config, pipelines } = &self.subjects[choice.weighted(self.subjects.iter().map(weight))];
        let (mut passes, caches_dominators) = (choice.pick(pipelines), choice.one_in(3));
        if caches_dominators && passes == pipeline::INFERENCE {
            passes = pipeline::INFERENCE_WITH_DOMINATORS.into();
        }
        IrCase { function: generate(dice, config, self.releases.clone()), config: config.clone(), passes }
    }

    fn judge_with(&self, engine: &mut Box<dyn Engine>, cases: &[IrCase], effort: Effort) -> Result<Vec<Judged>> {
        let mut verdicts = vec![Judged::from(Reason::NotInOutput); cases.len()];
        for members in modules_of(cases) {
            let cases = members.iter().map(|index| &cases[*index]).collect_vec();
            let (platform, passes) = (&cases[0].config.platform, &cases[0].passes);
            let standard = self.modules.standard(passes);
            self.ask(&mut **engine, &cases, passes, &mut |index, answer| {
                let mut judged = module::judge_answer(platform, cases[index].program(), answer, standard, effort);
                if let Verdict::Undecided(doubt) = &mut judged.verdict
                    && doubt.reason.is_our_fault()
                {
                    doubt.at = Some(format!("{}\n{}", doubt.at.take().unwrap_or_default(), cases[index].text()));
                }
                verdicts[members[index]] = judged;
            })?;
        }
        Ok(verdicts)
    }

    /// Runs `passes` on cases that can share a module.
    fn ask(
        &self,
        engine: &mut dyn Engine,
        cases: &[&IrCase],
        passes: &SmolStr,
        answer: &mut dyn FnMut(usize, Answer),
    ) -> Result<()> {
        static NAMES: LazyLock<Vec<&str>> =
            LazyLock::new(|| (0..LARGEST_BATCH).map(|index| &*format!("case.{index}").leak()).collect());
        let module = |members: &[usize]| {
            let functions =
                members.iter().map(|&index| (NAMES[index], &cases[index].function, &cases[index].config.symbols));
            print_module(cases[0].config.platform.header(), &functions.collect_vec())
        };
        let settings = &Settings::of_passes(passes.clone());
        Batch { engine, settings, care: Care::Batch, names: &NAMES, module: &module, answer }
            .run(&(0..cases.len()).collect_vec())
    }
}

/// The numbers of the cases, in groups that can share a module.
fn modules_of(cases: &[IrCase]) -> Vec<Vec<usize>> {
    let module_of = |index: &usize| (Arc::as_ptr(&cases[*index].config), &cases[*index].passes);
    let order = (0..cases.len()).sorted_by_key(module_of).collect_vec();
    let groups = order.chunk_by(|a, b| module_of(a) == module_of(b)).flat_map(|group| group.chunks(LARGEST_BATCH));
    groups.map(<[usize]>::to_vec).collect()
}

impl Check for Infer {
    const NAME: CheckName = CheckName::Infer;
    type Case = IrCase;
    type Session = Box<dyn Engine>;

    fn new(toolchain: &Toolchain, setup: &Setup) -> Result<Self> {
        let modules = ModuleJudge::new(toolchain, setup)?;
        let other = setup.baseline.unwrap_or(toolchain.release);
        let releases = other.min(toolchain.release)..=other.max(toolchain.release);
        let mut engine = modules.engine(Patience::Screening);
        let subjects = Self::subjects(&mut *engine, setup, *releases.start())?;
        Ok(Self { modules, releases, subjects, started: Mutex::new(Some(engine)), expanded: Mutex::default() })
    }

    fn session(&self, patience: Patience) -> Self::Session {
        let started = || self.started.lock().ok()?.take();
        (patience == Patience::Screening).then(started).flatten().unwrap_or_else(|| self.modules.engine(patience))
    }

    fn batch_size(&self) -> u64 {
        if self.modules.engine == EngineKind::Library { 128 } else { LARGEST_BATCH as u64 }
    }

    fn cost_of_a_run(&self) -> u64 {
        if self.modules.engine == EngineKind::Library { 3 } else { 60 }
    }

    /// Cases share a module only if they share a platform and a pipeline. The runs of such cases start short, so that a
    /// few cases are varied.
    fn run_length(&self, index: u64) -> u64 {
        match index {
            ..64 => 1,
            64..4096 => 32,
            4096..16384 => self.batch_size(),
            _ => self.batch_size().max(512),
        }
    }

    fn case(&self, seed: u64, index: u64) -> IrCase {
        let run = self.run_length(index);
        let mut choice = [0; 8];
        entropy(!seed, index / run * run, &mut choice);
        self.draw(&mut Dice::new(&choice), &mut Dice::new(&case_bytes(seed, index)))
    }

    fn cases_from(&self, bytes: &[u8]) -> Vec<IrCase> {
        let (choice, rest) = bytes.split_at(bytes.len().min(CHOICE_BYTES));
        let draw = |bytes: &[u8]| self.draw(&mut Dice::new(choice), &mut Dice::new(bytes));
        let first = draw(rest);
        // Other pipelines have known hangs, and finding each among many cases would take longer than an input may.
        let seed = rest.last_chunk().copied().map(u64::from_le_bytes).filter(|_| pipeline::is_inference(&first.passes));
        let siblings =
            seed.into_iter().flat_map(|seed| (1..CASES_PER_INPUT).map(move |index| draw(&case_bytes(seed, index))));
        [first].into_iter().chain(siblings).collect()
    }

    fn instructions(case: &IrCase) -> u64 {
        case.function.size() as u64
    }

    fn judge(&self, engine: &mut Self::Session, cases: &[IrCase]) -> Result<Vec<Judged>> {
        self.judge_with(engine, cases, SCREENING)
    }

    fn judge_for(&self, engine: &mut Self::Session, cases: &[IrCase], family: &Family) -> Result<Vec<Judged>> {
        let needs_execution =
            matches!(family, Family::Unsound | Family::Contested(_) | Family::Other(Kind::LostInference));
        self.judge_with(engine, cases, Effort { steps: if needs_execution { REDUCING_STEPS } else { 0 }, ..SCREENING })
    }

    fn runs_pass(&self, case: &IrCase, pass: &str) -> bool {
        self.may_run(&case.config.platform, &case.passes, pass)
    }

    fn tests_pass(&self, pass: &str) -> bool {
        self.subjects.iter().any(|it| it.pipelines.iter().any(|passes| self.may_run(&it.config.platform, passes, pass)))
    }

    fn isolate(
        &self,
        engine: &mut Self::Session,
        case: &IrCase,
        failure: &Failure,
    ) -> Result<Option<Isolated<IrCase>>> {
        if pipeline::is_one_pass(&case.passes) { Ok(None) } else { self.find_guilty_pass(engine, case, failure) }
    }

    fn count_changes(
        &self,
        engine: &mut Self::Session,
        cases: &[IrCase],
        verdicts: &mut [Judged],
        each_pass: bool,
    ) -> Result<Changes> {
        let (mut changes, mut verdicts) = (Changes::new(), verdicts.iter_mut().map(Some).collect_vec());
        for members in modules_of(cases) {
            let cases = members.iter().map(|index| &cases[*index]).collect_vec();
            let mut verdicts = members.iter().filter_map(|index| verdicts[*index].take()).collect_vec();
            self.count_changes_in(&mut **engine, &cases, &mut verdicts, each_pass, &mut changes)?;
        }
        Ok(changes)
    }

    fn reproducer(&self, case: &IrCase, failure: Option<&Failure>) -> Reproducer {
        lit::test(case, failure)
    }

    fn judge_reproducer(&self, engine: &mut Self::Session, text: &str) -> Result<Verdict> {
        self.modules.judge_saved(&mut **engine, text, &RunLines::parse(text)?.first())
    }

    fn also_forbid(reproducer: &str, failure: &Failure) -> String {
        lit::also_forbid(reproducer, failure)
    }

    fn title(case: &IrCase, failure: &Failure) -> String {
        let does = match failure.kind {
            Kind::Crash => "crashes on",
            Kind::Hang => "does not finish on",
            Kind::InvalidIr => "makes invalid IR from",
            Kind::OverInference => "infers an unsound space for",
            Kind::MissedInference => "no longer infers the space of",
            Kind::LostInference => "infers less than the baseline in",
            Kind::RejectsValid => "refuses",
            _ => "miscompiles",
        };
        let features = case.trigger(failure).pattern.iter().map(|feature| feature.replace('-', " ")).join(", ");
        format!("{} {does} a function with: {features}", case.pass())
    }
}
