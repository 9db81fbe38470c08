//! Asks a toolchain which passes a pipeline such as `default<O2>` stands for.
//!
//! libLLVM's C API cannot say. Without `opt`, clang is asked, which knows only `default` and tunes it a little differently.

use anyhow::Result;

use super::{Patience, Toolchain, process};
use crate::model::pipeline::Pipeline;

impl Toolchain {
    /// Every step of `passes` on a target, or `None` if no program of this toolchain can tell.
    pub fn expand(&self, triple: &str, passes: &str) -> Result<Option<Pipeline>> {
        let level =
            passes.strip_prefix("default<").and_then(|rest| rest.strip_suffix('>')).filter(|level| level.len() == 2);
        let mut command;
        if let Some(opt) = &self.opt {
            command = self.command(opt, Patience::Confirming);
            command.args([format!("-mtriple={triple}"), format!("-passes={passes}")]).arg("-disable-output");
        } else if let Some((clang, level)) = self.clang.as_ref().zip(level) {
            command = self.command(clang, Patience::Confirming);
            command.args([
                "-cc1",
                "-triple",
                triple,
                &format!("-{level}"),
                "-vectorize-loops",
                "-x",
                "ir",
                "-emit-llvm",
                "-o",
                "-",
                "-",
                "-mllvm",
            ]);
        } else {
            return Ok(None);
        }
        let output =
            process::run(command.arg("-print-pipeline-passes"), b"", self.time_limit(0, Patience::Confirming))?;
        // Both end with steps that verify and print, and a bisection must not stop at those.
        let steps =
            |text: &str| Pipeline::parse(text.trim()).filtered(|_, step| !matches!(&*step.text, "verify" | "print"));
        Ok(output
            .ok()
            .filter(|output| output.success)
            .map(|output| steps(&output.stdout))
            .filter(|it| !it.0.is_empty()))
    }
}
