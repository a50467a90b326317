//! From a program's properties to a value of the schema's type.

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use crate::{Cty, Field, Form, MAX_DEPTH, Object, Type, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A resource's inputs or a data source's arguments.
    Program,
    /// A provider's configuration, where a structure may be given as JSON text.
    Configuration,
    /// Inputs that were checked before, or outputs. Only the types are held to the schema.
    State,
}

/// Converts `properties` to the object type `ty`, or reports everything that is wrong with them.
pub fn to_cty(ty: &Type, properties: &PropertyMap, origin: Origin) -> Result<Cty, Diagnostics> {
    let mut converter = Converter { origin, path: PropertyPath::default(), errors: Vec::new() };
    let value = match ty {
        Type::Object(object) => converter.object(object, properties),
        _ => Cty::Null,
    };
    if converter.errors.is_empty() { Ok(value) } else { Err(Diagnostics(converter.errors)) }
}

struct Converter {
    origin: Origin,
    path: PropertyPath,
    errors: Vec<Diagnostic>,
}

impl Converter {
    fn error(&self, problem: &str) -> Diagnostic {
        Diagnostic::error(format!("`{}` {problem}", self.path)).for_path(self.path.clone())
    }

    fn refuse(&mut self, problem: &str) -> Cty {
        self.errors.push(self.error(problem));
        Cty::Unknown
    }

    fn within<T>(&mut self, segment: Segment, convert: impl FnOnce(&mut Self) -> T) -> T {
        self.path.0.push(segment);
        let converted = convert(self);
        self.path.0.pop();
        converted
    }

    fn object(&mut self, object: &Object, properties: &PropertyMap) -> Cty {
        let mut used = 0;
        let convert = |field: &Field| {
            let given = properties.get(&field.property).inspect(|_| used += 1);
            match given.filter(|value| !value.reveal().is_null()) {
                None if !field.required => Cty::absent(field),
                given => self
                    .within(Segment::Key(field.property.clone()), |this| this.field(field, given)),
            }
        };
        let items = object.fields.iter().map(convert).collect();
        if used < properties.len() && self.origin != Origin::State {
            self.refuse_strangers(object, properties);
        }
        Cty::Object(items)
    }

    fn refuse_strangers(&mut self, object: &Object, properties: &PropertyMap) {
        let is_top = self.path.0.is_empty();
        for key in properties.keys().filter(|key| object.by_property(key).is_none()) {
            if is_top && key.starts_with("__") {
                continue;
            }
            let error = self
                .within(Segment::Key(key.clone()), |this| this.error("is not a known property"));
            let known = object.fields.iter().filter(|field| field.is_configurable());
            self.errors.push(match object.field(key) {
                Some((_, field)) => error
                    .with_hint(format!("that is Terraform's spelling; write `{}`", field.property)),
                None => error.suggesting(key, known.map(|field| &field.property)),
            });
        }
    }

    fn field(&mut self, field: &Field, given: Option<&Value>) -> Cty {
        let is_strict = self.origin != Origin::State;
        let Some(given) = given else {
            return if is_strict { self.refuse("is required") } else { Cty::absent(field) };
        };
        if is_strict && !field.is_configurable() {
            return self.refuse("is computed by the provider and cannot be set");
        }
        let value = match field.single_item() {
            Some(item_type) if is_strict || given.reveal().as_array().is_none() => {
                match self.value(item_type, given) {
                    Cty::Unknown => Cty::Unknown,
                    item => Cty::sequence(&field.ty, vec![item]),
                }
            }
            _ => self.value(&field.ty, given),
        };
        if is_strict {
            self.count_blocks(field, &value);
        }
        value
    }

    fn count_blocks(&mut self, field: &Field, value: &Cty) {
        let (Form::Block { min_items, max_items }, Cty::List(items) | Cty::Set(items)) =
            (field.form, value)
        else {
            return;
        };
        // Unknown elements of a set may yet turn out equal.
        let is_final = matches!(value, Cty::List(_)) || value.is_wholly_known();
        if items.iter().any(Cty::is_null) {
            self.refuse("cannot have a null item");
        } else if items.len() < min_items {
            self.refuse(&format!("needs at least {min_items} items, but has {}", items.len()));
        } else if max_items > 0 && items.len() > max_items && is_final {
            self.refuse(&format!("takes at most {max_items} items, but has {}", items.len()));
        }
    }

    fn value(&mut self, ty: &Type, given: &Value) -> Cty {
        if self.path.0.len() > MAX_DEPTH {
            return self.refuse(&format!("is nested too deeply: the limit is {MAX_DEPTH} levels"));
        }
        match (ty, given.reveal()) {
            (_, Value::Null) => Cty::Null,
            (_, Value::Unknown) => Cty::Unknown,
            (Type::String | Type::Dynamic, Value::Resource(reference))
                if reference.id.is_some() =>
            {
                self.value(ty, reference.id.as_ref().unwrap_or(&Value::Null))
            }
            (Type::Dynamic, _) => match self.infer(given) {
                (Type::Dynamic, bare) => bare,
                typed => Cty::Typed(Box::new(typed)),
            },
            (Type::Bool, Value::Bool(flag)) => Cty::Bool(*flag),
            (Type::Bool, Value::String(text)) if text == "true" || text == "false" => {
                Cty::Bool(text == "true")
            }
            (Type::Number, Value::Number(number)) if number.to_f64().is_nan() => {
                self.refuse("cannot be NaN")
            }
            (Type::Number, Value::Number(number)) => Cty::Number(number.clone()),
            (Type::Number, Value::String(text)) => match text.parse() {
                Ok(number) => Cty::Number(number),
                Err(_) => self.refuse("must be a number, and this string is not one"),
            },
            (Type::String, Value::String(text)) => Cty::String(text.clone()),
            (Type::String, Value::Number(number)) => Cty::String(number.to_string()),
            (Type::String, Value::Bool(flag)) => Cty::String(flag.to_string()),
            (Type::String, Value::Bytes(_)) => self.refuse("must be valid UTF-8"),
            (Type::List(_) | Type::Set(_), Value::Array(items)) => self.items(ty, items.iter()),
            (Type::Tuple(types), Value::Array(items)) if types.len() == items.len() => {
                self.items(ty, items.iter())
            }
            (Type::Tuple(types), other) => match tuple_items(types.len(), other) {
                Some(items) => self.items(ty, items.into_iter()),
                None => self.refuse(&format!("must be a list of {} items", types.len())),
            },
            (Type::Map(item_type), Value::Object(entries)) => {
                let convert = |(key, item): (&String, &Value)| {
                    (
                        key.clone(),
                        self.within(Segment::Key(key.clone()), |this| this.value(item_type, item)),
                    )
                };
                Cty::Map(entries.iter().map(convert).collect())
            }
            (Type::Object(object), Value::Object(properties)) => self.object(object, properties),
            (_, other) => {
                match structure_in(other).filter(|_| self.origin == Origin::Configuration) {
                    Some(structure) => self.value(ty, &structure),
                    None => self.refuse(&format!("must be {}, not {}", ty.kind(), other.kind())),
                }
            }
        }
    }

    fn items<'a>(&mut self, ty: &Type, items: impl Iterator<Item = &'a Value>) -> Cty {
        let convert = |(index, item)| {
            self.within(Segment::Index(index), |this| this.value(ty.item(index), item))
        };
        Cty::sequence(ty, items.enumerate().map(convert).collect())
    }

    /// Lists become tuples and maps objects, as Terraform's literals do.
    fn infer(&mut self, given: &Value) -> (Type, Cty) {
        let limit = MAX_DEPTH / 2 - 2;
        if self.path.0.len() > limit {
            let problem = format!("is nested too deeply: the limit is {limit} levels");
            return (Type::Dynamic, self.refuse(&problem));
        }
        let ty = match given.reveal() {
            Value::Null => return (Type::Dynamic, Cty::Null),
            Value::Unknown => return (Type::Dynamic, Cty::Unknown),
            Value::Bool(_) => Type::Bool,
            Value::Number(_) => Type::Number,
            Value::Array(items) => {
                let infer =
                    |(index, item)| self.within(Segment::Index(index), |this| this.infer(item));
                let (types, items) = items.iter().enumerate().map(infer).unzip();
                return (Type::Tuple(types), Cty::List(items));
            }
            Value::Object(entries) => {
                let infer = |(key, item): (&String, &Value)| {
                    let (ty, item) =
                        self.within(Segment::Key(key.clone()), |this| this.infer(item));
                    (Field::new(key, ty), item)
                };
                let (fields, items) = entries.iter().map(infer).unzip();
                return (Type::object(fields), Cty::Object(items));
            }
            _ => Type::String,
        };
        let value = self.value(&ty, given);
        (ty, value)
    }
}

/// The bridge writes a tuple as an object with the keys `t0`, `t1` and so on.
fn tuple_items(count: usize, given: &Value) -> Option<Vec<&Value>> {
    let entries = given.as_object().filter(|entries| entries.len() == count)?;
    (0..count).map(|index| entries.get(&format!("t{index}"))).collect()
}

/// The list or object that a string spells in JSON.
pub(super) fn structure_in(value: &Value) -> Option<Value> {
    let parsed = json::parse(value.as_str()?.as_bytes()).ok()?;
    matches!(parsed, Value::Array(_) | Value::Object(_)).then_some(parsed)
}
