//! The derive macros of `plumb-provider-sdk`, which documents them.

mod choice;
mod data;

use proc_macro::TokenStream;
use syn::{Attribute, DeriveInput, Expr, ExprLit, Ident, Lit, Meta, Token, parse_macro_input};

/// Makes a struct usable as a resource, a data source, a configuration or a part of one.
#[proc_macro_derive(Data, attributes(data, field))]
pub fn derive_data(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    data::expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes an enum without fields a closed list of strings.
#[proc_macro_derive(Choice, attributes(choice))]
pub fn derive_choice(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    choice::expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// `name` or `name = value`, inside an attribute.
struct Setting {
    name: Ident,
    value: Option<Expr>,
}

impl Setting {
    fn text(&self) -> syn::Result<String> {
        let error = || syn::Error::new(self.name.span(), format!("write `{} = \"…\"`", self.name));
        self.value.as_ref().and_then(literal_text).ok_or_else(error)
    }

    fn unknown(&self, known: &str) -> syn::Error {
        syn::Error::new(self.name.span(), format!("expected one of {known}"))
    }
}

fn settings(attributes: &[Attribute], name: &str) -> syn::Result<Vec<Setting>> {
    let mut found = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident(name)) {
        attribute.parse_nested_meta(|meta| {
            let value = meta.input.peek(Token![=]).then(|| meta.value()?.parse()).transpose()?;
            found.push(Setting { name: meta.path.require_ident()?.clone(), value });
            Ok(())
        })?;
    }
    Ok(found)
}

fn literal_text(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

fn documentation(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => literal_text(&pair.value),
        _ => None,
    };
    let lines: Vec<String> = attributes.iter().filter_map(line).collect();
    let lines: Vec<&str> = lines.iter().map(|line| line.trim()).collect();
    let paragraphs: Vec<String> =
        lines.split(|line| line.is_empty()).map(|paragraph| paragraph.join(" ")).collect();
    paragraphs.join("\n\n")
}
