//! A JSON object that arrives in pieces. What Merak does not know of it is kept too.

use indexmap::IndexMap;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Object};

#[derive(Default)]
pub struct PiecedObject(IndexMap<String, Member>);

enum Member {
    Text(String),
    List(Vec<JsonBuf>),
    Other(JsonBuf),
}

impl PiecedObject {
    pub fn of(object: Json<'_>) -> Self {
        let mut pieced = Self::default();
        object.members().0.into_iter().for_each(|(key, value)| pieced.set(&key, value));
        pieced
    }

    pub fn set(&mut self, key: &str, value: Json<'_>) {
        self.0.insert(key.into(), value.string().map_or_else(|| Member::Other(value.to_buf()), Member::Text));
    }

    /// A text or a list grows by the piece. Any other value takes the place of the one before.
    pub fn append(&mut self, key: &str, piece: Json<'_>) {
        let items = || piece.items().into_iter().map(Json::to_buf);
        match (self.0.get_mut(key), piece.kind()) {
            (_, JsonKind::Null) => {}
            (Some(Member::Text(text)), JsonKind::String) => text.push_str(&piece.plain()),
            (Some(Member::List(list)), JsonKind::Array) => list.extend(items()),
            (_, JsonKind::Array) => drop(self.0.insert(key.into(), Member::List(items().collect()))),
            _ => self.set(key, piece),
        }
    }

    /// Empty unless the member is a string.
    pub fn text(&self, key: &str) -> &str {
        if let Some(Member::Text(text)) = self.0.get(key) { text } else { "" }
    }

    pub fn to_object(&self) -> Object {
        self.0.iter().fold(Object::new(), |object, (key, member)| match member {
            Member::Text(text) => object.with_string(key, text),
            Member::List(items) => object.with(key, super::array(items).json()),
            Member::Other(value) => object.with(key, value.json()),
        })
    }
}
