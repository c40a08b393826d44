//! What the page would lose in a reload, such as its selection and drafts, as JSON by key.

use std::collections::BTreeMap;

use parking_lot::Mutex;

#[derive(Default)]
pub struct ViewState(Mutex<BTreeMap<String, String>>);

impl ViewState {
    pub fn all(&self) -> BTreeMap<String, String> {
        self.0.lock().clone()
    }

    pub fn set(&self, key: String, value: Option<String>) {
        match value {
            Some(value) => self.0.lock().insert(key, value),
            None => self.0.lock().remove(&key),
        };
    }
}
