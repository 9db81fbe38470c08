//! Moving through the tokens, and saying where an error is.

use std::str::FromStr;

use super::lex::{Kind, Token};
use super::{MAX_NESTING, ParseError, Parsed, Parser};

impl<'a> Parser<'a> {
    pub(super) fn token(&self, index: usize) -> Token {
        self.tokens[index.min(self.tokens.len() - 1)]
    }

    pub(super) fn text_of(&self, index: usize) -> &'a str {
        let token = self.token(index);
        &self.text[token.start as usize..token.end as usize]
    }

    pub(super) fn kind(&self) -> Kind {
        self.token(self.at).kind
    }

    pub(super) fn peek(&self) -> &'a str {
        self.text_of(self.at)
    }

    pub(super) fn next(&mut self) -> &'a str {
        self.at += 1;
        self.text_of(self.at - 1)
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, expected: &str) -> bool {
        let token = self.token(self.at);
        let found = &self.text.as_bytes()[token.start as usize..token.end as usize] == expected.as_bytes();
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, expected: &str) -> Parsed<()> {
        if self.eat(expected) { Ok(()) } else { Err(self.expected(&format!("`{expected}`"))) }
    }

    /// Takes a comma and then `word`, if both are next.
    pub(super) fn eat_clause(&mut self, word: &str) -> bool {
        let found = self.peek() == "," && self.text_of(self.at + 1) == word;
        self.at += 2 * usize::from(found);
        found
    }

    /// Takes a comma unless attached metadata follows it.
    pub(super) fn eat_list_comma(&mut self) -> bool {
        self.token(self.at + 1).kind != Kind::Metadata && self.eat(",")
    }

    pub(super) fn take(&mut self, kind: Kind, what: &str) -> Parsed<&'a str> {
        if self.kind() == kind { Ok(self.next()) } else { Err(self.expected(what)) }
    }

    /// Takes a token that parses as a `T`: a number or a keyword.
    pub(super) fn parsed<T: FromStr>(&mut self, what: &str) -> Parsed<T> {
        let value = self.peek().parse().map_err(|_| self.expected(what))?;
        self.at += 1;
        Ok(value)
    }

    pub(super) fn bracketed<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let value = inside(self)?;
        self.expect(")")?;
        Ok(value)
    }

    /// Items with commas between them, up to and including `close`.
    pub(super) fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Skips one token, or a whole bracketed group.
    pub(super) fn skip(&mut self) -> Parsed<()> {
        let (start, mut depth) = (self.at, 0usize);
        loop {
            match self.kind() {
                Kind::Open => depth += 1,
                Kind::Close if depth > 0 => depth -= 1,
                Kind::End if depth > 0 => return Err(self.error_at(start, "this bracket is never closed")),
                Kind::Close | Kind::End | Kind::Invalid => return Err(self.expected("something else")),
                _ => {}
            }
            self.at += 1;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Skips one token, and the group in round brackets after it if there is one.
    pub(super) fn skip_with_arguments(&mut self) -> Parsed<()> {
        self.skip()?;
        if self.peek() == "(" { self.skip() } else { Ok(()) }
    }

    /// The text from token number `start` up to here.
    pub(super) fn since(&self, start: usize) -> &'a str {
        &self.text[self.token(start).start as usize..self.token(self.at.max(start + 1) - 1).end as usize]
    }

    pub(super) fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let value = inside(self);
        self.depth -= 1;
        value
    }

    pub(super) fn too_deep(&self) -> ParseError {
        self.error_at(self.at, format!("{} {MAX_NESTING} deep", super::TOO_DEEP))
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> ParseError {
        let found = match self.kind() {
            Kind::End => "the end of the file".to_owned(),
            _ => format!("`{}`", self.peek().chars().take(40).flat_map(char::escape_debug).collect::<String>()),
        };
        self.error_at(self.at, format!("expected {what}, found {found}"))
    }

    #[cold]
    pub(super) fn error_at(&self, token: usize, message: impl Into<String>) -> ParseError {
        ParseError { offset: self.token(token).start as usize, message: message.into() }
    }
}

/// A name without its sigil, colon and quotes. Escapes stay as they are written.
pub fn bare_name(token: &str) -> &str {
    let name = token.strip_suffix(':').or_else(|| token.strip_prefix(['%', '@'])).unwrap_or(token);
    name.strip_prefix('"').and_then(|quoted| quoted.strip_suffix('"')).unwrap_or(name)
}
