//! A target's facts, in the format of `oracle/targets/*.toml`. `docs/targets.md` describes each field.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;
use smol_str::SmolStr;

use super::{Platform, Release};
use crate::ir::{self, Inst};

const FORMAT: u32 = 1;

/// So that a set of spaces fits in a word.
const MAX_SPACES: usize = 62;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    format: u32,
    pub name: String,
    /// The first components of the triples that it describes.
    pub arches: Vec<String>,
    /// The first release whose pass knows the target's flat space.
    #[serde(default)]
    pub since: Release,
    pub flat: u32,
    /// The space that holds what `alloca` makes.
    pub stack: Option<u32>,
    pub other_spaces_like: Option<u32>,
    #[serde(default)]
    pub kernel: SmolStr,
    #[serde(default)]
    pub skipped_conventions: Vec<SmolStr>,
    #[serde(default)]
    pub scopes: Vec<SmolStr>,
    /// Its own passes that handle casts.
    #[serde(default)]
    pub passes: Vec<SmolStr>,
    #[serde(default, rename = "variant")]
    pub variants: Vec<Variant>,
    #[serde(default, rename = "space")]
    pub spaces: Vec<Space>,
    #[serde(default, rename = "assumption")]
    pub assumptions: Vec<Assumption>,
    #[serde(default, rename = "intrinsic")]
    pub intrinsics: Vec<TargetIntrinsic>,
}

/// A configuration to generate cases for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub triple: SmolStr,
    pub datalayout: SmolStr,
}

/// A specific address space. A list has one entry for each choice that the target leaves open, and repeats if short.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Space {
    pub number: u32,
    pub name: String,
    #[serde(default)]
    pub since: Release,
    /// Without one it is global memory: every flat address outside the others' windows, unchanged.
    pub window: Option<Window>,
    #[serde(default)]
    pub null: Vec<i64>,
    /// Whether a cast of the space's null gives the flat null.
    #[serde(default)]
    pub null_returns: Vec<bool>,
    #[serde(default = "yes")]
    pub casts_with_flat: bool,
    #[serde(default)]
    pub casts_with: Vec<u32>,
    /// The target calls a cast between it and flat a no-op.
    #[serde(default)]
    pub noop_cast: bool,
    #[serde(default)]
    pub read_only: bool,
    /// A volatile load or store may move here.
    #[serde(default)]
    pub volatile: bool,
    /// An atomic operation may move here.
    #[serde(default = "yes")]
    pub atomic: bool,
    /// The back end takes a variable in it.
    #[serde(default = "yes")]
    pub variables: bool,
    pub preserved_mask: Option<PreservedMask>,
}

fn yes() -> bool {
    true
}

/// The flat addresses that stand for a space's, in order from `base`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Window {
    pub base: Vec<u64>,
    pub size: u64,
    /// These addresses are global memory too.
    #[serde(default)]
    pub in_global: bool,
}

/// The bits of a flat pointer that may change without moving it to another space.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PreservedMask {
    pub bits: u64,
    /// The first release that has to make use of it.
    #[serde(default)]
    pub since: Release,
}

/// A kind of flat pointer that is always in one space.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assumption {
    pub pointer: Assumed,
    pub space: u32,
    /// The first release that has to make use of it. It is true in all.
    #[serde(default)]
    pub since: Release,
    pub unless_os: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Assumed {
    Alloca,
    /// Of a function that is not a kernel.
    ByvalArgument,
    /// One that is not `byval`.
    KernelArgument,
    #[serde(rename = "loaded_from")]
    LoadedFrom(u32),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetIntrinsic {
    /// A call of it, with `poison` wherever the generator may put any value.
    pub call: Template,
    #[serde(default)]
    pub since: Release,
    pub until: Option<Release>,
    /// It says whether its argument is in this space.
    pub tests: Option<u32>,
    /// It casts its argument to the result's space, or gives null if it is not there.
    #[serde(default)]
    pub casts_or_null: bool,
    #[serde(default)]
    pub pure: bool,
    /// The space that its first argument has to be in.
    pub points_into: Option<u32>,
    /// The only spaces that its flat arguments may move to.
    pub spaces: Option<Vec<u32>>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template {
    pub inst: Inst,
    /// The callee's name without pointer mangling.
    pub stem: SmolStr,
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let inst = ir::parse_instruction(&text).map_err(|error| error.message)?;
        let call = inst.call().filter(|_| inst.args.iter().any(|argument| argument.ty.space().is_some()));
        let stem = ir::without_pointer_mangling(call.ok_or("it must be a call that takes a pointer")?.name());
        Ok(Self { inst, stem })
    }
}

impl Target {
    pub fn parse(text: &str) -> Result<Arc<Self>> {
        let target = Arc::new(toml::from_str::<Self>(text)?);
        target.validate()?;
        for Variant { triple, datalayout } in &target.variants {
            ensure!(target.describes(triple), "the variant {triple} is not of one of the `arches`");
            Platform::new(target.clone(), triple, Some(datalayout))
                .with_context(|| format!("in the variant {triple}"))?;
        }
        Ok(target)
    }

    /// A target of which nothing is known. What a function does in any space but 0 is undecided.
    pub fn undescribed(triple: &str) -> Arc<Self> {
        let arches = triple.split('-').take(1).map(str::to_owned).collect();
        Arc::new(Self { arches, since: Release::MAX, ..Self::default() })
    }

    fn validate(&self) -> Result<()> {
        ensure!(self.format == FORMAT, "its format is {}, and this asfuzz reads format {FORMAT}", self.format);
        ensure!(self.spaces.len() <= MAX_SPACES, "a target may have at most {MAX_SPACES} spaces");
        let numbers = || self.spaces.iter().map(|space| space.number).chain([self.flat]);
        if let Some(number) = numbers().duplicates().next() {
            anyhow::bail!("space {number} is described twice (the flat space needs no entry)");
        }
        let mentioned = (self.stack.iter().chain(&self.other_spaces_like))
            .chain(self.spaces.iter().flat_map(|space| &space.casts_with))
            .chain(self.assumptions.iter().map(|assumption| &assumption.space))
            .chain(
                self.intrinsics
                    .iter()
                    .flat_map(|it| it.tests.iter().chain(&it.points_into).chain(it.spaces.iter().flatten())),
            );
        for number in mentioned {
            ensure!(numbers().contains(number), "space {number} is mentioned but has no [[space]] entry");
        }
        for Space { number, window, preserved_mask, .. } in &self.spaces {
            let Some(Window { base, size, .. }) = window else { continue };
            ensure!(!base.is_empty() && *size >= 16, "the window of space {number} needs a base, and 16 bytes or more");
            let block = preserved_mask.map_or(0, |mask| ir::mask(64 - mask.bits.leading_zeros()) as u64);
            ensure!(
                base.iter().chain([size]).all(|edge| edge & block == 0),
                "the window of space {number} must start and end at multiples of {:#x} for its preserved mask to hold",
                u128::from(block) + 1
            );
        }
        Ok(())
    }

    pub fn describes(&self, triple: &str) -> bool {
        let arch = triple.split('-').next().unwrap_or_default();
        // A version may follow, as in `spirv64v1.5` and `amdgpu9.00`.
        let is_version = |rest: &str| rest.is_empty() || rest.contains('.');
        self.arches.iter().any(|known| arch.strip_prefix(known.as_str()).is_some_and(is_version))
    }

    pub fn space(&self, number: u32) -> Option<&Space> {
        self.spaces.iter().find(|space| space.number == number)
    }

    /// The entry for the intrinsic that `name` is a variant of.
    pub fn intrinsic(&self, name: &str) -> Option<&TargetIntrinsic> {
        let mut candidates = self.intrinsics.iter().filter(|known| name.starts_with(known.call.stem.as_str()));
        candidates
            .find(|known| name == known.call.stem || ir::parts_but_pointers(name).eq(known.call.stem.split(['.'])))
    }
}

/// The built-in targets, and any that the user added. A later one overrides an earlier one of the same architecture.
#[derive(Clone, Debug)]
pub struct Targets(Vec<Arc<Target>>);

impl Default for Targets {
    fn default() -> Self {
        static FILES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/targets");
        static BUILT_IN: LazyLock<Vec<Arc<Target>>> = LazyLock::new(|| {
            let parse = |file: &include_dir::File| Target::parse(file.contents_utf8().unwrap_or_default());
            FILES.files().map(|file| parse(file).expect("the built-in targets are valid")).collect()
        });
        Self(BUILT_IN.clone())
    }
}

impl Targets {
    pub fn add(&mut self, target: Arc<Target>) {
        self.0.retain(|old| old.name != target.name);
        self.0.push(target);
    }

    pub fn for_triple(&self, triple: &str) -> Option<&Arc<Target>> {
        self.0.iter().rev().find(|target| target.describes(triple))
    }

    /// The platform of a module with this triple and datalayout.
    pub fn platform(&self, triple: &str, datalayout: Option<&str>) -> Result<Platform> {
        let target = self.for_triple(triple).with_context(|| {
            let known = self.0.iter().flat_map(|target| &target.arches).join(", ");
            format!("no target file describes the triple `{triple}`: known are {known}; add one with --target-file")
        })?;
        Platform::new(target.clone(), triple, datalayout)
    }

    /// Every variant that no later target overrides.
    pub fn variants(&self) -> impl Iterator<Item = (&Arc<Target>, &Variant)> {
        let all = self.0.iter().flat_map(|target| target.variants.iter().map(move |variant| (target, variant)));
        all.filter(|(target, variant)| self.for_triple(&variant.triple).is_some_and(|used| Arc::ptr_eq(used, target)))
    }
}
