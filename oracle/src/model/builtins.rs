//! The overloads of OpenCL's builtins, from the specifications of OpenCL C and its extensions.

use itertools::iproduct;
use strum::VariantArray;

use crate::source::Argument::{self, Pointer, Value};
use crate::source::Scalar::{self, *};
use crate::source::Space::{self, *};
use crate::source::{Builtin, Cv, Data, Language, Library};

const LANES: [u8; 6] = [1, 2, 3, 4, 8, 16];
const INT: Data = Data::Number(Int, 1);

/// Stands for `size_t` too, which is the same in all overloads and so decides nothing.
const COUNT: Argument = Value(INT);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<Argument>,
    pub result: Option<Data>,
}

/// Whether a program can have an object of this type.
pub fn exists(data: Data, language: Language, library: Library) -> bool {
    match data {
        Data::Number(Double, _) => library.fp64,
        Data::Number(Half, _) => library.fp16,
        Data::Number(..) | Data::Event => true,
        Data::Atomic(_) if language == Language::OpenCl12 => false,
        Data::Atomic(Long | Ulong) => library.atomics64,
        Data::Atomic(Double) => library.atomics64 && library.fp64,
        Data::Atomic(scalar) => matches!(scalar, Int | Uint | Float),
    }
}

pub fn signatures(builtin: Builtin, language: Language, library: Library) -> Vec<Signature> {
    let scalar = |scalar| Data::Number(scalar, 1);
    let has = move |data: &Data| exists(*data, language, library);
    let vectors = |scalars: &'static [Scalar]| {
        iproduct!(scalars, LANES)
            .filter(move |(s, lanes)| has(&Data::Number(**s, *lanes)))
            .map(|(s, lanes)| (*s, lanes))
    };
    let all = || vectors(Scalar::VARIANTS);
    let floats = || vectors(&[Float, Double, Half]);
    let generic_or = |named: &'static [Space]| if language.has_generic() { &[OpenclGeneric] } else { named };
    let writable = generic_or(&[OpenclGlobal, OpenclLocal, OpenclPrivate]);
    let readable = || writable.iter().chain(&[OpenclConstant]);
    let shared = &[OpenclGlobal, OpenclLocal];
    let plain = Cv::empty();

    let mut list = Vec::new();
    let mut add = |result, parameters: &[Argument]| list.push(Signature { parameters: parameters.to_vec(), result });
    match builtin {
        Builtin::Max => {
            for (element, lanes) in all() {
                let data = Data::Number(element, lanes);
                add(Some(data), &[Value(data), Value(data)]);
                if lanes > 1 {
                    add(Some(data), &[Value(data), Value(scalar(element))]);
                }
            }
        }
        Builtin::Fract | Builtin::Modf | Builtin::Sincos | Builtin::Frexp | Builtin::LgammaR | Builtin::Remquo => {
            for ((element, lanes), space) in iproduct!(floats(), writable) {
                let data = Data::Number(element, lanes);
                let stored = if builtin < Builtin::Frexp { data } else { Data::Number(Int, lanes) };
                let parameters = [Value(data), Value(data), Pointer(*space, plain, stored)];
                add(Some(data), &parameters[usize::from(builtin != Builtin::Remquo)..]);
            }
        }
        Builtin::Vload4 => {
            for ((element, _), space) in iproduct!(all().filter(|(_, lanes)| *lanes == 4), readable()) {
                add(Some(Data::Number(element, 4)), &[COUNT, Pointer(*space, Cv::CONST, scalar(element))]);
            }
        }
        Builtin::Vstore4 => {
            for ((element, _), space) in iproduct!(all().filter(|(_, lanes)| *lanes == 4), writable) {
                add(None, &[Value(Data::Number(element, 4)), COUNT, Pointer(*space, plain, scalar(element))]);
            }
        }
        // A pointer to `half` needs no extension.
        Builtin::VloadHalf => {
            readable().for_each(|space| add(Some(scalar(Float)), &[COUNT, Pointer(*space, Cv::CONST, scalar(Half))]));
        }
        Builtin::VstoreHalf => {
            for (data, space) in iproduct!([Float, Double].map(scalar).into_iter().filter(has), writable) {
                add(None, &[Value(data), COUNT, Pointer(*space, plain, scalar(Half))]);
            }
        }
        Builtin::AtomicAdd | Builtin::AtomicCmpxchg | Builtin::AtomAdd => {
            let is_extension = builtin == Builtin::AtomAdd;
            // C++ for OpenCL extends the core functions to generic pointers.
            let generic = (language == Language::OpenClCxx && !is_extension).then_some(&OpenclGeneric);
            let integers = &[Int, Uint, Long, Ulong][..if is_extension && library.atomics64 { 4 } else { 2 }];
            for (data, space) in iproduct!(integers.iter().copied().map(scalar), shared.iter().chain(generic)) {
                let parameters = [Pointer(*space, Cv::VOLATILE, data), Value(data), Value(data)];
                add(Some(data), &parameters[..2 + usize::from(builtin == Builtin::AtomicCmpxchg)]);
            }
        }
        Builtin::AtomicInit => {
            // OpenCL 3.0 lists the named forms beside the generic one. They add no call, and only the header has them.
            let both = &[OpenclGeneric, OpenclGlobal, OpenclLocal];
            let spaces = if library.header && language == Language::OpenCl30 { both } else { generic_or(shared) };
            for (element, space) in iproduct!(Scalar::VARIANTS, spaces) {
                if has(&Data::Atomic(*element)) {
                    add(None, &[Pointer(*space, Cv::VOLATILE, Data::Atomic(*element)), Value(scalar(*element))]);
                }
            }
        }
        Builtin::AsyncWorkGroupCopy | Builtin::AsyncWorkGroupStridedCopy => {
            for ((element, lanes), (to, from)) in
                iproduct!(all(), [(OpenclLocal, OpenclGlobal), (OpenclGlobal, OpenclLocal)])
            {
                let data = Data::Number(element, lanes);
                let stride = &[COUNT][..usize::from(builtin == Builtin::AsyncWorkGroupStridedCopy)];
                let ends = [Pointer(to, plain, data), Pointer(from, Cv::CONST, data), COUNT];
                add(Some(Data::Event), &[&ends, stride, &[Value(Data::Event)]].concat());
            }
        }
        Builtin::Prefetch => {
            all().for_each(|(element, lanes)| {
                add(None, &[Pointer(OpenclGlobal, Cv::CONST, Data::Number(element, lanes)), COUNT])
            });
        }
        Builtin::WaitGroupEvents => add(None, &[COUNT, Pointer(language.pointee_space(), plain, Data::Event)]),
    }
    list
}
