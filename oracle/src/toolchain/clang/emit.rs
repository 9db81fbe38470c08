//! Has clang emit IR for many snippets in one module.
//!
//! One error or one invalid function fails a whole module. So snippets that Sema refuses are set aside first, and a
//! batch is emitted with LLVM's verifier off. Our own verifier finds the broken functions, and LLVM's checks the rest.

use std::rc::Rc;

use anyhow::Result;
use itertools::Itertools;
use smol_str::SmolStr;

use super::{Answer, Clang, Unit, errors, split};
use crate::ir::{self, Block, Function, Inst, Module, Op, Type, Variable};
use crate::source::{FUNCTION, IrTest, Snippet};
use crate::toolchain::Patience;
use crate::toolchain::process::Death;

#[derive(Debug)]
pub struct Emitted {
    pub text: String,
    pub module: Module,
    /// Those with an initialiser that is not valid.
    pub broken_variables: Vec<SmolStr>,
}

/// What became of a snippet.
#[derive(Clone, Debug)]
pub enum Lowered {
    /// A module that holds its definitions. Only variables, and functions named [`FUNCTION`] and a suffix, may be invalid.
    Module(Rc<Emitted>),
    /// By Sema.
    Refused,
    /// Sema accepted it, and then code generation gave this error.
    Failed(String),
    /// What LLVM's verifier said, and the IR if it can be printed.
    Invalid(String, Option<String>),
}

impl Emitted {
    fn parse(text: String) -> Option<Self> {
        let module = ir::parse(&text).ok()?;
        let is_broken = |(name, variable): (&SmolStr, &Variable)| {
            let value = variable.initializer.clone().filter(|value| !value.parts().is_empty())?;
            let returns = value.ty.clone();
            let block = Block { insts: vec![Inst::new(Type::Void, Op::Ret, vec![value])], ..Block::default() };
            ir::verify(&Function { returns, blocks: vec![block], ..Function::default() }).err().map(|_| name.clone())
        };
        Some(Self { broken_variables: module.symbols.variables.iter().filter_map(is_broken).collect(), module, text })
    }

    /// The text without what our verifier refuses and the judge can lay at one probe's door.
    fn without_broken_probes(&self) -> String {
        let mut text = self.module.hollow(&self.text, |index| {
            let definition = &self.module.definitions[index];
            let is_broken = definition.function.as_ref().is_ok_and(|function| ir::verify(function).is_err());
            !(is_broken && definition.name.starts_with(FUNCTION))
        });
        for name in &self.broken_variables {
            let Some(line) = self.variable_text(name) else { continue };
            let space = self.module.symbols.variables[name].space;
            text = text.replacen(line, &format!("@{name} = external addrspace({space}) global i8"), 1);
        }
        text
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
                None => Answer::Unreached("clang's IR cannot be read"),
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
