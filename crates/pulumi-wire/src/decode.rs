//! Reading values.

use plumb_value::{PropertyMap, Segment, Value, signature};
use prost::encoding::{WireType, decode_key, decode_varint};

use super::{MAX_DEPTH, WireError, field, special};

/// Reads a `Struct`. An absent one is empty.
pub fn decode_properties(bytes: Option<&[u8]>) -> Result<PropertyMap, WireError> {
    entries(bytes.unwrap_or_default(), 0)
}

/// Reads a `Value`. An absent one is null.
pub fn decode_value(bytes: Option<&[u8]>) -> Result<Value, WireError> {
    value(bytes.unwrap_or_default(), 0)
}

fn value(mut bytes: &[u8], depth: usize) -> Result<Value, WireError> {
    let mut decoded = Value::Null;
    while let Some(next) = next_field(&mut bytes)? {
        decoded = match next {
            (field::NULL, Payload::Varint(_)) => Value::Null,
            (field::NUMBER, Payload::Double(double)) => double.into(),
            (field::BOOL, Payload::Varint(flag)) => Value::Bool(flag != 0),
            (field::STRING, Payload::Bytes(bytes)) => match text(bytes)? {
                sentinel if signature::is_unknown(sentinel) => Value::Unknown,
                text => text.into(),
            },
            (field::STRUCT | field::LIST, _) if depth == MAX_DEPTH => {
                return Err(WireError::too_deep());
            }
            (field::STRUCT, Payload::Bytes(bytes)) => {
                special::interpret(entries(bytes, depth + 1)?)?
            }
            (field::LIST, Payload::Bytes(bytes)) => Value::Array(items(bytes, depth + 1)?),
            _ => return Err(malformed()),
        };
    }
    Ok(decoded)
}

fn entries(mut bytes: &[u8], depth: usize) -> Result<PropertyMap, WireError> {
    let mut map = PropertyMap::new();
    while let Some(mut entry) = next_member(&mut bytes)? {
        let (mut key, mut encoded) = ("", &[][..]);
        while let Some(next) = next_field(&mut entry)? {
            match next {
                (field::ENTRY_KEY, Payload::Bytes(bytes)) => key = text(bytes)?,
                (field::ENTRY_VALUE, Payload::Bytes(bytes)) => encoded = bytes,
                _ => return Err(malformed()),
            }
        }
        // This may be the inside of a secret whose signature is yet to come.
        let value = value(encoded, depth).map_err(|error| match key {
            "value" => error.concealed().inside(Segment::Key(key.to_owned())),
            _ => error.inside(Segment::Key(key.to_owned())),
        })?;
        map.insert(key.to_owned(), value);
    }
    Ok(map)
}

fn items(mut bytes: &[u8], depth: usize) -> Result<Vec<Value>, WireError> {
    let mut items = Vec::new();
    while let Some(item) = next_member(&mut bytes)? {
        items.push(value(item, depth).map_err(|error| error.inside(Segment::Index(items.len())))?);
    }
    Ok(items)
}

enum Payload<'a> {
    Varint(u64),
    Double(f64),
    Bytes(&'a [u8]),
}

fn next_member<'a>(bytes: &mut &'a [u8]) -> Result<Option<&'a [u8]>, WireError> {
    match next_field(bytes)? {
        None => Ok(None),
        Some((field::MEMBER, Payload::Bytes(member))) => Ok(Some(member)),
        Some(_) => Err(malformed()),
    }
}

fn next_field<'a>(bytes: &mut &'a [u8]) -> Result<Option<(u32, Payload<'a>)>, WireError> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let (number, wire_type) = decode_key(bytes).map_err(|_| malformed())?;
    let payload = match wire_type {
        WireType::Varint => decode_varint(bytes).ok().map(Payload::Varint),
        WireType::SixtyFourBit => (bytes.split_off(..8).and_then(|bits| bits.try_into().ok()))
            .map(|bits| Payload::Double(f64::from_le_bytes(bits))),
        WireType::LengthDelimited => (decode_varint(bytes).ok())
            .and_then(|length| bytes.split_off(..usize::try_from(length).ok()?))
            .map(Payload::Bytes),
        _ => None,
    };
    Ok(Some((number, payload.ok_or_else(malformed)?)))
}

fn text(bytes: &[u8]) -> Result<&str, WireError> {
    std::str::from_utf8(bytes).map_err(|_| WireError::new("holds text that is not UTF-8"))
}

fn malformed() -> WireError {
    WireError::new("is not valid protobuf")
}
