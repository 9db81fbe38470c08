//! One instruction, from its opcode up to its attached metadata.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use smol_str::{SmolStr, format_smolstr};

use super::cursor::bare_name;
use super::lex::Kind;
use super::{Parsed, Parser};
use crate::ir::{Access, Binary, BlockId, Call, CallForm, Callee, Cast, Inst, Intrinsic, Op, Operand, Type, Value};

const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/// An operation with its details still blank.
pub fn operation(word: &str) -> Option<Op> {
    Some(match word {
        "getelementptr" => Op::Gep(Type::Void),
        "load" => Op::Load(Access::default()),
        "store" => Op::Store(Access::default()),
        "br" => Op::Br,
        "ret" => Op::Ret,
        "phi" => Op::Phi,
        "select" => Op::Select,
        "icmp" => Op::ICmp(crate::ir::Predicate::Eq),
        "freeze" => Op::Freeze,
        "alloca" => Op::Alloca(Type::Void, 0),
        "atomicrmw" => Op::AtomicRmw(SmolStr::default(), Access::default()),
        "cmpxchg" => Op::CmpXchg(Access::default(), SmolStr::default()),
        "fence" => Op::Fence(Access::default()),
        "extractelement" => Op::ExtractElement,
        "insertelement" => Op::InsertElement,
        "shufflevector" => Op::ShuffleVector,
        "extractvalue" => Op::ExtractValue(Vec::new()),
        "insertvalue" => Op::InsertValue(Vec::new()),
        "va_arg" => Op::VaArg,
        "switch" => Op::Switch,
        "indirectbr" => Op::IndirectBr,
        "unreachable" => Op::Unreachable,
        "resume" => Op::Resume,
        "landingpad" => Op::LandingPad,
        "catchswitch" => Op::CatchSwitch(false),
        "catchpad" => Op::CatchPad,
        "cleanuppad" => Op::CleanupPad,
        "catchret" => Op::CatchRet,
        "cleanupret" => Op::CleanupRet,
        "fneg" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fcmp" => Op::Float(word.into()),
        "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp" => Op::Float(word.into()),
        _ => return word.parse::<Cast>().map(Op::Cast).or_else(|_| word.parse::<Binary>().map(Op::Binary)).ok(),
    })
}

fn starts_call(word: &str) -> bool {
    matches!(word, "call" | "invoke" | "callbr" | "tail" | "musttail" | "notail")
}

impl Parser<'_> {
    pub(super) fn starts_instruction(&self) -> bool {
        starts_call(self.peek()) || operation(self.peek()).is_some() || self.peek() == "uselistorder"
    }

    pub(super) fn instruction(&mut self) -> Parsed<Inst> {
        if starts_call(self.peek()) {
            return self.call();
        }
        let start = self.at;
        let mut op = operation(self.peek()).ok_or_else(|| self.expected("an instruction"))?;
        self.at += 1;
        let flags = self.flags()?;
        let mut labels = SmallVec::new();
        let bool_like = |operand: &Operand| Type::BOOL.repeated(operand.ty.vector_len());
        let (ty, args) = match &mut op {
            Op::Cast(_) => self.conversion()?,
            Op::Binary(_) => self.pair(|first| first.ty.clone())?,
            Op::ICmp(predicate) => {
                *predicate = self.parsed("a predicate")?;
                self.pair(bool_like)?
            }
            Op::Float(name) => match name.as_str() {
                "fneg" => self.operands(1, |args| Some(args[0].ty.clone()))?,
                "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => self.pair(|first| first.ty.clone())?,
                "fcmp" => {
                    *name = format_smolstr!("fcmp {}", self.take(Kind::Word, "a predicate")?);
                    self.pair(bool_like)?
                }
                _ => self.conversion()?,
            },
            Op::Select => self.operands(3, |args| Some(args[1].ty.clone()))?,
            Op::Freeze => self.operands(1, |args| Some(args[0].ty.clone()))?,
            Op::ExtractElement => self.operands(2, |args| Some(args[0].ty.scalar().clone()))?,
            Op::InsertElement => self.operands(3, |args| Some(args[0].ty.clone()))?,
            Op::ShuffleVector => {
                self.operands(3, |args| Some(args[0].ty.scalar().clone().repeated(args[2].ty.vector_len())))?
            }
            Op::ExtractValue(path) => {
                let aggregate = self.operand()?;
                *path = self.path()?;
                let within = |outer: &Type, index: u64| outer.member_count().is_some_and(|count| index < count);
                let member = path
                    .iter()
                    .try_fold(&aggregate.ty, |outer, &index| outer.member(index).filter(|_| within(outer, index)));
                (member.ok_or_else(|| self.error_at(start, "the type has no such member"))?.clone(), vec![aggregate])
            }
            Op::InsertValue(path) => {
                let parts = self.operands(2, |args| Some(args[0].ty.clone()))?;
                *path = self.path()?;
                parts
            }
            Op::Phi => self.phi(&mut labels)?,
            Op::Gep(stepped) => {
                *stepped = self.ty()?;
                self.expect(",")?;
                let mut args = Vec::with_capacity(2);
                while args.is_empty() || self.eat_list_comma() {
                    args.push(self.operand()?);
                }
                (args[0].ty.scalar().clone().repeated(args.iter().find_map(|operand| operand.ty.vector_len())), args)
            }
            Op::Alloca(allocated, align) => self.alloca(allocated, align)?,
            Op::Load(access) => {
                let ty = self.ty()?;
                self.expect(",")?;
                let address = self.operand()?;
                *access = self.access(None)?;
                (ty, vec![address])
            }
            Op::Store(access) => {
                let parts = self.operands(2, |_| None)?;
                *access = self.access(None)?;
                parts
            }
            Op::AtomicRmw(name, access) => {
                *name = self.take(Kind::Word, "an operation")?.into();
                let parts = self.operands(2, |args| Some(args[1].ty.clone()))?;
                *access = self.access(None)?;
                parts
            }
            Op::CmpXchg(access, on_failure) => {
                let parts = self.operands(3, |args| Some(Type::structure(vec![args[1].ty.clone(), Type::BOOL])))?;
                *access = self.access(Some(on_failure))?;
                parts
            }
            Op::Fence(access) => {
                *access = self.access(None)?;
                (Type::Void, Vec::new())
            }
            Op::VaArg => {
                let list = self.operand()?;
                self.expect(",")?;
                (self.ty()?, vec![list])
            }
            Op::LandingPad => {
                let ty = self.ty()?;
                self.eat("cleanup");
                while self.eat("catch") || self.eat("filter") {
                    self.operand()?;
                }
                (ty, Vec::new())
            }
            Op::CatchSwitch(_) | Op::CatchPad | Op::CleanupPad => (Type::token(), self.pad(&mut op, &mut labels)?),
            _ => (Type::Void, self.terminator(&op, &mut labels)?),
        };
        Ok(Inst { result: None, ty, op, flags, args, labels })
    }

    fn conversion(&mut self) -> Parsed<(Type, Vec<Operand>)> {
        let from = self.operand()?;
        self.expect("to")?;
        Ok((self.ty()?, vec![from]))
    }

    /// Two values after one type.
    fn pair(&mut self, result: impl Fn(&Operand) -> Type) -> Parsed<(Type, Vec<Operand>)> {
        let first = self.operand()?;
        self.expect(",")?;
        let second = self.value(first.ty.clone())?;
        Ok((result(&first), vec![first, second]))
    }

    fn operands(&mut self, count: usize, result: impl Fn(&[Operand]) -> Option<Type>) -> Parsed<(Type, Vec<Operand>)> {
        let mut args = Vec::with_capacity(count);
        for index in 0..count {
            if index > 0 {
                self.expect(",")?;
            }
            args.push(self.operand()?);
        }
        Ok((result(&args).unwrap_or_default(), args))
    }

    fn path(&mut self) -> Parsed<Vec<u64>> {
        let mut path = Vec::new();
        while self.eat_list_comma() {
            path.push(self.parsed("an index")?);
        }
        Ok(path)
    }

    fn phi(&mut self, labels: &mut SmallVec<[BlockId; 4]>) -> Parsed<(Type, Vec<Operand>)> {
        let (ty, mut args) = (self.ty()?, Vec::new());
        while if args.is_empty() { self.peek() == "[" } else { self.eat_list_comma() } {
            self.expect("[")?;
            args.push(self.value(ty.clone())?);
            self.expect(",")?;
            labels.push(self.block_name()?);
            self.expect("]")?;
        }
        Ok((ty, args))
    }

    fn alloca(&mut self, allocated: &mut Type, align: &mut u64) -> Parsed<(Type, Vec<Operand>)> {
        *allocated = self.ty()?;
        let (mut space, mut count) = (0, None);
        while self.eat_list_comma() {
            if self.eat("align") {
                *align = self.alignment()?;
            } else if self.eat("addrspace") {
                space = self.space()?;
            } else {
                count = Some(self.operand()?);
            }
        }
        Ok((Type::Ptr(space), count.into_iter().collect()))
    }

    fn access(&mut self, on_failure: Option<&mut SmolStr>) -> Parsed<Access> {
        let mut access = Access::default();
        if self.eat("syncscope") {
            access.scope = bare_name(self.bracketed(|parser| parser.take(Kind::String, "a scope"))?).into();
        }
        for ordering in [Some(&mut access.ordering), on_failure].into_iter().flatten() {
            if self.kind() == Kind::Word && ORDERINGS.contains(&self.peek()) {
                *ordering = self.next().into();
            }
        }
        if self.eat_clause("align") {
            access.align = self.alignment()?;
        }
        Ok(access)
    }

    fn block_name(&mut self) -> Parsed<BlockId> {
        self.take(Kind::Local, "the name of a block")?;
        Ok(self.block(self.at - 1))
    }

    fn label(&mut self) -> Parsed<BlockId> {
        self.expect("label")?;
        self.block_name()
    }

    fn label_list(&mut self) -> Parsed<Vec<BlockId>> {
        self.expect("[")?;
        self.list("]", Self::label)
    }

    fn unwind_label(&mut self) -> Parsed<Option<BlockId>> {
        self.expect("unwind")?;
        if self.eat("to") { self.expect("caller").map(|()| None) } else { self.label().map(Some) }
    }

    fn pad(&mut self, op: &mut Op, labels: &mut SmallVec<[BlockId; 4]>) -> Parsed<Vec<Operand>> {
        self.expect("within")?;
        let mut args = vec![self.value(Type::token())?];
        if let Op::CatchSwitch(unwinds) = op {
            labels.extend(self.label_list()?);
            let unwind = self.unwind_label()?;
            *unwinds = unwind.is_some();
            labels.extend(unwind);
        } else {
            self.expect("[")?;
            args.extend(self.list("]", Self::operand)?);
        }
        Ok(args)
    }

    fn terminator(&mut self, op: &Op, labels: &mut SmallVec<[BlockId; 4]>) -> Parsed<Vec<Operand>> {
        let mut args = match op {
            Op::Unreachable => Vec::new(),
            Op::Ret if self.eat("void") => Vec::new(),
            Op::Br if self.peek() == "label" => Vec::new(),
            Op::CatchRet | Op::CleanupRet => vec![self.expect("from").and_then(|()| self.value(Type::token()))?],
            _ => vec![self.operand()?],
        };
        match op {
            Op::Br if args.is_empty() => labels.push(self.label()?),
            Op::Br => {
                for _ in 0..2 {
                    labels.push(self.expect(",").and_then(|()| self.label())?);
                }
            }
            Op::Switch => {
                labels.push(self.expect(",").and_then(|()| self.label())?);
                self.expect("[")?;
                while !self.eat("]") {
                    args.push(self.operand()?);
                    labels.push(self.expect(",").and_then(|()| self.label())?);
                }
            }
            Op::IndirectBr => labels.extend(self.expect(",").and_then(|()| self.label_list())?),
            Op::CatchRet => labels.push(self.expect("to").and_then(|()| self.label())?),
            Op::CleanupRet => labels.extend(self.unwind_label()?),
            _ => {}
        }
        Ok(args)
    }

    fn call(&mut self) -> Parsed<Inst> {
        self.at += usize::from(self.peek().ends_with("tail"));
        let form: CallForm = self.parsed("`call`")?;
        let flags = self.flags()?;
        let prefix = self.prefix()?;
        let ty = self.ty()?;
        let mut fixed_params = None;
        if self.eat("(") {
            let params = self.list(")", |parser| if parser.eat("...") { Ok(None) } else { parser.ty().map(Some) })?;
            fixed_params = params.iter().position(Option::is_none);
        }
        let (callee, pointer) = self.callee(prefix.space)?;
        let mut arg_attrs = Vec::new();
        self.expect("(")?;
        let arguments = self.list(")", |parser| {
            // A `musttail` call passes its caller's variadic arguments on.
            if parser.eat("...") {
                return Ok(None);
            }
            let ty = parser.ty()?;
            let is_metadata = matches!(&ty, Type::Other(name) if &**name == "metadata");
            arg_attrs.push(if is_metadata { Default::default() } else { parser.attrs(Self::starts_value)? });
            parser.value(ty).map(Some)
        })?;
        let mut args: Vec<Operand> = arguments.into_iter().flatten().collect();
        self.function_attributes()?;
        let bundles = if self.eat("[") { self.list("]", |parser| parser.bundle(&mut args))? } else { Vec::new() };
        args.extend(pointer);
        let mut labels = smallvec![];
        if form != CallForm::Call {
            labels.push(self.expect("to").and_then(|()| self.label())?);
            match form {
                CallForm::Invoke => labels.push(self.expect("unwind").and_then(|()| self.label())?),
                _ => labels.extend(self.label_list()?),
            }
        }
        let intrinsic = if let Callee::Named(name) = &callee { Intrinsic::named(name) } else { None };
        let (convention, return_attrs) = (prefix.convention, prefix.return_attrs);
        let call = Call { form, callee, intrinsic, convention, fixed_params, return_attrs, arg_attrs, bundles };
        Ok(Inst { result: None, ty, op: Op::Call(Arc::new(call)), flags, args, labels })
    }

    fn callee(&mut self, space: u32) -> Parsed<(Callee, Option<Operand>)> {
        let start = self.at;
        if self.eat("asm") {
            while self.peek() != "(" {
                self.skip()?;
            }
            return Ok((Callee::Asm(self.since(start).into()), None));
        }
        Ok(match self.value(Type::Ptr(space))? {
            Operand { value: Value::Global(name), .. } => (Callee::Named(name), None),
            pointer => (Callee::Pointer, Some(pointer)),
        })
    }

    fn bundle(&mut self, args: &mut Vec<Operand>) -> Parsed<(SmolStr, usize)> {
        let tag = bare_name(self.take(Kind::String, "the tag of a bundle")?);
        self.expect("(")?;
        let operands = self.list(")", Self::operand)?;
        let count = operands.len();
        args.extend(operands);
        Ok((tag.into(), count))
    }
}
