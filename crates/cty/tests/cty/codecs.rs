use plumb_cty::{Cty, Type, json, msgpack};

use crate::attribute;

fn number(text: &str) -> Cty {
    Cty::Number(text.parse().unwrap())
}

#[test]
fn a_number_travels_as_an_integer_a_double_or_text_whichever_is_exact() {
    let encode = |text| msgpack::encode(&Type::Number, &number(text));
    assert_eq!(encode("5"), [5]);
    assert_eq!(encode("9007199254740993"), [0xcf, 0, 0x20, 0, 0, 0, 0, 0, 1]);
    assert_eq!(encode("1.5"), [0xcb, 0x3f, 0xf8, 0, 0, 0, 0, 0, 0]);
    assert_eq!(encode("0.1"), b"\xa30.1");
    assert_eq!(msgpack::decode(&Type::Number, &[0xcf; 9]), Ok(number("14974415777481871311")));
}

#[test]
fn an_object_carries_every_attribute() {
    let ty = Type::object(vec![attribute("b", "string"), attribute("a", "bool")]);
    let value = Cty::Object(vec![Cty::Null, Cty::Unknown]);
    assert_eq!(msgpack::encode(&ty, &value), b"\x82\xa1a\xc0\xa1b\xd4\0\0");
}

#[test]
fn a_refined_unknown_is_an_unknown() {
    assert_eq!(msgpack::decode(&Type::String, &[0xc7, 3, 12, 0x81, 1, 0xc2]), Ok(Cty::Unknown));
}

#[test]
fn a_dynamic_value_carries_its_type() {
    let value = Cty::Typed(Box::new((Type::Bool, Cty::Bool(true))));
    assert_eq!(msgpack::encode(&Type::Dynamic, &value), b"\x92\xc4\x06\"bool\"\xc3");
    assert_eq!(json::encode(&Type::Dynamic, &value), r#"{"type":"bool","value":true}"#);
}

#[test]
fn sets_compare_without_order_and_never_merge_unknowns() {
    assert_eq!(
        Cty::set(vec![number("2"), number("1"), number("2")]),
        Cty::set(vec![number("1"), number("2")])
    );
    assert_eq!(Cty::set(vec![Cty::Unknown, Cty::Unknown]).items().len(), 2);
}

#[test]
fn a_value_of_the_wrong_type_is_refused_by_attribute() {
    let ty = Type::object(vec![attribute("size", "number")]);
    assert_eq!(
        msgpack::decode(&ty, b"\x81\xa4size\xc3").unwrap_err().to_string(),
        "size: expected a number"
    );
    assert!(msgpack::decode(&ty, b"\x81\xa4what\x01").unwrap_err().to_string().contains("`what`"));
}

#[test]
fn endless_nesting_is_refused() {
    let dynamic_in_dynamic = b"\x92\xc4\x09\"dynamic\"".repeat(100_000);
    assert!(
        msgpack::decode(&Type::Dynamic, &dynamic_in_dynamic)
            .unwrap_err()
            .to_string()
            .contains("too deeply")
    );
    let lists = format!("{}{}", "[".repeat(2000), "]".repeat(2000));
    assert!(Type::parse(lists.as_bytes()).is_err());
}
