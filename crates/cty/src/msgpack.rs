//! The msgpack form of values, in which they travel. Decoding also proves that they fit the type.

use std::collections::BTreeMap;

use plumb_value::Number;
use rmp::Marker;
use rmp::encode::{self as write, ByteBuf};

use crate::{Cty, Error, MAX_DEPTH, Type, json};

/// An extension value of code 0.
const UNKNOWN: [u8; 3] = [0xd4, 0, 0];

pub fn encode(ty: &Type, value: &Cty) -> Vec<u8> {
    let mut out = ByteBuf::with_capacity(128);
    write_value(&mut out, ty, value);
    out.into_vec()
}

pub fn decode(ty: &Type, bytes: &[u8]) -> Result<Cty, Error> {
    let mut reader = Reader(bytes);
    let value = reader.value(ty, 0)?;
    if reader.0.is_empty() { Ok(value) } else { Err(Error::new("bytes follow the value")) }
}

/// Writes to a `ByteBuf` cannot fail, so their results are dropped.
fn write_value(out: &mut ByteBuf, ty: &Type, value: &Cty) {
    match value {
        Cty::Null => _ = write::write_nil(out),
        Cty::Unknown => out.as_mut_vec().extend(UNKNOWN),
        Cty::Bool(flag) => _ = write::write_bool(out, *flag),
        Cty::Number(number) => match (number.as_i64(), exact_double(number)) {
            (Some(int), _) => _ = write::write_sint(out, int),
            (_, Some(double)) => _ = write::write_f64(out, double),
            _ => _ = write::write_str(out, &number.to_string()),
        },
        Cty::String(text) => _ = write::write_str(out, text),
        Cty::List(items) | Cty::Set(items) => {
            _ = write::write_array_len(out, items.len() as u32);
            for (index, item) in items.iter().enumerate() {
                write_value(out, ty.item(index), item);
            }
        }
        Cty::Map(entries) => {
            _ = write::write_map_len(out, entries.len() as u32);
            for (key, item) in entries {
                _ = write::write_str(out, key);
                write_value(out, ty.item(0), item);
            }
        }
        Cty::Object(_) => {
            _ = write::write_map_len(out, ty.fields().len() as u32);
            for (index, field) in ty.fields().iter().enumerate() {
                _ = write::write_str(out, &field.name);
                write_value(out, &field.ty, value.item(index));
            }
        }
        Cty::Typed(typed) => {
            _ = write::write_array_len(out, 2);
            _ = write::write_bin(out, json::write(&typed.0.to_plain()).as_bytes());
            write_value(out, &typed.0, &typed.1);
        }
    }
}

/// The double that is mathematically this number. There is none for 0.1: sent as a double, it
/// would differ from the 0.1 that the provider reads from stored state.
fn exact_double(number: &Number) -> Option<f64> {
    let double = number.to_f64();
    let is_short_dyadic = || (double * 256.0).fract() == 0.0 && double.abs() < 1e6;
    (!number.is_finite() || (is_short_dyadic() && number.as_exact_f64().is_some()))
        .then_some(double)
}

enum Token<'a> {
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    Bytes(&'a [u8]),
    Array(usize),
    Map(usize),
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn value(&mut self, ty: &Type, depth: usize) -> Result<Cty, Error> {
        if depth > MAX_DEPTH {
            return Err(Error::new(format!(
                "the value is nested too deeply: the limit is {MAX_DEPTH} levels"
            )));
        }
        Ok(match (ty, self.token()?) {
            (_, Token::Null) => Cty::Null,
            (_, Token::Unknown) => Cty::Unknown,
            (Type::Bool, Token::Bool(flag)) => Cty::Bool(flag),
            (Type::Number, Token::Number(number)) => Cty::Number(number),
            (Type::Number, Token::Bytes(text)) => Cty::Number(json::parse_number(utf8(text)?)?),
            // Go strings may hold any bytes, as when a data source reads a binary file.
            (Type::String, Token::Bytes(text)) => Cty::String(String::from_utf8_lossy(text).into()),
            (Type::List(_) | Type::Set(_), Token::Array(count)) => self.items(ty, count, depth)?,
            (Type::Tuple(types), Token::Array(count)) if count == types.len() => {
                self.items(ty, count, depth)?
            }
            (Type::Map(item_type), Token::Map(count)) => {
                let mut entries = BTreeMap::new();
                for _ in 0..count {
                    entries.insert(self.text()?.to_owned(), self.value(item_type, depth + 1)?);
                }
                Cty::Map(entries)
            }
            (Type::Object(object), Token::Map(count)) => {
                let mut items = vec![Cty::Null; object.fields.len()];
                for _ in 0..count {
                    let name = self.text()?;
                    let (index, field) = object
                        .field(name)
                        .ok_or_else(|| Error::new(format!("the schema has no `{name}`")))?;
                    items[index] = (self.value(&field.ty, depth + 1))
                        .map_err(|error| Error::new(format!("{name}: {error}")))?;
                }
                Cty::Object(items)
            }
            (Type::Dynamic, Token::Array(2)) => {
                let ty = Type::parse(self.text()?.as_bytes())?;
                let value = self.value(&ty, depth + 1)?;
                Cty::Typed(Box::new((ty, value)))
            }
            _ => return Err(Error::new(format!("expected {}", ty.kind()))),
        })
    }

    fn items(&mut self, ty: &Type, count: usize, depth: usize) -> Result<Cty, Error> {
        let items = (0..count).map(|index| self.value(ty.item(index), depth + 1));
        Ok(Cty::sequence(ty, items.collect::<Result<_, _>>()?))
    }

    fn text(&mut self) -> Result<&'a str, Error> {
        match self.token()? {
            Token::Bytes(text) => utf8(text),
            _ => Err(Error::new("expected a name")),
        }
    }

    fn token(&mut self) -> Result<Token<'a>, Error> {
        let int = |int: i64| Token::Number(int.into());
        Ok(match Marker::from_u8(self.uint(1)? as u8) {
            Marker::Null => Token::Null,
            Marker::True => Token::Bool(true),
            Marker::False => Token::Bool(false),
            Marker::FixPos(small) => int(small.into()),
            Marker::FixNeg(small) => int(small.into()),
            Marker::U8 => int(self.uint(1)? as i64),
            Marker::U16 => int(self.uint(2)? as i64),
            Marker::U32 => int(self.uint(4)? as i64),
            Marker::U64 => Token::Number(json::parse_number(&self.uint(8)?.to_string())?),
            Marker::I8 => int((self.uint(1)? as i8).into()),
            Marker::I16 => int((self.uint(2)? as i16).into()),
            Marker::I32 => int((self.uint(4)? as i32).into()),
            Marker::I64 => int(self.uint(8)? as i64),
            Marker::F32 => Token::Number(f64::from(f32::from_bits(self.uint(4)? as u32)).into()),
            Marker::F64 => Token::Number(f64::from_bits(self.uint(8)?).into()),
            Marker::FixStr(length) => Token::Bytes(self.take(length.into())?),
            Marker::Str8 | Marker::Bin8 => Token::Bytes(self.sized(1, 0)?),
            Marker::Str16 | Marker::Bin16 => Token::Bytes(self.sized(2, 0)?),
            Marker::Str32 | Marker::Bin32 => Token::Bytes(self.sized(4, 0)?),
            Marker::FixArray(count) => Token::Array(count.into()),
            Marker::Array16 => Token::Array(self.uint(2)? as usize),
            Marker::Array32 => Token::Array(self.uint(4)? as usize),
            Marker::FixMap(count) => Token::Map(count.into()),
            Marker::Map16 => Token::Map(self.uint(2)? as usize),
            Marker::Map32 => Token::Map(self.uint(4)? as usize),
            // Every extension is an unknown. Its code and refinements are skipped.
            Marker::FixExt1 => self.take(2).map(|_| Token::Unknown)?,
            Marker::FixExt2 => self.take(3).map(|_| Token::Unknown)?,
            Marker::FixExt4 => self.take(5).map(|_| Token::Unknown)?,
            Marker::FixExt8 => self.take(9).map(|_| Token::Unknown)?,
            Marker::FixExt16 => self.take(17).map(|_| Token::Unknown)?,
            Marker::Ext8 => self.sized(1, 1).map(|_| Token::Unknown)?,
            Marker::Ext16 => self.sized(2, 1).map(|_| Token::Unknown)?,
            Marker::Ext32 => self.sized(4, 1).map(|_| Token::Unknown)?,
            Marker::Reserved => return Err(Error::new("this is not msgpack")),
        })
    }

    /// A length of `width` bytes, then that many bytes and `extra` more.
    fn sized(&mut self, width: usize, extra: usize) -> Result<&'a [u8], Error> {
        let length = self.uint(width)? as usize;
        self.take(length.saturating_add(extra))
    }

    fn uint(&mut self, width: usize) -> Result<u64, Error> {
        Ok(self.take(width)?.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..length).ok_or_else(|| Error::new("the value is cut short"))
    }
}

fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes).map_err(|_| Error::new("a name or a number is not UTF-8"))
}
