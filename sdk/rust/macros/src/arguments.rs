//! The `key = value` pairs of an attribute.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, LitBool, LitStr, Meta, Result, Token};

pub struct Arguments {
    pub span: Span,
    left: Vec<Meta>,
    /// The keys that were asked for, to list when another is given.
    known: Vec<&'static str>,
}

impl Arguments {
    pub fn parse(tokens: TokenStream, span: Span) -> Result<Self> {
        let left = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens)?.into_iter().collect();
        Ok(Self { span, left, known: Vec::new() })
    }

    pub fn of(attribute: &Attribute) -> Result<Self> {
        match &attribute.meta {
            Meta::Path(_) => Self::parse(TokenStream::new(), attribute.span()),
            meta => Self::parse(meta.require_list()?.tokens.clone(), attribute.span()),
        }
    }

    /// A key alone means true.
    pub fn flag(&mut self, key: &'static str) -> Result<Option<bool>> {
        let read = |meta: Meta| match meta {
            Meta::Path(_) => Ok(true),
            meta => Ok(syn::parse2::<LitBool>(meta.require_name_value()?.value.to_token_stream())?.value),
        };
        self.take(key).map(read).transpose()
    }

    pub fn text(&mut self, key: &'static str) -> Result<Option<LitStr>> {
        self.take(key).map(|meta| text(&meta.require_name_value()?.value)).transpose()
    }

    pub fn expression(&mut self, key: &'static str) -> Result<Option<TokenStream>> {
        self.take(key).map(|meta| Ok(meta.require_name_value()?.value.to_token_stream())).transpose()
    }

    /// One string, or a list of them.
    pub fn texts(&mut self, key: &'static str) -> Result<Vec<LitStr>> {
        let Some(meta) = self.take(key) else { return Ok(Vec::new()) };
        match &meta.require_name_value()?.value {
            Expr::Array(list) => list.elems.iter().map(text).collect(),
            one => Ok(vec![text(one)?]),
        }
    }

    /// Refuses whatever was not asked for.
    pub fn finish(self) -> Result<()> {
        let Some(meta) = self.left.first() else { return Ok(()) };
        let known = if self.known.is_empty() { "no arguments".into() } else { self.known.join(", ") };
        Err(Error::new_spanned(meta, format!("unknown or repeated; this attribute takes {known}")))
    }

    fn take(&mut self, key: &'static str) -> Option<Meta> {
        self.known.push(key);
        let index = self.left.iter().position(|meta| meta.path().is_ident(key))?;
        Some(self.left.remove(index))
    }
}

fn text(value: &Expr) -> Result<LitStr> {
    syn::parse2(value.to_token_stream())
}

/// Removes the one attribute that has one of these names.
pub fn take_attribute(
    attributes: &mut Vec<Attribute>,
    names: &[&'static str],
) -> Result<Option<(&'static str, Attribute)>> {
    let name_of = |attribute: &Attribute| names.iter().copied().find(|name| attribute.path().is_ident(name));
    let mut ours = attributes.extract_if(.., |attribute| name_of(attribute).is_some());
    match (ours.next(), ours.next()) {
        (_, Some(second)) => Err(Error::new_spanned(second, "only one of these attributes fits here")),
        (first, None) => Ok(first.and_then(|attribute| Some((name_of(&attribute)?, attribute)))),
    }
}
