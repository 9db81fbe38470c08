//! LLVM IR as data, with a parser, a printer and a verifier of our own.
//!
//! The data keeps what bears on behaviour and drops the rest (debug info, most metadata and attributes), so printing a
//! parsed module does not give the same text back. Every instruction is an operation on a list of operands, and a
//! constant expression is an instruction without a result, so that one piece of code serves both.

mod cfg;
mod edit;
mod inst;
mod intrinsic;
mod layout;
mod names;
mod parse;
mod print;
mod types;
mod verify;

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use cfg::Cfg;
pub use edit::{Edit, Source};
pub use inst::*;
pub use intrinsic::{Intrinsic, mangled, parts_but_pointers, without_pointer_mangling};
pub use layout::Layout;
pub use parse::{MAX_BYTES, ParseError, parse, parse_head, parse_instruction, parse_lazily};
pub use print::{Header, print_module};
pub use types::{Float, StructType, Type, mask, sign_extend};
pub use verify::{verify, verify_constants, verify_in};

/// An argument or an instruction's result: an index into [`Function::names`].
pub type Local = u32;

/// An index into [`Function::blocks`].
pub type BlockId = u32;

/// Where an instruction is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub block: BlockId,
    pub index: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub triple: Option<SmolStr>,
    pub datalayout: Option<SmolStr>,
    pub symbols: Symbols,
    pub definitions: Vec<Definition>,
}

/// What a function can refer to by name.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    pub variables: FxHashMap<SmolStr, Variable>,
    pub functions: FxHashMap<SmolStr, Traits>,
}

/// A function with a body. One that cannot be read does not spoil the others.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: SmolStr,
    /// The bytes from `define` to the closing brace.
    pub span: Range<usize>,
    /// The bytes from the opening brace to the closing one.
    pub body: Range<usize>,
    pub function: Result<Function, ParseError>,
}

/// A global variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub space: u32,
    pub ty: Type,
    pub align: u64,
    pub constant: bool,
    /// Nothing outside the module can see it.
    pub internal: bool,
    pub initializer: Option<Operand>,
}

bitflags::bitflags! {
    /// What a function's attributes and linkage say.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Traits: u8 {
        const DEFINED = 1;
        const INTERNAL = 1 << 1;
        const WRITES_NOTHING = 1 << 2;
        const OPTNONE = 1 << 3;
        const NULL_IS_VALID = 1 << 4;
        const VARIADIC = 1 << 5;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    /// Such as `amdgpu_kernel`. Empty for the default.
    pub convention: SmolStr,
    pub traits: Traits,
    pub returns: Type,
    pub return_attrs: Attrs,
    pub params: Vec<Param>,
    pub personality: Option<SmolStr>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    pub names: Vec<SmolStr>,
    pub offsets: Offsets,
}

/// Where each instruction of a parsed function starts in its text. It is no part of the function's value.
#[derive(Clone, Debug, Default, Eq)]
pub struct Offsets(Vec<u32>);

impl PartialEq for Offsets {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::hash::Hash for Offsets {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub local: Local,
    pub ty: Type,
    pub attrs: Attrs,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    pub name: SmolStr,
    /// The last is the terminator.
    pub insts: Vec<Inst>,
}

/// Where a local comes from.
#[derive(Clone, Copy, Debug)]
pub enum Origin<'a> {
    Param(&'a Param),
    Inst(Position, &'a Inst),
}

impl Block {
    pub fn successors(&self) -> &[BlockId] {
        self.insts.last().filter(|last| last.op.is_terminator()).map_or(&[], |last| &last.labels)
    }
}

impl Function {
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.iter_mut().flat_map(|block| &mut block.insts)
    }

    pub fn positioned(&self) -> impl Iterator<Item = (Position, &Inst)> {
        (0..).zip(&self.blocks).flat_map(|(block, body)| {
            (0..).zip(&body.insts).map(move |(index, inst)| (Position { block, index }, inst))
        })
    }

    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.insts.len()).sum()
    }

    /// The names of the variables and functions that are operands, those inside constants included.
    pub fn globals(&self) -> impl Iterator<Item = &SmolStr> {
        let mut names = Vec::new();
        for inst in self.insts() {
            inst.visit_operands(&mut |it| {
                names.extend(if let Value::Global(name) = &it.value { Some(name) } else { None })
            });
        }
        names.into_iter()
    }

    /// The origin of each local, by number.
    pub fn origins(&self) -> Vec<Option<Origin<'_>>> {
        let mut origins = vec![None; self.names.len()];
        for param in &self.params {
            origins[param.local as usize] = Some(Origin::Param(param));
        }
        for (position, inst) in self.positioned() {
            if let Some(result) = inst.result {
                origins[result as usize] = Some(Origin::Inst(position, inst));
            }
        }
        origins
    }

    /// Where an instruction of a parsed function starts in its text.
    pub fn offset(&self, at: Position) -> Option<usize> {
        let earlier: usize = self.blocks[..at.block as usize].iter().map(|block| block.insts.len()).sum();
        self.offsets.0.get(earlier + at.index as usize).map(|offset| *offset as usize)
    }

    /// Changes every reference to a block. The blocks themselves stay where they are.
    pub fn renumber_blocks(&mut self, renumber: &impl Fn(BlockId) -> BlockId) {
        fn in_operand(operand: &mut Operand, renumber: &impl Fn(BlockId) -> BlockId) {
            match &mut operand.value {
                Value::BlockAddress(block) => *block = renumber(*block),
                _ => operand.parts_mut().iter_mut().for_each(|part| in_operand(part, renumber)),
            }
        }
        for inst in self.insts_mut() {
            inst.labels.iter_mut().for_each(|label| *label = renumber(*label));
            inst.args.iter_mut().for_each(|operand| in_operand(operand, renumber));
        }
    }

    /// A local that nothing defines yet, with a name that no generated local has.
    pub fn new_local(&mut self) -> Local {
        static COMMON: LazyLock<[SmolStr; 64]> = LazyLock::new(|| std::array::from_fn(name));
        fn name(local: usize) -> SmolStr {
            smol_str::format_smolstr!("v{local}")
        }
        self.names.push(COMMON.get(self.names.len()).cloned().unwrap_or_else(|| name(self.names.len())));
        self.names.len() as Local - 1
    }

    /// Appends a parameter, and gives it as an operand.
    pub fn new_param(&mut self, ty: Type) -> Operand {
        let local = self.new_local();
        self.params.push(Param { local, ty: ty.clone(), attrs: Attrs::default() });
        Operand::local(ty, local)
    }
}

impl std::ops::Index<Position> for Function {
    type Output = Inst;

    fn index(&self, at: Position) -> &Inst {
        &self.blocks[at.block as usize].insts[at.index as usize]
    }
}

impl std::ops::IndexMut<Position> for Function {
    fn index_mut(&mut self, at: Position) -> &mut Inst {
        &mut self.blocks[at.block as usize].insts[at.index as usize]
    }
}

impl Module {
    /// `text`, which this module was parsed from, with a trivial body for each definition that `keep` refuses.
    /// Everything else stays as it was, attributes and metadata included.
    pub fn hollow(&self, text: &str, keep: impl Fn(usize) -> bool) -> String {
        let mut hollowed = String::with_capacity(text.len());
        let mut copied = 0;
        for (_, definition) in self.definitions.iter().enumerate().filter(|(index, _)| !keep(*index)) {
            hollowed.push_str(&text[copied..definition.body.start]);
            hollowed.push_str("{\n  unreachable\n}");
            copied = definition.body.end;
        }
        hollowed + &text[copied..]
    }
}
