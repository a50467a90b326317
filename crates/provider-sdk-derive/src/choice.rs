//! `#[derive(Choice)]`.

use heck::{ToShoutySnakeCase, ToSnakeCase};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Variant};

use crate::settings;

/// How the names of variants become strings.
struct Style {
    case: fn(&str) -> String,
    prefix: String,
    wire_prefix: Option<String>,
}

pub(crate) fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let Data::Enum(data) = &input.data else {
        return Err(syn::Error::new_spanned(input, "`Choice` is for enums; a struct is `Data`"));
    };
    let (ident, style) = (&input.ident, style(input)?);
    let spellings = data.variants.iter().map(|variant| spelling(variant, &style));
    let spellings = spellings.collect::<syn::Result<Vec<_>>>()?;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let positions: Vec<_> = (0..variants.len()).collect();
    Ok(quote! {
        const _: () = {
            use ::plumb_provider_sdk::derived as sdk;

            impl sdk::Choice for #ident {
                const SPELLINGS: &'static [sdk::Spelling] = &[#(#spellings),*];

                fn position(&self) -> usize {
                    match self { #(Self::#variants => #positions,)* }
                }

                fn at(position: usize) -> Option<Self> {
                    match position { #(#positions => Some(Self::#variants),)* _ => None }
                }
            }

            impl sdk::Data for #ident {
                fn kind() -> sdk::Kind {
                    sdk::Kind::Choice(<Self as sdk::Choice>::SPELLINGS)
                }

                fn to_value(&self) -> sdk::Value {
                    sdk::Choice::name(self).into()
                }

                fn from_value(value: &sdk::Value) -> sdk::Result<Self> {
                    sdk::decode_choice(value)
                }
            }
        };
    })
}

fn style(input: &DeriveInput) -> syn::Result<Style> {
    let mut style = Style { case: str::to_snake_case, prefix: String::new(), wire_prefix: None };
    for setting in settings(&input.attrs, "choice")? {
        match (setting.name.to_string().as_str(), setting.text()?.as_str()) {
            ("case", "snake_case") => style.case = str::to_snake_case,
            ("case", "PascalCase") => style.case = str::to_owned,
            ("case", "SCREAMING_SNAKE_CASE") => style.case = str::to_shouty_snake_case,
            ("case", _) => {
                return Err(setting.unknown("snake_case, PascalCase and SCREAMING_SNAKE_CASE"));
            }
            ("prefix", prefix) => style.prefix = prefix.to_owned(),
            ("wire_prefix", prefix) => style.wire_prefix = Some(prefix.to_owned()),
            _ => return Err(setting.unknown("`case`, `prefix` and `wire_prefix`")),
        }
    }
    Ok(style)
}

fn spelling(variant: &Variant, style: &Style) -> syn::Result<TokenStream> {
    if !variant.fields.is_empty() {
        return Err(syn::Error::new_spanned(variant, "the variants of a `Choice` have no fields"));
    }
    let (ident, written) = (&variant.ident, variant.ident.to_string());
    let mut name = format!("{}{}", style.prefix, (style.case)(&written));
    let mut wire = style.wire_prefix.clone().map(|prefix| prefix + &written.to_shouty_snake_case());
    let mut aliases = Vec::new();
    for setting in settings(&variant.attrs, "choice")? {
        match setting.name.to_string().as_str() {
            "name" => name = setting.text()?,
            "wire" => wire = Some(setting.text()?),
            "alias" => aliases.push(setting.text()?),
            _ => return Err(setting.unknown("`name`, `wire` and `alias`")),
        }
    }
    let wire = wire.as_ref().unwrap_or(&name);
    Ok(quote!(sdk::Spelling::new(&[#name, #(#aliases),*], #wire, Self::#ident as i32)))
}
