//! Judges the IR that clang emitted for a probe: it is valid, has the target's space numbers, makes only casts that the
//! target has, and does what the probe means.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{Failure, Judged, Kind, Verdict};
use crate::ir::{self, Cast, Definition, Function, Inst, Op, Symbols, Value};
use crate::model::Reason;
use crate::model::machine::{Effort, Outcome, Program, Rewrite, compare};
use crate::model::{Platform, numbering};
use crate::toolchain::clang::{Answer, Emitted, Lowered};

pub const MISSING_OFFSET: &str = "an offset is missing";

/// About forty inputs for a typical probe.
const STEPS: u64 = 320;

/// What is asked of the IR for one snippet.
pub struct Question<'a> {
    /// The function that the snippet defines.
    pub name: &'a str,
    /// A module in which that function does what it should. Without one, the IR only has to be valid.
    pub meaning: Option<&'a str>,
}

/// Keeps what the snippets of one module share.
#[derive(Default)]
pub struct Judge {
    /// The module that it was made from.
    last: Option<(std::rc::Rc<Emitted>, Start)>,
}

/// A module as a program that has just started.
struct Start {
    platform: Option<Platform>,
    /// Each variable holds its initialiser.
    symbols: Symbols,
    /// The variables that a constructor sets before that.
    constructed: FxHashSet<SmolStr>,
    definitions: rustc_hash::FxHashMap<SmolStr, usize>,
}

impl Judge {
    pub fn judge(&mut self, question: &Question, answer: Answer<Lowered>) -> Judged {
        answer.verdict(|lowered| match lowered {
            Lowered::Refused => Reason::SemaRefuses.into(),
            Lowered::Failed(error) => Failure::new(Kind::RejectsValid, "no error", format!("error: {error}")).into(),
            Lowered::Invalid(complaint, output) => Failure { output, ..invalid(complaint) }.into(),
            Lowered::Module(emitted) => {
                self.last.take_if(|(last, _)| !std::rc::Rc::ptr_eq(last, &emitted));
                let (_, start) = self.last.get_or_insert_with(|| (emitted.clone(), Start::of(&emitted)));
                let Some(definition) =
                    start.definitions.get(question.name).map(|index| &emitted.module.definitions[*index])
                else {
                    return Reason::NotEmitted.into();
                };
                let mut judged = match emitted.faults.get(question.name) {
                    Some(fault) => invalid(fault.clone()).into(),
                    None => start.judge(definition, question.meaning),
                };
                if let Verdict::Fail(failure) = &mut judged.verdict {
                    failure.output = Some(excerpt(&emitted, definition));
                }
                judged
            }
        })
    }
}

fn invalid(complaint: String) -> Failure {
    // A batch is verified by our verifier and a probe alone by LLVM's, so their words cannot be a symptom.
    Failure::new(Kind::InvalidIr, "valid IR", complaint)
}

/// A function's text, after that of the types and variables that it names.
fn excerpt(emitted: &Emitted, definition: &Definition) -> String {
    let names = definition.function.iter().flat_map(Function::globals).unique();
    let variables = names.filter_map(|name| emitted.variable_text(name));
    let mut text = variables.chain([&emitted.text[definition.span.clone()]]).join("\n");
    let mut types = emitted
        .text
        .lines()
        .take_while(|line| !line.starts_with("define"))
        .filter(|line| line.starts_with('%'))
        .collect_vec();
    let is_named = |text: &str, line: &str| line.split_once(" = ").is_some_and(|(name, _)| text.contains(name));
    while let Some(index) = types.iter().position(|line| is_named(&text, line)) {
        text = format!("{}\n{text}", types.swap_remove(index));
    }
    text
}

/// The spaces from and to which a function casts a pointer that is not a constant.
fn casts(function: &Function) -> impl Iterator<Item = (u32, u32)> {
    let is_cast = |inst: &&Inst| inst.op == Op::Cast(Cast::AddrSpaceCast);
    function.insts().filter(is_cast).filter_map(|inst| inst.args[0].ty.space().zip(inst.ty.space()))
}

fn unsupported_cast(platform: &Platform, function: &Function) -> Option<(u32, u32)> {
    let is_described = |space| space == platform.flat() || platform.space(space).is_some();
    casts(function).find(|(from, to)| !platform.can_cast(*from, *to) && is_described(*from) && is_described(*to))
}

/// `-O0` code does not pair up with its meaning, so a miscompile's origin cannot be traced. What can be told is whether
/// clang leaves out an offset, converts between other spaces than the source does, or goes wrong elsewhere.
fn symptom(platform: &Platform, reference: &Function, function: &Function) -> &'static str {
    let [wanted, made] = [reference, function].map(|function| Steps::of(platform, function));
    if wanted.has_offset && !made.has_offset {
        MISSING_OFFSET
    } else if wanted.conversions != made.conversions {
        "a conversion between spaces is wrong or missing"
    } else {
        ""
    }
}

/// What a function does to pointers, in instructions or in constants. Spelling null and making an object's own address
/// generic are left out, as they differ from target to target.
#[derive(Default)]
struct Steps {
    has_offset: bool,
    conversions: FxHashSet<[Option<u32>; 2]>,
}

impl Steps {
    fn of(platform: &Platform, function: &Function) -> Self {
        let is_alloca = |local| function.insts().any(|it| it.result == Some(local) && matches!(it.op, Op::Alloca(..)));
        let mut steps = Self::default();
        let mut note = |inst: &Inst| match (&inst.op, inst.args.first().map(|pointer| &pointer.value)) {
            (Op::Gep(..), Some(Value::Local(_) | Value::Global(_))) => steps.has_offset = true,
            (Op::Cast(Cast::AddrSpaceCast), Some(Value::Local(local))) if is_alloca(*local) => {}
            (Op::Cast(Cast::AddrSpaceCast), Some(Value::Global(_))) if inst.ty.space() == Some(platform.flat()) => {}
            (Op::Cast(Cast::AddrSpaceCast), Some(Value::Local(_) | Value::Global(_))) => {
                steps.conversions.insert([inst.args[0].ty.space(), inst.ty.space()]);
            }
            _ => {}
        };
        for inst in function.insts() {
            note(inst);
            inst.visit_operands(&mut |operand| {
                if let Value::Expr(expr) = &operand.value {
                    note(expr)
                }
            });
        }
        steps
    }
}

fn signature(function: &Function) -> String {
    format!("{} ({})", function.returns, function.params.iter().map(|param| &param.ty).format(", "))
}

impl Start {
    fn of(Emitted { module, .. }: &Emitted) -> Self {
        let mut symbols = module.symbols.clone();
        symbols.variables.values_mut().for_each(|variable| variable.constant |= variable.initializer.is_some());
        let constructors = module.definitions.iter().filter(|it| it.name.starts_with("__cxx_global_var_init"));
        Self {
            platform: module
                .triple
                .as_ref()
                .and_then(|triple| numbering::platform(triple, module.datalayout.as_deref())),
            symbols,
            constructed: constructors.flat_map(|it| &it.function).flat_map(Function::globals).cloned().collect(),
            definitions: module.definitions.iter().enumerate().map(|(index, it)| (it.name.clone(), index)).collect(),
        }
    }

    fn judge(&self, definition: &Definition, meaning: Option<&str>) -> Judged {
        let Ok(function) = &definition.function else { return Reason::UnknownSyntax.into() };
        let unsupported = self.platform.as_ref().and_then(|platform| unsupported_cast(platform, function));
        let Some(meaning) = meaning else {
            let doubt = unsupported.map(|_| Reason::CastMayBeWanted.into());
            return doubt.unwrap_or_else(|| Verdict::Valid.into());
        };
        let Ok(module) = ir::parse(meaning) else { return Reason::UnreadableMeaning.into() };
        let reference = module.definitions.first().and_then(|it| it.function.as_ref().ok());
        let Some(reference) = reference.filter(|reference| ir::verify(reference).is_ok()) else {
            return Reason::UnreadableMeaning.into();
        };
        if signature(reference) != signature(function) {
            return Failure::new(Kind::WrongType, signature(reference), signature(function)).into();
        }
        let Some(platform) = self.platform.as_ref().filter(|_| reference.blocks[0].insts[0].op != Op::Unreachable)
        else {
            return Verdict::Valid.into();
        };
        let miscompile = |expected: String, actual: String| Failure {
            symptom: symptom(platform, reference, function).into(),
            ..Failure::new(Kind::Miscompile, expected, actual)
        };
        // A cast that the program asks for is its own affair.
        if casts(reference).any(|(from, to)| !platform.can_cast(from, to)) {
            return Verdict::Valid.into();
        } else if let Some((from, to)) = unsupported {
            let cast = format!("a cast from space {} to {}", platform.name_space(from), platform.name_space(to));
            return miscompile("only casts that the target has".to_owned(), cast).into();
        }
        if function.insts().any(|inst| inst.call().is_some_and(|call| !call.name().starts_with("llvm."))) {
            return Reason::CallsAnother.into();
        } else if function.globals().any(|name| self.constructed.contains(name)) {
            return Reason::InitialisedAtRunTime.into();
        }
        let before = Program { function: reference, symbols: &module.symbols };
        let after = Program { function, symbols: &self.symbols };
        let comparison = compare(
            platform,
            before,
            after,
            Rewrite::PointersOnly,
            Effort { steps: STEPS, overtime: 8, witness: true },
        );
        let verdict = match comparison.outcome {
            Outcome::Same => Verdict::Right,
            Outcome::Undecided(doubt) => Verdict::Undecided(doubt),
            Outcome::Differs { contested: Some(_), .. } => Verdict::Undecided(Reason::OnlyContested.into()),
            Outcome::Differs { witness, .. } => {
                let witness = witness.map(|witness| *witness);
                let [expected, actual] = witness.as_ref().map_or_else(Default::default, |it| {
                    [&it.original, &it.result].map(|does| format!("the function {does}"))
                });
                Failure { witness, ..miscompile(expected, actual) }.into()
            }
        };
        Judged { rewritten: true, exercised: comparison.exercised, ..verdict.into() }
    }
}
