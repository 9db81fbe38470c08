//! Has clang emit IR for many snippets in one module.
//!
//! One error or one invalid function fails a whole module. So snippets that Sema refuses are set aside first, and a
//! batch is emitted with LLVM's verifier off. Our own verifier finds the broken functions, and LLVM's checks the rest.

use std::borrow::Cow;
use std::rc::Rc;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{Answer, Clang, Unit, errors, split};
use crate::ir::{self, Block, Definition, Function, Inst, Module, Op, Symbols, Type, Variable};
use crate::model::Reason;
use crate::source::{IrTest, Snippet, function_of};
use crate::toolchain::Patience;
use crate::toolchain::process::Death;

#[derive(Debug)]
pub struct Emitted {
    pub text: String,
    pub module: Module,
    /// The functions and variables that our verifier refuses, if each belongs to one probe.
    broken: FxHashSet<SmolStr>,
    /// Why, by the name of that probe's function.
    pub faults: FxHashMap<String, String>,
}

/// What became of a snippet.
#[derive(Clone, Debug)]
pub enum Lowered {
    /// A module that holds its definitions. All that is invalid in it is among its `faults`.
    Module(Rc<Emitted>),
    /// By Sema.
    Refused,
    /// Sema accepted it, and then code generation gave this error.
    Failed(String),
    /// What LLVM's verifier said, and the IR if it can be printed.
    Invalid(String, Option<String>),
}

/// The rule that a function breaks, and where.
fn broken_rule(function: &Function, symbols: &Symbols) -> Option<String> {
    let (at, rule) = ir::verify_in(function, symbols).err()?;
    Some(format!("{rule}\n  {}", function.show(&function[at])))
}

impl Emitted {
    fn parse(text: String) -> Option<Self> {
        let module = ir::parse(&text).ok()?;
        let of_variable = |(name, variable): (&SmolStr, &Variable)| {
            let value =
                variable.initializer.clone().filter(|value| value.ty.space().is_some() || !value.parts().is_empty())?;
            let returns = value.ty.clone();
            let block = Block { insts: vec![Inst::new(Type::Void, Op::Ret, vec![value])], ..Block::default() };
            broken_rule(&Function { returns, blocks: vec![block], ..Function::default() }, &module.symbols)?;
            Some((name.clone(), function_of(name)?, format!("the initialiser of @{name} is not valid")))
        };
        let of_function = |Definition { name, function, .. }: &Definition| {
            let function = function.as_ref().ok()?;
            let fault = broken_rule(function, &module.symbols)?;
            // A constructor belongs to the probe whose variable it sets.
            Some((
                name.clone(),
                [name].into_iter().chain(function.globals()).find_map(|name| function_of(name))?,
                fault,
            ))
        };
        let found = module
            .symbols
            .variables
            .iter()
            .filter_map(of_variable)
            .chain(module.definitions.iter().filter_map(of_function));
        let (broken, faults) = found.map(|(name, probe, fault)| (name, (probe, fault))).unzip();
        Some(Self { broken, faults, module, text })
    }

    /// The text without what our verifier refuses and can lay at one probe's door.
    fn without_broken_probes(&self) -> String {
        let text = self.module.hollow(&self.text, |index| !self.broken.contains(&self.module.definitions[index].name));
        let declared = |line: &str| {
            let name = line.strip_prefix('@')?.split_once(" = ")?.0;
            let space = self.module.symbols.variables.get(name).filter(|_| self.broken.contains(name))?.space;
            Some(format!("@{name} = external addrspace({space}) global i8\n"))
        };
        text.split_inclusive('\n').map(|line| declared(line).map_or(Cow::Borrowed(line), Cow::Owned)).collect()
    }

    /// The line that defines a variable.
    pub fn variable_text(&self, name: &str) -> Option<&str> {
        self.text[self.text.find(&format!("\n@{name} = "))? + 1..].lines().next()
    }
}

impl Clang {
    pub fn lower(&self, flags: &[String], snippets: &[&Snippet], patience: Patience) -> Result<Vec<Answer<Lowered>>> {
        let settled = self.diagnose(flags, snippets, patience)?.into_iter().map(|answer| match answer {
            Answer::Given(errors) => (!errors.is_empty()).then_some(Answer::Given(Lowered::Refused)),
            Answer::Died(death) => Some(Answer::Died(death)),
            Answer::Unreached(reason) => Some(Answer::Unreached(reason)),
        });
        self.emit_rest(flags, snippets, settled.collect(), patience)
    }

    /// Fills in the answers that are missing.
    fn emit_rest(
        &self,
        flags: &[String],
        snippets: &[&Snippet],
        settled: Vec<Option<Answer<Lowered>>>,
        patience: Patience,
    ) -> Result<Vec<Answer<Lowered>>> {
        let rest =
            snippets.iter().zip(&settled).filter(|(_, answer)| answer.is_none()).map(|pair| *pair.0).collect_vec();
        let mut emitted = self.emit(flags, &rest, patience)?.into_iter();
        Ok(settled.into_iter().filter_map(|answer| answer.or_else(|| emitted.next())).collect())
    }

    fn emit(&self, flags: &[String], snippets: &[&Snippet], patience: Patience) -> Result<Vec<Answer<Lowered>>> {
        let unit = Unit::new(snippets);
        match snippets.len() {
            0 => return Ok(Vec::new()),
            1 => return Ok(vec![self.emit_alone(flags, &unit.text, patience)?]),
            _ => {}
        }
        let suspect = match self.run(flags, &unverified(), &unit.text, patience)? {
            Err(death) => unit.suspect(&death),
            Ok(output) if output.success => match Emitted::parse(output.stdout) {
                Some(emitted) if self.complaint(&emitted.without_broken_probes(), &emitted, patience)?.is_none() => {
                    return Ok(vec![Answer::Given(Lowered::Module(Rc::new(emitted))); snippets.len()]);
                }
                _ => None,
            },
            Ok(output) => {
                let mut settled = vec![None; snippets.len()];
                for (line, message, _) in errors(&output.stderr) {
                    if let Some(index) = line.and_then(|line| unit.snippet_at(line)) {
                        settled[index].get_or_insert(Answer::Given(Lowered::Failed(message)));
                    }
                }
                if settled.iter().any(Option::is_some) {
                    return self.emit_rest(flags, snippets, settled, patience);
                }
                None
            }
        };
        split(snippets, suspect).map(|part| self.emit(flags, part, patience)).flatten_ok().collect()
    }

    /// With LLVM's verifier on, as a reproducer has it.
    fn emit_alone(&self, flags: &[String], text: &str, patience: Patience) -> Result<Answer<Lowered>> {
        Ok(match self.run(flags, &IrTest::EMIT, text, patience)? {
            Err(Death::Crash(said)) if said.contains("error in backend: Broken") => {
                let complaint = said.lines().skip(1).take_while(|line| !line.contains("error in backend")).join("\n");
                let output = self.run(flags, &unverified(), text, patience)?.ok();
                Answer::Given(Lowered::Invalid(complaint, output.map(|output| output.stdout)))
            }
            Err(death) => Answer::Died(death),
            Ok(output) if output.success => match Emitted::parse(output.stdout) {
                // The verifier does not look into constants, but the parser does.
                Some(emitted) => Answer::Given(match self.complaint(&emitted.text, &emitted, patience)? {
                    Some(complaint) => Lowered::Invalid(complaint, Some(emitted.text)),
                    None => Lowered::Module(Rc::new(emitted)),
                }),
                None => Answer::Unreached(Reason::UnreadableOutput),
            },
            Ok(output) => {
                let error = errors(&output.stderr).into_iter().next();
                Answer::Given(Lowered::Failed(error.map_or(output.stderr, |(_, message, _)| message)))
            }
        })
    }

    /// Why LLVM refuses `text`, which is a form of `emitted`, if it does.
    fn complaint(&self, text: &str, emitted: &Emitted, patience: Patience) -> Result<Option<String>> {
        let flags = ["-triple", emitted.module.triple.as_deref().unwrap_or_default()].map(str::to_owned);
        Ok(match self.run(&flags, &IrTest::READ_BACK, text, patience)? {
            Ok(output) => (!output.success).then(|| output.stderr.trim_end().to_owned()),
            Err(Death::Crash(said) | Death::Hang(said)) => Some(said),
        })
    }
}

fn unverified() -> Vec<&'static str> {
    [&IrTest::EMIT[..], &["-disable-llvm-verifier"]].concat()
}
