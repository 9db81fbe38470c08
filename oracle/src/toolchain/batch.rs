//! Gets an answer for each function of a module, though some of them may kill the compiler.
//!
//! A module that fails as a whole is split: around the function that LLVM's stack dump names, or else in half.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::engine::{Care, Engine, Reply, Settings};
use super::process::Death;
use crate::ir::{self, Definition, Function, Module, ParseError, Symbols};
use crate::model::{Doubt, Reason};

/// What became of one function.
pub enum Answer<'a> {
    Rewritten {
        function: &'a Function,
        symbols: &'a Symbols,
        /// The module that it was parsed from.
        text: &'a str,
        span: std::ops::Range<usize>,
    },
    /// With the verifier's words.
    Broken(String),
    Died(Death),
    None(Doubt),
}

pub struct Batch<'a> {
    pub engine: &'a mut dyn Engine,
    pub settings: &'a Settings,
    pub care: Care,
    /// The functions' names.
    pub names: &'a [&'a str],
    /// A module in which just the functions with these numbers matter.
    pub module: &'a dyn Fn(&[usize]) -> String,
    pub answer: &'a mut dyn FnMut(usize, Answer),
}

impl Batch<'_> {
    pub fn run(&mut self, members: &[usize]) -> Result<()> {
        if members.is_empty() {
            return Ok(());
        }
        let care = if members.len() == 1 { Care::Exact } else { self.care };
        let reply = self.engine.run((self.module)(members).as_bytes(), self.settings, care)?;
        self.settle(members, reply)
    }

    /// Goes on from the reply to a module of `members`.
    pub fn settle(&mut self, members: &[usize], reply: Reply) -> Result<()> {
        let answer = match reply {
            Reply::Rewritten { text, broken, .. } => return self.hand_out(members, &text, broken),
            Reply::Broken(words) => Answer::Broken(words),
            Reply::Died(death) => Answer::Died(death),
            Reply::Refused(words) if members.len() == 1 && self.is_invalid(members)? => {
                Answer::None(Reason::InvalidCase.at(words))
            }
            Reply::Refused(words) => Answer::None(Reason::Refused.at(words)),
        };
        if let [only] = members {
            (self.answer)(*only, answer);
            return Ok(());
        }
        let blamed = match &answer {
            Answer::Died(Death::Crash(said)) => {
                said.rsplit_once("on function \"").and_then(|(_, rest)| rest.split('"').next())
            }
            _ => None,
        };
        match members.iter().position(|member| Some(self.names[*member]) == blamed) {
            Some(index) => {
                self.run(&members[index..=index])?;
                self.run(&[&members[..index], &members[index + 1..]].concat())
            }
            None => members.chunks(members.len().div_ceil(2)).try_for_each(|half| self.run(half)),
        }
    }

    fn is_invalid(&mut self, members: &[usize]) -> Result<bool> {
        let only_verify = Settings { passes: "verify".into(), ..self.settings.clone() };
        Ok(matches!(self.engine.run((self.module)(members).as_bytes(), &only_verify, Care::Exact)?, Reply::Refused(_)))
    }

    fn hand_out(&mut self, members: &[usize], text: &str, broken: Vec<(String, Option<String>)>) -> Result<()> {
        let mut waiting: FxHashMap<&str, usize> = members.iter().map(|&member| (self.names[member], member)).collect();
        for (name, words) in broken {
            match (waiting.remove(&*name), words) {
                (Some(member), Some(words)) => (self.answer)(member, Answer::Broken(words)),
                // Alone, to get the verifier's words.
                (Some(member), None) => self.run(&[member])?,
                (None, _) => {}
            }
        }
        let (Module { symbols, .. }, definitions) = match ir::parse_lazily(text) {
            Ok(parsed) => parsed,
            Err(error) => {
                waiting.into_values().for_each(|member| (self.answer)(member, unreadable(&error)));
                return Ok(());
            }
        };
        for Definition { name, span, function, .. } in definitions {
            let Some(member) = waiting.remove(&*name) else { continue };
            let rewritten = |function| Answer::Rewritten { function, symbols: &symbols, text, span };
            (self.answer)(member, function.as_ref().map_or_else(unreadable, rewritten));
        }
        waiting.into_values().for_each(|member| (self.answer)(member, Answer::None(Reason::NotInOutput.into())));
        Ok(())
    }
}

fn unreadable<'a>(error: &ParseError) -> Answer<'a> {
    Answer::None(Reason::UnreadableOutput.at(&error.message))
}
