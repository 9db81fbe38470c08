//! Writes a probe as source.

use super::{Construct, Expect, Mode, Object, Probe, Shape, Snippet, Spelling};

impl Probe {
    /// The probe as a function whose name ends in `suffix`.
    pub fn snippet(&self, suffix: &str, expect: Expect) -> Snippet {
        let mut snippet = Snippet::default();
        let [to, from] = [self.to, self.from].map(|object| pointer(self.mode, object, &mut snippet));
        let body = match self.construct {
            Construct::Initialize => format!("{to}q = p;"),
            Construct::ReinterpretCast => format!("reinterpret_cast<{}>(p);", to.trim_end()),
        };
        snippet.push(format!("void test{suffix}({from}p) {{ {body} }}"), expect);
        snippet
    }
}

/// A pointer to `object`, written so that a name can follow it.
fn pointer(mode: Mode, object: Object, snippet: &mut Snippet) -> String {
    let shape = match object.shape {
        Shape::Int => "int",
        Shape::Void => "void",
        Shape::Function => "__typeof__(void(void))",
    };
    match mode.spelling(object.space).expect("a probe holds only spaces that its mode can spell") {
        Spelling::Qualifier(qualifier) => format!("{qualifier}{shape} *"),
        Spelling::PointerSize(keyword) => format!("{shape} *{keyword}"),
        Spelling::Borrowed { pointer, prelude, .. } => {
            prelude.iter().for_each(|declaration| snippet.need(declaration));
            pointer + " "
        }
    }
}
