//! What really exists.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_state::ResourceState;
use plumb_value::{PropertyMap, Value};

#[derive(Clone, Debug, Default)]
pub struct Object {
    /// Without secret marks.
    pub properties: PropertyMap,
    /// `None` for an object made elsewhere, which every provider can see.
    pub region: Option<Value>,
    /// The lineage of the declaration that it was made for.
    pub lineage: Option<usize>,
    /// Whether plumb must keep track of it.
    pub is_ours: bool,
    /// The entry that last held it.
    pub entry: Option<Arc<ResourceState>>,
}

#[derive(Default)]
pub struct Cloud {
    pub objects: BTreeMap<String, Object>,
    /// Something was changed by hand since the last complete refresh.
    pub has_drifted: bool,
    next_id: usize,
}

impl Object {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.properties.get(key)?.as_str()
    }
}

impl Cloud {
    pub fn add(&mut self, object: Object) -> String {
        self.next_id += 1;
        let id = format!("o{}", self.next_id);
        self.objects.insert(id.clone(), object);
        id
    }

    pub fn add_foreign(&mut self, zone: i64) -> String {
        let properties = [
            ("name", format!("foreign{}", self.next_id).into()),
            ("zone", zone.into()),
            ("size", 0.into()),
        ];
        self.add(Object {
            properties: properties.map(|(key, value)| (key.to_owned(), value)).into(),
            ..Object::default()
        })
    }

    /// Takes along all that lives in the object.
    pub fn remove(&mut self, id: &str) {
        self.objects.remove(id);
        let inside = self.objects.iter().filter(|(_, object)| object.text("home") == Some(id));
        for inner in inside.map(|(inner, _)| inner.clone()).collect::<Vec<_>>() {
            // No entry says where an object lives that plumb has let go, so plumb cannot see this coming.
            self.has_drifted |= self.objects.get(&inner).is_some_and(|object| !object.is_ours);
            self.remove(&inner);
        }
    }

    pub fn tamper(&mut self, id: Option<&str>, delete: bool) {
        let Some((id, object)) = id.and_then(|id| Some((id, self.objects.get_mut(id)?))) else {
            return;
        };
        object.properties.insert("size".to_owned(), Value::from(-1));
        self.has_drifted = true;
        if delete {
            self.remove(id);
        }
    }

    pub fn ours_named(&self, name: Option<&Value>) -> Option<&String> {
        self.objects
            .iter()
            .find(|(_, object)| object.is_ours && object.properties.get("name") == name)
            .map(|(id, _)| id)
    }
}
