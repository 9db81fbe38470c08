//! Gets an answer for each function of a module, though some of them may kill the compiler.
//!
//! A module that fails as a whole is split: around the function that LLVM's stack dump names, or else in half.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::engine::{Care, Engine, Reply, Settings};
use super::process::Death;
use crate::ir::{self, Definition, Function, Module, Symbols};

/// What became of one function.
pub enum Answer<'a> {
    Rewritten {
        function: &'a Function,
        symbols: &'a Symbols,
        /// The module that it was parsed from.
        text: &'a str,
        span: std::ops::Range<usize>,
    },
    /// With the verifier's words, unless the care was [`Care::Batch`].
    Broken(String),
    Died(Death),
    /// With the reason.
    None(&'static str),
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
            Reply::Rewritten { text, broken, .. } => {
                self.hand_out(members, &text, &broken);
                return Ok(());
            }
            Reply::Broken(words) => Answer::Broken(words),
            Reply::Died(death) => Answer::Died(death),
            Reply::Refused(_) => Answer::None("LLVM refuses the input"),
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

    fn hand_out(&mut self, members: &[usize], text: &str, broken: &[String]) {
        const UNREADABLE: Answer = Answer::None("the compiler's output cannot be read");
        let mut waiting: FxHashMap<&str, usize> = members.iter().map(|&member| (self.names[member], member)).collect();
        for member in broken.iter().filter_map(|name| waiting.remove(&**name)) {
            (self.answer)(member, Answer::Broken("the verifier refuses the result".to_owned()));
        }
        let Ok((Module { symbols, .. }, definitions)) = ir::parse_lazily(text) else {
            return waiting.into_values().for_each(|member| (self.answer)(member, UNREADABLE));
        };
        for Definition { name, span, function, .. } in definitions {
            let Some(member) = waiting.remove(&*name) else { continue };
            let rewritten = |function| Answer::Rewritten { function, symbols: &symbols, text, span };
            (self.answer)(member, function.as_ref().map_or(UNREADABLE, rewritten));
        }
        for member in waiting.into_values() {
            (self.answer)(member, Answer::None("the function is not in the compiler's output"));
        }
    }
}
