//! The flags and the kinds of input that several commands share.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;

use super::complain;
use crate::campaign::Out;
use crate::checks::infer::RunLines;
use crate::findings::{Finding, Folder, read_small_file};
use crate::ir::{self, Module};
use crate::model::{Target, Targets};
use crate::toolchain::engine::Settings;
use crate::toolchain::{Toolchain, select};

#[derive(Debug, clap::Args)]
pub struct Llvm {
    /// A major version, an install prefix or a build folder; repeat it for several [default: the newest found]
    #[arg(long, value_name = "L")]
    pub llvm: Vec<String>,
}

impl Llvm {
    pub fn toolchains(&self) -> Result<Vec<Toolchain>> {
        if self.llvm.is_empty() {
            Ok(vec![select(None)?])
        } else {
            self.llvm.iter().unique().map(|name| select(Some(name))).collect()
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct TargetFiles {
    /// Add a target, or override one, in the format of oracle/targets/
    #[arg(long, value_name = "FILE")]
    pub target_file: Vec<PathBuf>,
}

impl TargetFiles {
    /// A damaged file is named on standard error. It stops the command only if no other was usable.
    pub fn targets(&self) -> Result<Targets> {
        let load = |path: &PathBuf| {
            let target = read_small_file(path).and_then(|text| Target::parse(&text));
            target.with_context(|| format!("cannot use the target file {}", path.display()))
        };
        let (loaded, mut damaged): (Vec<_>, Vec<_>) = self.target_file.iter().map(load).partition_result();
        let fatal = damaged.pop_if(|_| loaded.is_empty());
        damaged.iter().for_each(complain);
        fatal.map_or(Ok(()), Err)?;
        let mut targets = Targets::default();
        loaded.into_iter().for_each(|target| targets.add(target));
        Ok(targets)
    }
}

/// What overrides a module's own triple and its `RUN:` line.
#[derive(Debug, clap::Args)]
pub struct Overrides {
    /// The target's triple [default: that of the RUN line, or else the module's]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// The pipeline, as opt takes it [default: that of the RUN line, or else infer-address-spaces]
    #[arg(long, value_name = "P")]
    pub passes: Option<String>,
    #[command(flatten)]
    pub target_files: TargetFiles,
}

impl Overrides {
    fn apply(&self, mut settings: Settings) -> Settings {
        for (field, flag) in [(&mut settings.triple, &self.target), (&mut settings.passes, &self.passes)] {
            *field = flag.as_ref().map_or(field.clone(), Into::into);
        }
        settings
    }

    /// For a command that runs no pass.
    pub fn settings(&self, file: &InputFile) -> Result<Settings> {
        Ok(self.apply(RunLines::parse(&file.text()).with_context(|| file.name.clone())?.first()))
    }

    /// What to run on a file: each of its `RUN:` lines, or else the default. An error is a line that cannot be done. With
    /// `--passes` any line can, as it then gives only its target.
    pub fn runs(&self, file: &InputFile) -> Result<Vec<Result<Settings>>> {
        let lines = RunLines::parse(&file.text()).with_context(|| file.name.clone())?;
        if lines.runnable.is_empty() && lines.others.is_empty() {
            return Ok(vec![Ok(self.apply(lines.first()))]);
        }
        let (mut runnable, mut others) = (lines.runnable, lines.others);
        if self.passes.is_some() {
            runnable.extend(others.drain(..).map(|(settings, _)| settings));
        }
        let errors =
            others.into_iter().map(|(_, why)| Err(anyhow!("{}: {why}; name a pipeline with --passes", file.name)));
        Ok(runnable.into_iter().map(|settings| self.apply(settings)).unique().map(Ok).chain(errors).collect())
    }
}

/// A file that the user named, standard input for `-`, or the reproducer of a finding's folder.
pub struct InputFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl InputFile {
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::read(&path.join(Folder::load_one(path)?.record.repro));
        }
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let source: io::Result<Box<dyn Read>> =
            if is_stdin { Ok(Box::new(io::stdin())) } else { File::open(path).map(|file| Box::new(file) as _) };
        source
            .and_then(|source| source.take(ir::MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {name}"))?;
        ensure!(bytes.len() <= ir::MAX_BYTES, "{name} is larger than {} MiB", ir::MAX_BYTES >> 20);
        // Editors write a byte-order mark, and LLVM refuses one.
        bytes.drain(..if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        Ok(Self { name, bytes })
    }

    pub fn is_bitcode(&self) -> bool {
        [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"].iter().any(|magic| self.bytes.starts_with(*magic))
    }

    /// Empty for bitcode.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(if self.is_bitcode() { b"" } else { &self.bytes })
    }

    /// Parses `text`, which is this file's, with every function readable. If `valid`, each must pass our verifier too.
    pub fn parse(&self, text: &str, valid: bool) -> Result<Module> {
        let locate = |error: &ir::ParseError| anyhow!("{}:{}", self.name, error.located(text));
        let module = ir::parse(text).map_err(|error| locate(&error))?;
        for definition in &module.definitions {
            let function = definition.function.as_ref().map_err(locate)?;
            if let Some((at, rule)) = valid.then(|| ir::verify_in(function, &module.symbols).err()).flatten() {
                return Err(locate(&ir::ParseError {
                    offset: function.offset(at).unwrap_or_default(),
                    message: rule.to_owned(),
                }));
            }
        }
        Ok(module)
    }
}

/// The findings in a campaign's folder, in a folder of findings, or in one finding's folder. A damaged one is named on
/// standard error.
pub fn load_findings(path: &Path) -> Result<Vec<Finding>> {
    let (findings, damaged): (Vec<Finding>, Vec<anyhow::Error>) =
        Out::findings_in(path).load()?.into_iter().partition_result();
    damaged.iter().for_each(complain);
    Ok(findings)
}

/// `built_in`, and the findings in each of `folders`.
pub fn known_bugs(mut built_in: Vec<Finding>, folders: &[PathBuf]) -> Result<Vec<Finding>> {
    for folder in folders {
        built_in.extend(load_findings(folder)?);
    }
    Ok(built_in)
}
