//! What a probe's pointers point to, and how such a type is written.

use super::{Language, Mode, Snippet, Space, Spelling};

/// A type without its qualifiers. In the order in which a reduced case prefers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    Int,
    Void,
    /// A scalar that is unrelated to `int`.
    Short,
    /// `int[2]`.
    Array,
    /// A pointer to an `int` in this space.
    Pointer(Space),
    /// A structure of one `int`.
    Base,
    /// Another, which lies after `Base` in `Derived`.
    Second,
    Derived,
    /// A class with `Base` as a virtual base.
    Virtual,
    /// A class with a virtual function.
    Polymorphic,
    /// `void (void)`.
    Function,
}

const BASE: &str = "struct Base { int member; };";
const SECOND: &str = "struct Second { int second; };";

impl Shape {
    pub fn is_class(self) -> bool {
        matches!(self, Self::Base | Self::Second | Self::Derived | Self::Virtual | Self::Polymorphic)
    }

    pub fn has_base(self, base: Self) -> bool {
        matches!((self, base), (Self::Derived, Self::Base | Self::Second) | (Self::Virtual, Self::Base))
    }

    /// Whether they are the same but for the space of an inner pointer.
    pub fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// Its name, and the declarations that give it.
    fn name(self, language: Language) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Int | Self::Pointer(_) => ("int", &[]),
            Self::Void => ("void", &[]),
            Self::Short => ("short", &[]),
            Self::Array => ("Array", &["typedef int Array[2];"]),
            Self::Base => (if language.is_cxx() { "Base" } else { "struct Base" }, &[BASE]),
            Self::Second => ("Second", &[SECOND]),
            Self::Derived => ("Derived", &[BASE, SECOND, "struct Derived : Base, Second {};"]),
            Self::Virtual => ("Virtual", &[BASE, "struct Virtual : virtual Base {};"]),
            Self::Polymorphic => ("Polymorphic", &["struct Polymorphic { virtual void method(); };"]),
            Self::Function => ("Function", &["typedef void Function(void);"]),
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Cv: u8 {
        const CONST = 1;
        const VOLATILE = 2;
    }
}

impl Cv {
    /// With a space after each keyword.
    pub fn keywords(self) -> &'static str {
        ["", "const ", "volatile ", "const volatile "][usize::from(self.bits())]
    }
}

/// A qualified type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object {
    pub space: Space,
    pub shape: Shape,
    pub cv: Cv,
}

impl Object {
    pub fn new(space: Space, shape: Shape) -> Self {
        Self { space, shape, cv: Cv::empty() }
    }

    /// Its own space, then that of its pointee if it is a pointer.
    pub fn spaces(self) -> impl Iterator<Item = Space> {
        let inner = if let Shape::Pointer(inner) = self.shape { Some(inner) } else { None };
        std::iter::once(self.space).chain(inner)
    }
}

impl Mode {
    /// Whether a pointer to `object` can be written.
    pub fn can_point_to(self, object: Object) -> bool {
        let language = self.language;
        let shape_exists = match object.shape {
            Shape::Pointer(inner) => self.can_point_to(Object::new(inner, Shape::Int)),
            Shape::Second | Shape::Derived | Shape::Virtual => language.is_cxx(),
            Shape::Polymorphic => language == Language::Cxx,
            Shape::Function => {
                let plain = object.space == Space::Default || object.space.is_pointer_size();
                matches!(language, Language::C | Language::Cxx) && plain && object.cv.is_empty()
            }
            _ => true,
        };
        match self.spelling(object.space) {
            Some(Spelling::Borrowed { pointee, .. }) => object.shape == pointee && object.cv.is_empty(),
            spelling => spelling.is_some() && shape_exists,
        }
    }

    /// Whether `object` itself can be written, as a reference or a variable needs.
    pub fn can_name(self, object: Object) -> bool {
        let has_qualifier = matches!(self.spelling(object.space), Some(Spelling::Keyword(_) | Spelling::Attribute));
        has_qualifier && self.can_point_to(object) && !matches!(object.shape, Shape::Void | Shape::Function)
    }
}

/// Writes types, and notes in a snippet the declarations that they need. A name can follow each type directly.
pub(super) struct Writer {
    pub mode: Mode,
    pub snippet: Snippet,
}

impl Writer {
    pub fn new(mode: Mode) -> Self {
        Self { mode, snippet: Snippet::default() }
    }

    pub fn pointer(&mut self, object: Object) -> String {
        self.pointer_named(object, None)
    }

    /// With `class` in place of the shape's own name.
    pub fn pointer_named(&mut self, object: Object, class: Option<&str>) -> String {
        match self.mode.spelling(object.space) {
            Some(Spelling::Borrowed { pointer, prelude, .. }) => {
                prelude.iter().for_each(|declaration| self.snippet.need(declaration));
                pointer + " "
            }
            Some(Spelling::PointerSize(keyword)) => self.object_named(object, class) + "*" + keyword,
            _ => self.object_named(object, class) + "*",
        }
    }

    pub fn object(&mut self, object: Object) -> String {
        self.object_named(object, None)
    }

    pub fn qualifiers(&self, object: Object) -> String {
        let cv = object.cv.keywords();
        match (self.mode.spelling(object.space), object.space) {
            (Some(Spelling::Keyword(keyword)), _) => [cv, keyword].concat(),
            (Some(Spelling::Attribute), Space::Numbered(number)) => {
                format!("{cv}__attribute__((address_space({number}))) ")
            }
            (Some(Spelling::Attribute), named) => format!("{cv}__attribute__(({named})) ").replace("sycl", "opencl"),
            _ => cv.to_owned(),
        }
    }

    /// The shape's name alone.
    pub fn shape(&mut self, shape: Shape) -> &'static str {
        let (name, declarations) = shape.name(self.mode.language);
        declarations.iter().for_each(|declaration| self.snippet.need(declaration));
        name
    }

    fn object_named(&mut self, object: Object, class: Option<&str>) -> String {
        let qualifiers = self.qualifiers(object);
        match (object.shape, class) {
            (Shape::Pointer(inner), _) => self.pointer(Object::new(inner, Shape::Int)) + &qualifiers,
            (_, Some(class)) => qualifiers + class + " ",
            (shape, None) => qualifiers + self.shape(shape) + " ",
        }
    }
}
