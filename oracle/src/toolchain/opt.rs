//! The engine that every build has: one `opt` process for each module.
//!
//! `opt` gives up on a whole module at its first broken function. So a batch runs unverified, our own verifier takes out
//! the functions that it can see are broken, and a second process verifies the rest. A third gets LLVM's words for the broken.

use anyhow::{Context, Result};
use smol_str::format_smolstr;

use super::engine::{Care, Engine, Reply, Settings};
use super::process::{self, Death, Output};
use super::{Patience, Toolchain};
use crate::ir::{self, Definition};

/// Starts the name of the declaration that follows a broken function.
const END: &str = "end.of.function.";

/// A batch of at most this many bytes seldom has a broken function, so one process is tried first.
const SMALL_BATCH: usize = 16 << 10;

pub struct Opt {
    toolchain: Toolchain,
    patience: Patience,
    /// The triples that it was seen to have.
    targets: Vec<String>,
}

impl Opt {
    pub fn new(toolchain: Toolchain, patience: Patience) -> Self {
        Self { toolchain, patience, targets: Vec::new() }
    }

    fn start(&self, module: &[u8], settings: &Settings, flags: &[&str]) -> Result<Result<Output, Death>> {
        let mut command =
            self.toolchain.command(self.toolchain.opt.as_ref().context("this toolchain has no opt")?, self.patience);
        process::run(
            command.args(flags).args(settings.for_release(self.toolchain.release).flags()),
            module,
            self.toolchain.time_limit(module.len(), self.patience),
        )
    }

    /// The output, or the reply that says why there is none.
    fn output(&self, module: &[u8], settings: &Settings, flags: &[&str]) -> Result<Result<String, Reply>> {
        let verifier_words = |said: &str| {
            let (words, _) = said.split_once(process::BROKEN)?;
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
        if module.len() <= SMALL_BATCH
            && let Ok(text) = self.readable_output(module, settings)?
        {
            return Ok(Ok(Reply::Rewritten { echo: None, text, broken: Vec::new() }));
        }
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
        Ok(match self.output(text.as_bytes(), &Settings::of_passes("verify"), &["-disable-output"])? {
            Ok(_) => {
                Ok(Reply::Rewritten { echo: None, text, broken: self.complaints(module, settings, broken.collect())? })
            }
            Err(Reply::Refused(words)) => Err(Reply::Broken(words)),
            Err(other) => Err(other),
        })
    }

    /// What the verifier says of each of the `broken` functions, where one process can tell.
    ///
    /// It does not name the function that it complains of. So each is followed by a declaration that is invalid too, and has
    /// its name in the complaint.
    fn complaints(
        &self,
        module: &[u8],
        settings: &Settings,
        broken: Vec<String>,
    ) -> Result<Vec<(String, Option<String>)>> {
        let text = String::from_utf8_lossy(module);
        let Some(parsed) = (broken.len() > 1).then(|| ir::parse(&text).ok()).flatten() else {
            return Ok(broken.into_iter().map(|name| (name, None)).collect());
        };
        let (mut marked, mut copied, mut order) = (String::new(), 0, Vec::new());
        for Definition { name, span, .. } in &parsed.definitions {
            marked += &text[copied..span.start];
            copied = span.end;
            if broken.iter().any(|it| it == name) {
                marked +=
                    &format!("{}\ndeclare void @{END}{}() noinline alwaysinline\n", &text[span.clone()], order.len());
                order.push(name.to_string());
            }
        }
        let passes = format_smolstr!("no-op-module,{},verify", settings.passes);
        let flags = ["-disable-verify", "-disable-output"];
        let reply =
            self.output((marked + &text[copied..]).as_bytes(), &Settings { passes, ..settings.clone() }, &flags)?;
        let said = if let Err(Reply::Broken(words)) = reply { words + "\n" } else { String::new() };
        let mut rest = said.as_str();
        let words_for = |index: usize| {
            let (words, after) = rest.split_once(&format!("\nptr @{END}{index}\n"))?;
            rest = after;
            // The last line is about the declaration.
            words.rsplit_once('\n').map(|(words, _)| words.to_owned()).filter(|words| !words.contains(END))
        };
        Ok(order.into_iter().zip((0..).map(words_for)).collect())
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
        if self.targets.iter().any(|seen| seen == triple) {
            return Ok(true);
        }
        // Before 18 `opt` is silent about a missing target, but a present one objects to an unknown processor.
        let is_silent = self.toolchain.release < 18;
        let cpu = if is_silent { "none-such" } else { "" };
        let settings = Settings { triple: triple.into(), cpu: cpu.into(), ..Settings::of_passes("verify") };
        let has_it = self.start(b"", &settings, &["-disable-output"])?.map_or(true, |Output { stderr, .. }| {
            let complains = ["failed to create target machine", "unrecognized architecture"]
                .iter()
                .any(|words| stderr.contains(words));
            !complains && stderr.contains(cpu)
        });
        self.targets.extend(has_it.then(|| triple.to_owned()));
        Ok(has_it)
    }
}
