//! A call of an overloaded function as data, and as source.

use std::fmt;

use itertools::Itertools;

use super::types::Writer;
use super::{Argument, Builtin, Data, Expect, Language, Library, Mode, Notes, Object, Release, Shape, Snippet, Space};

/// Each candidate returns a type of another size, which tells which one was chosen.
const RESULTS: [&str; MAX_CANDIDATES] = [
    "typedef struct { char size[1]; } Result1;",
    "typedef struct { char size[2]; } Result2;",
    "typedef struct { char size[3]; } Result3;",
    "typedef struct { char size[4]; } Result4;",
    "typedef struct { char size[5]; } Result5;",
    "typedef struct { char size[6]; } Result6;",
];

pub const MAX_CANDIDATES: usize = 6;

/// The setting of `-fshow-overloads`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shown {
    All,
    /// `best`, after a call that listed many candidates.
    BestLater,
    /// `best`, for the first call of a file. It needs a process to itself.
    BestFirst,
}

/// All that goes into the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context {
    pub mode: Mode,
    pub library: Option<Library>,
    pub shown: Shown,
}

impl Context {
    pub fn flags(self) -> Vec<String> {
        let library = self.library.into_iter().flat_map(|library| library.flags(self.mode));
        let shown = (self.shown != Shown::All).then(|| "-fshow-overloads=best".to_owned());
        self.mode.flags().into_iter().chain(library).chain(shown).collect()
    }
}

/// How the functions of an overload set take their objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Passing {
    Pointer,
    Reference,
    /// As `this`, with the qualifiers on the method.
    Method,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OverloadSet {
    pub passing: Passing,
    pub candidates: Vec<Vec<Object>>,
    pub arguments: Vec<Object>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Set(OverloadSet),
    Builtin(Builtin, Vec<Argument>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub context: Context,
    pub callee: Callee,
}

/// What should become of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// This candidate of a set is chosen.
    Candidate(usize),
    /// A builtin with this result is chosen.
    Returns(Option<Data>),
    Ambiguous,
    NoMatch(Notes),
    /// The function has no overloads, so the error is an ordinary call's.
    Refused,
}

impl OverloadSet {
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.candidates.iter().flatten().chain(&self.arguments).copied()
    }

    fn is_well_formed(&self, mode: Mode) -> bool {
        let can_write = |object: Object| match self.passing {
            Passing::Pointer => mode.can_point_to(object) && object.shape != Shape::Function,
            Passing::Reference => mode.language.is_cxx() && mode.can_name(object),
            Passing::Method => {
                let is_keyword = (Space::OpenclGeneric..=Space::OpenclConstant).contains(&object.space);
                mode.language == Language::OpenClCxx && is_keyword && object.shape == Shape::Base
            }
        };
        let most = if self.passing == Passing::Method { 1 } else { 2 };
        (2..=MAX_CANDIDATES).contains(&self.candidates.len())
            && self.candidates.iter().all_unique()
            && self.candidates.iter().chain([&self.arguments]).all(|list| (1..=most).contains(&list.len()))
            && self.objects().all(can_write)
    }

    /// The declarations, the caller's parameters and the call.
    fn parts(&self, types: &mut Writer, id: &str) -> [String; 3] {
        RESULTS[..self.candidates.len()].iter().for_each(|result| types.snippet.need(result));
        let numbered = (1..).zip(&self.candidates);
        if self.passing == Passing::Method {
            let methods = numbered.map(|(size, this)| format!("Result{size} which() {};", types.qualifiers(this[0])));
            let class = format!("struct Host{id} {{ {} }};", methods.format(" "));
            return [
                class,
                types.pointer_named(self.arguments[0], Some(&format!("Host{id}"))) + "a",
                "a->which()".into(),
            ];
        }
        let by_reference = self.passing == Passing::Reference;
        let mut handle =
            |object: &Object| if by_reference { types.object(*object) + "&" } else { types.pointer(*object) };
        let parameters =
            self.arguments.iter().zip('a'..).map(|(object, name)| format!("{}{name}", handle(object))).join(", ");
        let lists = numbered.map(|(size, list)| (size, list.iter().map(&mut handle).join(", "))).collect_vec();
        let attribute = if types.mode.language.is_cxx() { "" } else { "__attribute__((overloadable)) " };
        let declarations =
            lists.iter().map(|(size, list)| format!("{attribute}Result{size} which{id}({list});")).join(" ");
        [declarations, parameters, format!("which{id}({})", ('a'..).take(self.arguments.len()).format(", "))]
    }
}

impl Call {
    /// A call with nothing to get wrong.
    pub fn plainest(context: Context) -> Self {
        let plain = Object::new(context.mode.language.pointee_space(), Shape::Int);
        let candidates = vec![vec![plain], vec![plain; 2]];
        Self {
            context,
            callee: Callee::Set(OverloadSet { passing: Passing::Pointer, candidates, arguments: vec![plain] }),
        }
    }

    pub fn spaces(&self) -> Vec<Space> {
        let space = |argument: &Argument| if let Argument::Pointer(space, ..) = argument { Some(*space) } else { None };
        match &self.callee {
            Callee::Set(set) => set.objects().flat_map(Object::spaces).collect(),
            Callee::Builtin(_, arguments) => arguments.iter().filter_map(space).collect(),
        }
    }

    pub fn exists_in(&self, release: Release) -> bool {
        let mode = self.context.mode;
        mode.exists_in(release) && self.spaces().into_iter().all(|space| mode.can_spell(space, release))
    }

    pub fn is_well_formed(&self) -> bool {
        let Context { mode, library, .. } = self.context;
        let fits = match &self.callee {
            Callee::Set(set) => set.is_well_formed(mode),
            Callee::Builtin(..) => library.is_some() && self.spaces().into_iter().all(|space| mode.is_native(space)),
        };
        fits && library.is_none_or(|library| mode.language.is_opencl() && (library.fp16 || !library.header))
    }

    /// Asks whether the call resolves as expected. Its names end in `id`.
    pub fn question(&self, id: &str, resolution: &Resolution) -> Snippet {
        let mode = self.context.mode;
        let mut types = Writer::new(mode);
        let [declarations, parameters, call] = match &self.callee {
            Callee::Set(set) => set.parts(&mut types, id),
            Callee::Builtin(name, arguments) => {
                if self.context.library.is_some_and(|library| library.fp16) {
                    types.snippet.need("#pragma OPENCL EXTENSION cl_khr_fp16 : enable");
                }
                let parameters = arguments.iter().zip('a'..).map(|(argument, name)| format!("{argument}{name}"));
                let names = ('a'..).take(arguments.len());
                [String::new(), parameters.format(", ").to_string(), format!("{name}({})", names.format(", "))]
            }
        };
        let mut snippet = types.snippet;
        if self.context.shown == Shown::BestLater {
            let overload =
                |arity| format!("__attribute__((overloadable)) void many{id}({});", ["int"; 5][..arity].join(", "));
            let many = (1..=5).map(overload).join(" ");
            snippet.push(format!("{many} void earlier{id}(void) {{ many{id}(); }}"), Expect::FailsFirst);
        }
        if !declarations.is_empty() {
            snippet.push(declarations, Expect::Setup);
        }
        let asserts = |condition: String| (format!("_Static_assert({condition}, \"\")"), Expect::Chosen);
        let (statement, expect) = match resolution {
            Resolution::Candidate(index) => asserts(format!("sizeof({call}) == {}", index + 1)),
            Resolution::Returns(Some(data)) if mode.language.is_cxx() => {
                asserts(format!("__is_same(decltype({call}), {data})"))
            }
            Resolution::Returns(Some(data)) => {
                asserts(format!("__builtin_types_compatible_p(__typeof__({call}), {data})"))
            }
            Resolution::Returns(None) => (call, Expect::Accepted),
            Resolution::Ambiguous => (call, Expect::Ambiguous),
            Resolution::NoMatch(notes) => (call, Expect::NoMatch(notes.clone())),
            Resolution::Refused => (call, Expect::Refused),
        };
        snippet.push(format!("void test{id}({parameters}) {{ {statement}; }}"), expect);
        snippet
    }
}

/// A phrase for a title.
impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut types = Writer::new(self.context.mode);
        let (name, arguments) = match &self.callee {
            Callee::Builtin(name, arguments) => {
                (name.to_string(), arguments.iter().map(Argument::to_string).collect_vec())
            }
            Callee::Set(set) => {
                let write = |object: &Object| match set.passing {
                    Passing::Pointer => types.pointer(*object),
                    _ => types.object(*object),
                };
                ("an overloaded function".to_owned(), set.arguments.iter().map(write).collect())
            }
        };
        let arguments = arguments.iter().map(|argument| argument.trim_end()).format(", ");
        write!(f, "a call of {name} with `{arguments}` in {}", self.context.mode.language)
    }
}
