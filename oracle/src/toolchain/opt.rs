//! The engine that every build has: one `opt` process for each module.
//!
//! `opt` gives up on a whole module at its first broken function. So a batch runs unverified, our own verifier takes out
//! the functions that it can see are broken, and a second process verifies the rest.

use std::process::Command;

use anyhow::{Context, Result};

use super::engine::{Care, Engine, Reply, Settings};
use super::process::{self, Death, Output};
use super::{Patience, Toolchain};
use crate::ir;

pub struct Opt {
    pub toolchain: Toolchain,
    pub patience: Patience,
}

impl Opt {
    fn start(&self, module: &[u8], settings: &Settings, flags: &[&str]) -> Result<Result<Output, Death>> {
        let mut command = Command::new(self.toolchain.opt.as_ref().context("this toolchain has no opt")?);
        process::run(
            command.args(flags).args(settings.for_release(self.toolchain.release).flags()),
            module,
            self.toolchain.time_limit(module.len(), self.patience),
        )
    }

    /// The output, or the reply that says why there is none.
    fn output(&self, module: &[u8], settings: &Settings, flags: &[&str]) -> Result<Result<String, Reply>> {
        let verifier_words = |said: &str| {
            let (words, _) = said.split_once("LLVM ERROR: Broken ")?;
            Some(Reply::Broken(words.trim().to_owned()))
        };
        Ok(match self.start(module, settings, flags)? {
            Ok(Output { success: true, stdout, .. }) => Ok(stdout),
            Ok(Output { stderr, .. }) if stderr.contains("LLVM ERROR") => {
                Err(verifier_words(&stderr).unwrap_or(Reply::Died(Death::Crash(stderr))))
            }
            Ok(Output { stderr, .. }) => Err(Reply::Refused(stderr)),
            Err(Death::Crash(said))
                if let Some(reply) = said.split_once('\n').and_then(|(_, said)| verifier_words(said)) =>
            {
                Err(reply)
            }
            Err(death) => Err(Reply::Died(death)),
        })
    }

    /// The result, unless neither we nor `opt` can read it.
    fn readable_output(&self, module: &[u8], settings: &Settings) -> Result<Result<String, Reply>> {
        let output = self.output(module, settings, &["-S"])?;
        let Ok(text) = &output else { return Ok(output) };
        if ir::parse(text).is_err()
            && let Err(Reply::Refused(words)) =
                self.output(text.as_bytes(), &Settings::of_passes("verify"), &["-disable-output"])?
        {
            return Ok(Err(Reply::Broken(words)));
        }
        Ok(output)
    }

    fn run_batch(&self, module: &[u8], settings: &Settings) -> Result<Result<Reply, Reply>> {
        let text = match self.output(module, settings, &["-S", "-disable-verify"])? {
            Ok(text) => text,
            Err(reply) => return Ok(Err(reply)),
        };
        let parsed = ir::parse(&text).unwrap_or_default();
        let valid: Vec<bool> =
            parsed.definitions.iter().map(|it| it.function.as_ref().is_ok_and(|it| ir::verify(it).is_ok())).collect();
        let text = parsed.hollow(&text, |index| valid[index]);
        let broken =
            parsed.definitions.iter().zip(valid).filter(|(_, valid)| !valid).map(|(it, _)| it.name.to_string());
        let verified = self.output(text.as_bytes(), &Settings::of_passes("verify"), &["-disable-output"])?;
        Ok(verified.map(|_| Reply::Rewritten { echo: None, text, broken: broken.collect() }).map_err(
            |reply| match reply {
                Reply::Refused(words) => Reply::Broken(words),
                other => other,
            },
        ))
    }
}

impl Engine for Opt {
    fn run(&mut self, module: &[u8], settings: &Settings, care: Care) -> Result<Reply> {
        let run = |settings: &Settings| self.readable_output(module, settings);
        let rewritten = |echo, text| Reply::Rewritten { echo, text, broken: Vec::new() };
        let reply = match care {
            Care::Batch => self.run_batch(module, settings)?,
            Care::Exact => run(settings)?.map(|text| rewritten(None, text)),
            Care::Unverified => {
                self.output(module, settings, &["-S", "-disable-verify"])?.map(|text| rewritten(None, text))
            }
            Care::Echo => match run(settings)? {
                Ok(text) => run(&Settings { passes: "verify".into(), ..settings.clone() })?
                    .map(|echo| rewritten(Some(echo), text)),
                Err(reply) => Err(reply),
            },
        };
        Ok(reply.unwrap_or_else(|reply| reply))
    }

    fn has_target(&mut self, triple: &str) -> Result<bool> {
        // Before 18 `opt` is silent about a missing target, but a present one objects to an unknown processor.
        let is_silent = self.toolchain.release < 18;
        let cpu = if is_silent { "none-such" } else { "" };
        let settings = Settings { triple: triple.into(), cpu: cpu.into(), ..Settings::of_passes("verify") };
        Ok(self.start(b"", &settings, &["-disable-output"])?.map_or(true, |Output { stderr, .. }| {
            let complains = ["failed to create target machine", "unrecognized architecture"]
                .iter()
                .any(|words| stderr.contains(words));
            !complains && stderr.contains(cpu)
        }))
    }
}
