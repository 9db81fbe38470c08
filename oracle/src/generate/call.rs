//! Calls of overloaded functions: sets that differ in space, qualifiers and pointee, and OpenCL's builtins.

use arbitrary::{Result, Unstructured};
use strum::VariantArray;

use super::source::Dialect;
use crate::model::builtins::signatures;
use crate::model::overload::resolve;
use crate::source::{
    Argument, Builtin, Call, Callee, Context, Cv, Language, Library, MAX_CANDIDATES, Mode, Object, OverloadSet,
    Passing, Shape, Shown, Space,
};

impl Dialect {
    /// The flags for a batch of calls.
    pub fn context(&self, input: &mut Unstructured) -> Result<Context> {
        let [fp64, fp16, atomics64] = input.arbitrary()?;
        let header = input.int_in_range(0..=3)? == 3;
        let library = Library { header, fp64, fp16: fp16 || header, atomics64 };
        let shown = *input.choose(&[Shown::All, Shown::All, Shown::All, Shown::BestLater])?;
        let is_opencl = self.mode.language.is_opencl();
        // OpenCL's headers do not compile with Microsoft's extensions on every target.
        Ok(Context { mode: Mode { microsoft: !is_opencl, ..self.mode }, library: is_opencl.then_some(library), shown })
    }

    /// A call that each release's model resolves.
    pub fn call(&self, mut context: Context, input: &mut Unstructured) -> Result<Call> {
        let library = context.library.filter(|_| input.int_in_range(0..=3) == Ok(3));
        // Rare, as it costs a process. Only builtins have enough overloads to reach the first call's limit.
        if library.is_some() && context.shown == Shown::BestLater && input.int_in_range(0..=127)? == 127 {
            context.shown = Shown::BestFirst;
        }
        while !input.is_empty() {
            let callee = match library {
                Some(library) => self.builtin(library, input)?,
                None => Callee::Set(self.overload_set(input)?),
            };
            let call = Call { context, callee };
            if call.is_well_formed() && self.in_each_release(|release| resolve(&call, release).map(|_| true)) {
                return Ok(call);
            }
        }
        Ok(Call::plainest(context))
    }

    fn overload_set(&self, input: &mut Unstructured) -> Result<OverloadSet> {
        let passing = match (self.mode.language, input.int_in_range(0..=5)?) {
            (Language::OpenClCxx, 5) => Passing::Method,
            (language, 3..) if language.is_cxx() => Passing::Reference,
            _ => Passing::Pointer,
        };
        let shaped = |object| if passing == Passing::Method { Object { shape: Shape::Base, ..object } } else { object };
        let pool = [self.object(self.space(input)?, input)?, self.object(self.space(input)?, input)?];
        let arity = if input.int_in_range(0..=3)? == 3 { 2 } else { 1 };
        let mut candidates: Vec<Vec<Object>> = Vec::new();
        for _ in 0..*input.choose(&[2, 2, 3, 3, 4, MAX_CANDIDATES])? {
            let own = if input.int_in_range(0..=15)? == 15 { 3 - arity } else { arity };
            let candidate =
                pool[..own].iter().map(|from| self.near(*from, input).map(shaped)).collect::<Result<_>>()?;
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
        Ok(OverloadSet { passing, candidates, arguments: pool[..arity].iter().copied().map(shaped).collect() })
    }

    /// The arguments of one overload, with its pointers in any space, and now and then one too many, too few or wrong.
    fn builtin(&self, library: Library, input: &mut Unstructured) -> Result<Callee> {
        use Space::*;
        let builtin = *input.choose(Builtin::VARIANTS)?;
        let overloads = signatures(builtin, self.mode.language, library);
        let Ok(overload) = input.choose(&overloads) else { return Ok(Callee::Builtin(builtin, Vec::new())) };
        let mut arguments = overload.parameters.clone();
        for argument in &mut arguments {
            if let Argument::Pointer(space, cv, _) = argument {
                *space = *input.choose(&[
                    *space,
                    OpenclGlobal,
                    OpenclLocal,
                    OpenclPrivate,
                    OpenclConstant,
                    OpenclGeneric,
                ])?;
                cv.remove(if input.arbitrary()? { *cv } else { Cv::empty() });
            }
        }
        let other = *input.choose(&arguments)?;
        match input.int_in_range(0..=11)? {
            9 => arguments.push(other),
            10 => drop(arguments.pop()),
            11 => *input.choose_iter(arguments.iter_mut())? = other,
            _ => {}
        }
        Ok(Callee::Builtin(builtin, arguments))
    }
}
