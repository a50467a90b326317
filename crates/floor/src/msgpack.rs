//! As much of Terraform's MessagePack as `random_id` uses: null, text, counts, maps and unknowns.

use rmp::{Marker, decode, encode};
use serde_json::{Map, Value};

use crate::Result;

/// Stands for a value that is not known yet. `random_id` has no booleans of its own.
pub const UNKNOWN: Value = Value::Bool(false);

pub fn write(value: &Value, bytes: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::Null => encode::write_nil(bytes)?,
        Value::Bool(_) => bytes.extend([Marker::FixExt1.to_u8(), 0, 0]),
        Value::String(text) => encode::write_str(bytes, text)?,
        Value::Number(number) => {
            encode::write_uint(bytes, number.as_u64().ok_or("expected a count")?)?;
        }
        Value::Object(fields) => {
            encode::write_map_len(bytes, fields.len().try_into()?)?;
            for (name, field) in fields {
                encode::write_str(bytes, name)?;
                write(field, bytes)?;
            }
        }
        Value::Array(_) => return Err("`random_id` has no lists".into()),
    }
    Ok(())
}

/// Fails on an unknown.
pub fn read(bytes: &mut &[u8]) -> Result<Value> {
    Ok(match Marker::from_u8(*bytes.first().ok_or("the value is cut off")?) {
        Marker::Null => decode::read_nil(bytes).map(|()| Value::Null)?,
        Marker::FixPos(_) => decode::read_int::<u64, _>(bytes)?.into(),
        Marker::FixStr(_) | Marker::Str8 => read_text(bytes)?.into(),
        Marker::FixMap(_) => {
            let mut fields = Map::new();
            for _ in 0..decode::read_map_len(bytes)? {
                fields.insert(read_text(bytes)?, read(bytes)?);
            }
            fields.into()
        }
        other => return Err(format!("the provider's value holds {other:?}").into()),
    })
}

fn read_text(bytes: &mut &[u8]) -> Result<String> {
    let length = decode::read_str_len(bytes)?.try_into()?;
    let text = bytes.split_off(..length).ok_or("the text is cut off")?;
    Ok(std::str::from_utf8(text)?.to_owned())
}
