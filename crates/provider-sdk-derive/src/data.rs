//! `#[derive(Data)]`. Each setting of a field becomes a call of the `Field` method of that name.

use heck::ToLowerCamelCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DataStruct, DeriveInput, Field};

use crate::{Setting, documentation, literal_text, settings};

/// What one field adds to each of the three methods.
struct Parts {
    declare: TokenStream,
    encode: TokenStream,
    decode: TokenStream,
}

pub(crate) fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(DataStruct { fields, .. }) = &input.data else {
        return Err(syn::Error::new_spanned(input, "`Data` is for structs; an enum is a `Choice`"));
    };
    let (ident, about) = (&input.ident, documentation(&input.attrs));
    let (mut name, mut calls) = (ident.to_string(), Vec::new());
    for setting in settings(&input.attrs, "data")? {
        match (setting.name.to_string().as_str(), &setting.value) {
            ("name", _) => name = setting.text()?,
            ("blocks", None) => calls.push(quote!(.blocks())),
            ("check", Some(function)) => calls.push(quote!(.check(|value, check| {
                if let Ok(object) = <Self as sdk::Data>::from_value(value) {
                    #function(&object, check);
                }
            }))),
            _ => return Err(setting.unknown("`name = \"…\"`, `blocks` and `check = function`")),
        }
    }
    let parts = fields.iter().map(field).collect::<syn::Result<Vec<_>>>()?;
    let declare = parts.iter().map(|parts| &parts.declare);
    let encode = parts.iter().map(|parts| &parts.encode);
    let decode = parts.iter().map(|parts| &parts.decode);
    Ok(quote! {
        const _: () = {
            use ::plumb_provider_sdk::derived as sdk;

            impl sdk::Data for #ident {
                fn kind() -> sdk::Kind {
                    sdk::Structure::new(#name, #about) #(#declare)* #(#calls)* .into()
                }

                fn to_value(&self) -> sdk::Value {
                    sdk::Encoder::default() #(#encode)* .finish()
                }

                #[allow(unused_variables)]
                fn from_value(value: &sdk::Value) -> sdk::Result<Self> {
                    Ok(Self { #(#decode,)* })
                }
            }
        };
    })
}

fn field(field: &Field) -> syn::Result<Parts> {
    let unnamed = || syn::Error::new_spanned(field, "the fields of `Data` need names");
    let (ident, ty) = (field.ident.as_ref().ok_or_else(unnamed)?, &field.ty);
    let (name, about) = (ident.unraw().to_string(), documentation(&field.attrs));
    let (mut key, mut flatten, mut calls) = (name.to_lower_camel_case(), false, Vec::new());
    for setting in settings(&field.attrs, "field")? {
        match setting.name.to_string().as_str() {
            "pulumi" => key = setting.text()?,
            "flatten" => flatten = true,
            _ => calls.push(call(&setting)),
        }
    }
    let declared = quote!(sdk::Field::new::<#ty>(#name, #key, #about) #(#calls)*);
    Ok(match flatten {
        true => Parts {
            declare: quote!(.flatten(#declared)),
            encode: quote!(.flatten(&self.#ident)),
            decode: quote!(#ident: sdk::Data::from_value(value)?),
        },
        false => Parts {
            declare: quote!(.field(#declared)),
            encode: quote!(.field(#key, &self.#ident)),
            decode: quote!(#ident: sdk::decode_field(value, #key)?),
        },
    })
}

fn call(Setting { name, value }: &Setting) -> TokenStream {
    match value.as_ref().and_then(literal_text) {
        Some(text) if name.to_string().ends_with("default") => quote!(.#name(String::from(#text))),
        _ => quote!(.#name(#value)),
    }
}
