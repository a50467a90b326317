//! Configuration values as files hold them, with `{secure: …}` for a secret.

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_value::{Sealed, Value};
use plumb_yaml::{Data, Node, Scalar, View};

use crate::ConfigType;

pub(crate) const SECURE: &str = "secure";

/// The stored form of a secret.
pub fn sealed(ciphertext: String) -> Value {
    Value::Sealed(Box::new(Sealed { ciphertext, refusal: None }))
}

/// Replaces each stored secret in `value` by what `convert` makes of its ciphertext.
pub fn map_secrets<E>(
    value: &mut Value,
    convert: &mut impl FnMut(&str) -> Result<Value, E>,
) -> Result<(), E> {
    match value {
        Value::Sealed(secret) => *value = convert(&secret.ciphertext)?,
        Value::Array(items) => items.iter_mut().try_for_each(|item| map_secrets(item, convert))?,
        Value::Object(map) => map.values_mut().try_for_each(|item| map_secrets(item, convert))?,
        _ => {}
    }
    Ok(())
}

pub(crate) fn ciphertext(node: &Node) -> Option<&str> {
    let [only] = node.as_mapping()? else { return None };
    let scalar = only.value.as_scalar().filter(|_| only.name() == SECURE)?;
    scalar.non_string().is_none().then_some(scalar.text)
}

/// Reads a value. A scalar at the `top` of a key is a string.
pub(crate) fn read(
    node: &Node,
    declared: Option<&ConfigType>,
    top: bool,
    warnings: &mut Diagnostics,
) -> Value {
    if let Some(ciphertext) = ciphertext(node) {
        return sealed(ciphertext.to_owned());
    }
    if let Some([only]) = node.as_mapping()
        && only.name() == SECURE
        && only.value.is_null()
    {
        let problem = Diagnostic::warning("`secure` has lost its ciphertext, so this is no secret");
        warnings.push(
            problem
                .at(only.key.span().clone())
                .with_hint("set it again with `plumb config set --secret`"),
        );
    }
    match node.view() {
        View::Scalar(scalar) if top => top_scalar(scalar, declared),
        View::Scalar(scalar) => inner_scalar(scalar, declared).unwrap_or_else(|| {
            let problem =
                "this is kept as a string, since the number that Pulumi reads here has lost zeros";
            let hint = "quote it, or write the number without its padding";
            warnings.push(Diagnostic::warning(problem).at(node.span().clone()).with_hint(hint));
            scalar.text.into()
        }),
        View::Sequence(items) => {
            let item_type = match declared {
                Some(ConfigType::Array(item_type)) => Some(&**item_type),
                _ => None,
            };
            Value::Array(items.iter().map(|item| read(item, item_type, false, warnings)).collect())
        }
        View::Mapping(entries) => Value::Object(
            (entries.iter())
                .map(|entry| (entry.name().to_owned(), read(&entry.value, None, false, warnings)))
                .collect(),
        ),
    }
}

/// The source text, except that `True` or a declared number in another base gets the spelling
/// that programs can read.
fn top_scalar(scalar: Scalar<'_>, declared: Option<&ConfigType>) -> Value {
    match (scalar.non_string(), declared) {
        (Some(Value::Null), _) => "".into(),
        (_, Some(ConfigType::String)) => scalar.text.into(),
        (Some(Value::Bool(flag)), _) => flag.to_string().into(),
        (Some(Value::Number(number)), Some(ConfigType::Integer | ConfigType::Number)) => {
            number.to_string().into()
        }
        _ => scalar.text.into(),
    }
}

/// `None` for padded digits that no type says are a number, such as `00419` or `1.10`.
fn inner_scalar(scalar: Scalar<'_>, declared: Option<&ConfigType>) -> Option<Value> {
    match (scalar.resolve(), declared) {
        (Value::Null, _) => Some(Value::Null),
        (_, Some(ConfigType::String)) => Some(scalar.text.into()),
        (Value::Number(number), _) if !number.is_finite() => Some(scalar.text.into()),
        (Value::Number(_), None) if scalar.is_untyped() && is_padded(scalar.text) => None,
        (value, _) => Some(value),
    }
}

/// `1.0` is just how a float is written, and does not count.
fn is_padded(number: &str) -> bool {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let leads = matches!(whole.trim_start_matches(['+', '-']).as_bytes(), [b'0', b'0'..=b'9', ..]);
    let trails = fraction.ends_with('0')
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
        && fraction.bytes().any(|byte| byte != b'0');
    leads || trails
}

/// Fails for what a file must not hold, such as a secret in the clear.
pub(crate) fn to_data(value: &Value) -> Result<Data, String> {
    match value {
        Value::Sealed(secret) => Ok(Data::map([(SECURE, secret.ciphertext.as_str().into())])),
        Value::Array(items) => items.iter().map(to_data).collect::<Result<_, _>>().map(Data::List),
        Value::Object(map)
            if map.len() == 1 && matches!(map.get(SECURE), Some(Value::String(_))) =>
        {
            Err(RESERVED.into())
        }
        Value::Object(map) => (map.iter())
            .map(|(key, item)| Ok((key.clone(), to_data(item)?)))
            .collect::<Result<_, _>>()
            .map(Data::Map),
        Value::Secret(_) => Err("a secret must be encrypted before it is stored".into()),
        other => {
            Data::from_value(other).ok_or_else(|| format!("{} cannot be stored", other.kind()))
        }
    }
}

pub(crate) const RESERVED: &str = "maps with the single key \"secure\" are reserved for secrets";
