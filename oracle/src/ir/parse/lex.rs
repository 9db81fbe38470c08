//! Tokens of LLVM's text format. Keywords are plain words, so that one from a later release is no error here.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Kind {
    #[regex(r"[a-zA-Z_][a-zA-Z_0-9.]*")]
    Word,
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    #[regex(r"-?[0-9]+")]
    Int,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?|[-+]?0x[0-9a-zA-Z.]+([-+][0-9]+)?|[-+](inf|[qs]?nan)")]
    Float,
    #[regex(r#""[^"]*""#)]
    String,
    /// `!`, with the name or number after it.
    #[regex(r"![-a-zA-Z$._0-9\\]*")]
    Metadata,
    /// An attribute group or a debug record.
    #[regex(r"#[a-z_0-9]+")]
    Hash,
    /// A comdat or an entry of a summary.
    #[regex(r#"[$^]([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Reference,
    #[regex(r"[(\[{<]")]
    Open,
    #[regex(r"[)\]}>]")]
    Close,
    #[regex(r"[,=*:|]|\.\.\.")]
    Punctuation,
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

/// The tokens of `text`, and one [`Kind::End`].
pub fn tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(text.len() / 4);
    tokens.extend(Kind::lexer(text).spanned().map(|(kind, span)| Token {
        kind: kind.unwrap_or(Kind::Invalid),
        start: span.start as u32,
        end: span.end as u32,
    }));
    tokens.push(Token { kind: Kind::End, start: text.len() as u32, end: text.len() as u32 });
    tokens
}
