use plumb_cty::bridge::{self, Marks, Meta, Origin, RawState};
use plumb_cty::{Cty, Field, Form, Type, json, msgpack, plan};
use plumb_value::{Number, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::resource;

const NAMES: [&str; 8] = ["a", "rule", "rules", "ipv6_cidr", "x_1", "_lead", "policy", "trail_"];

fn object_types(inner: BoxedStrategy<Type>) -> impl Strategy<Value = Type> {
    let field = (prop::sample::select(&NAMES[..]), inner, 0..4usize).prop_map(|(name, ty, limit)| {
        let is_block = matches!(&ty, Type::List(item) | Type::Set(item) if matches!(**item, Type::Object(_)));
        let form = if is_block && limit < 2 { Form::Block { min_items: 0, max_items: limit } } else { Form::Attribute };
        Field { form, ..Field::new(name, ty) }
    });
    prop::collection::vec(field, 0..5).prop_map(Type::object)
}

fn types() -> impl Strategy<Value = Type> {
    let leaf = prop::sample::select(vec![Type::Bool, Type::Number, Type::String, Type::Dynamic]);
    let any = leaf.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            inner.clone().prop_map(|item| Type::Map(item.into())),
            inner.clone().prop_map(|item| Type::List(item.into())),
            inner.clone().prop_map(|item| Type::Set(item.into())),
            prop::collection::vec(inner.clone(), 0..3).prop_map(Type::Tuple),
            object_types(inner.clone()).prop_map(|item| Type::List(item.into())),
            object_types(inner),
        ]
    });
    object_types(any.boxed())
}

fn numbers() -> impl Strategy<Value = Number> {
    prop_oneof![
        any::<i64>().prop_map(Number::from),
        (-300..70000i64).prop_map(Number::from),
        (-4096..4096i32).prop_map(|steps| Number::from(f64::from(steps) / 64.0)),
        prop::num::f64::NORMAL.prop_map(Number::from),
        (any::<u128>(), any::<u64>())
            .prop_map(|(whole, part)| format!("{whole}.{part}").parse().unwrap()),
        Just(Number::from(f64::NEG_INFINITY)),
    ]
}

fn values(ty: &Type, unknowns: bool) -> BoxedStrategy<Cty> {
    let texts = || prop::collection::vec(any::<char>(), 0..40).prop_map(String::from_iter);
    let several = |item: &Type| prop::collection::vec(values(item, unknowns), 0..3);
    let present = match ty {
        Type::Bool => any::<bool>().prop_map(Cty::Bool).boxed(),
        Type::Number => numbers().prop_map(Cty::Number).boxed(),
        Type::String => texts().prop_map(Cty::String).boxed(),
        Type::List(item) => several(item).prop_map(Cty::List).boxed(),
        Type::Set(item) => several(item).prop_map(Cty::set).boxed(),
        Type::Map(item) => prop::collection::btree_map(texts(), values(item, unknowns), 0..3)
            .prop_map(Cty::Map)
            .boxed(),
        Type::Tuple(items) => items
            .iter()
            .map(|item| values(item, unknowns))
            .collect::<Vec<_>>()
            .prop_map(Cty::List)
            .boxed(),
        Type::Object(_) => objects(ty, unknowns),
        Type::Dynamic => {
            let spellings =
                [r#""number""#, r#"["set","string"]"#, r#"["object",{"a_b":["tuple",["bool"]]}]"#];
            let typed = move |spelling: &str| {
                let ty = Type::parse(spelling.as_bytes()).unwrap();
                values(&ty, unknowns)
                    .prop_map(move |value| Cty::Typed(Box::new((ty.clone(), value))))
            };
            prop::sample::select(spellings.to_vec()).prop_flat_map(typed).boxed()
        }
    };
    let missing = if unknowns { Cty::Unknown } else { Cty::Null };
    prop_oneof![8 => present, 1 => Just(Cty::Null), 1 => Just(missing)].boxed()
}

fn objects(ty: &Type, unknowns: bool) -> BoxedStrategy<Cty> {
    let fields: Vec<_> = ty.fields().iter().map(|field| values(&field.ty, unknowns)).collect();
    fields.prop_map(Cty::Object).boxed()
}

fn states(unknowns: bool) -> impl Strategy<Value = (Type, Cty)> {
    types().prop_flat_map(move |ty| (Just(ty.clone()), objects(&ty, unknowns)))
}

/// What Pulumi does to every number that passes through it.
fn round_to_doubles(value: &mut Value) {
    if let Value::Number(number) = value {
        *number = number.to_f64().into();
    }
    value.for_each_child_mut(round_to_doubles);
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn msgpack_keeps_every_value((ty, value) in states(true)) {
        prop_assert_eq!(msgpack::decode(&ty, &msgpack::encode(&ty, &value)), Ok(value));
    }

    #[test]
    fn json_keeps_every_known_value((ty, value) in states(false)) {
        prop_assert_eq!(json::decode(&ty, json::encode(&ty, &value).as_bytes()), Ok(value));
    }

    #[test]
    fn cut_msgpack_is_refused_and_damage_never_panics((ty, value) in states(true), at: prop::sample::Index, byte: u8) {
        let mut bytes = msgpack::encode(&ty, &value);
        let at = at.index(bytes.len());
        prop_assert!(msgpack::decode(&ty, &bytes[..at]).is_err());
        bytes[at] = byte;
        _ = msgpack::decode(&ty, &bytes);
    }

    #[test]
    fn stored_state_is_exact_even_after_a_trip_through_doubles((ty, state) in states(false), private: Vec<u8>) {
        let meta = Meta { schema_version: 3, private, created_by_plumb: true };
        let mut outputs = bridge::store(&ty, &state, &meta, Marks::default());
        outputs.values_mut().for_each(round_to_doubles);
        // The schema has moved on, so recovery cannot lean on it.
        let raw = RawState::recover(&resource("x_y", Type::object(vec![])), &outputs).unwrap();
        prop_assert_eq!(json::decode(&ty, raw.to_json().as_bytes()), Ok(state));
        prop_assert_eq!(raw.meta, meta);
    }

    #[test]
    fn properties_convert_back_to_the_same_properties((ty, value) in states(true)) {
        let first = bridge::to_cty(&ty, &bridge::to_properties(&ty, &value, Marks::default()), Origin::State).unwrap();
        let second = bridge::to_cty(&ty, &bridge::to_properties(&ty, &first, Marks::default()), Origin::State);
        prop_assert_eq!(second, Ok(first));
    }

    #[test]
    fn a_state_is_a_valid_plan_and_result_for_itself((ty, state) in states(false)) {
        prop_assert_eq!(&plan::proposed_new(&ty, &state, &state), &state);
        prop_assert_eq!(plan::check_planned(&ty, &state, &state, &state), []);
        prop_assert_eq!(plan::check_applied(&ty, &state, &state), []);
        prop_assert_eq!(plan::changes(&ty, &state, &state, &state), []);
    }
}
