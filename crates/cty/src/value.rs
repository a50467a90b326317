use std::collections::BTreeMap;

use plumb_value::Number;

use crate::{Field, Form, Type};

/// A Terraform value. It has no secret marks, and means something only beside its [`Type`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cty {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    String(String),
    /// A list or a tuple.
    List(Vec<Cty>),
    /// Made by [`Cty::set`], so that equal sets compare equal.
    Set(Vec<Cty>),
    Map(BTreeMap<String, Cty>),
    /// One item for each field of the type, in its order.
    Object(Vec<Cty>),
    /// What a [`Type::Dynamic`] holds, unless it is a bare null or unknown.
    Typed(Box<(Type, Cty)>),
}

impl Cty {
    /// Sorts and removes duplicates. Elements with unknowns may yet differ, so they all stay.
    pub fn set(mut items: Vec<Cty>) -> Cty {
        items.sort();
        items.dedup_by(|a, b| a == b && a.is_wholly_known());
        Cty::Set(items)
    }

    /// A set if `ty` is one, else a list.
    pub(crate) fn sequence(ty: &Type, items: Vec<Cty>) -> Cty {
        if matches!(ty, Type::Set(_)) { Cty::set(items) } else { Cty::List(items) }
    }

    /// The value of a field that is left out.
    pub(crate) fn absent(field: &Field) -> Cty {
        match (field.form, &field.ty) {
            (Form::Block { .. }, Type::List(_) | Type::Set(_)) => Cty::sequence(&field.ty, vec![]),
            (Form::Block { .. }, Type::Map(_)) => Cty::Map(BTreeMap::new()),
            (Form::Group, ty) => Cty::blank(ty),
            _ => Cty::Null,
        }
    }

    /// An object of type `ty` with every field left out.
    pub fn blank(ty: &Type) -> Cty {
        Cty::Object(ty.fields().iter().map(Cty::absent).collect())
    }

    fn untyped(&self) -> &Cty {
        match self {
            Cty::Typed(typed) => typed.1.untyped(),
            other => other,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.untyped(), Cty::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.untyped(), Cty::Unknown)
    }

    pub fn is_wholly_known(&self) -> bool {
        match self.untyped() {
            Cty::Unknown => false,
            Cty::Map(entries) => entries.values().all(Cty::is_wholly_known),
            other => other.items().iter().all(Cty::is_wholly_known),
        }
    }

    /// Null or its type's zero, which the legacy SDK does not tell apart.
    pub fn is_zero(&self) -> bool {
        match self.untyped() {
            Cty::Null | Cty::Bool(false) => true,
            Cty::Number(number) => number.as_i64() == Some(0),
            Cty::String(text) => text.is_empty(),
            Cty::List(items) | Cty::Set(items) => items.is_empty(),
            Cty::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// The items of a list, set, tuple or object.
    pub fn items(&self) -> &[Cty] {
        match self {
            Cty::List(items) | Cty::Set(items) | Cty::Object(items) => items,
            _ => &[],
        }
    }

    /// The item at `index`; null if there is none.
    pub fn item(&self, index: usize) -> &Cty {
        self.items().get(index).unwrap_or(&Cty::Null)
    }

    /// The entry of a map; null if there is none.
    pub(crate) fn entry(&self, key: &str) -> &Cty {
        match self {
            Cty::Map(entries) => entries.get(key).unwrap_or(&Cty::Null),
            _ => &Cty::Null,
        }
    }

    /// Sets a field of an object, by position.
    pub fn set_field(&mut self, index: usize, value: Cty) {
        if let Cty::Object(items) = self
            && let Some(item) = items.get_mut(index)
        {
            *item = value;
        }
    }

    /// Changes each value directly inside this one; an object's come with their position.
    fn change_items(&mut self, mut change: impl FnMut(usize, &mut Cty)) {
        match self {
            Cty::List(items) | Cty::Object(items) => {
                items.iter_mut().enumerate().for_each(|(index, item)| change(index, item));
            }
            Cty::Set(items) => {
                items.iter_mut().for_each(|item| change(0, item));
                *self = Cty::set(std::mem::take(items));
            }
            Cty::Map(entries) => entries.values_mut().for_each(|item| change(0, item)),
            _ => {}
        }
    }

    /// Calls `change` on each field that a schema flags, outermost first.
    pub(crate) fn change_fields(&mut self, ty: &Type, change: &impl Fn(&Field, &mut Cty)) {
        self.change_items(|index, item| match ty.fields().get(index) {
            Some(field) => {
                change(field, item);
                if field.form != Form::Attribute {
                    item.change_fields(&field.ty, change);
                }
            }
            None => item.change_fields(ty.item(index), change),
        });
    }

    /// Makes a provider's reply fit to be stored: no unknown, no write-only value, no null block.
    pub fn settle(&mut self, ty: &Type) {
        if !self.is_wholly_known() {
            self.forget_unknowns();
        }
        self.normalize(ty);
    }

    /// Removes write-only values and turns null blocks into empty ones.
    pub fn normalize(&mut self, ty: &Type) {
        self.change_fields(ty, &|field, value| {
            if field.write_only || (field.is_block() && value.is_null()) {
                *value = Cty::absent(field);
            }
        });
    }

    fn forget_unknowns(&mut self) {
        match self {
            Cty::Unknown => *self = Cty::Null,
            Cty::Typed(typed) => typed.1.forget_unknowns(),
            _ => self.change_items(|_, item| item.forget_unknowns()),
        }
    }

    /// A sparse configuration that keeps the optional fields which are also computed.
    pub fn to_description(&self, ty: &Type) -> Cty {
        let mut config = self.to_config(ty, false);
        config.change_fields(ty, &|field, value| {
            if !field.required && (field.deprecation.is_some() || value.is_zero()) {
                *value = Cty::absent(field);
            }
        });
        config
    }

    /// The part of a state that a configuration may hold. A `sparse` one also leaves out the
    /// optional fields that are computed, deprecated or zero.
    pub fn to_config(&self, ty: &Type, sparse: bool) -> Cty {
        let mut config = self.clone();
        config.change_fields(ty, &|field, value| {
            let needless = field.computed || field.deprecation.is_some() || value.is_zero();
            if !field.is_configurable() || (sparse && !field.required && needless) {
                *value = Cty::absent(field);
            }
        });
        config
    }
}
