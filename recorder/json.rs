//! Just enough of JSON to write it.

use std::collections::BTreeMap;

/// An object that is being written. It lacks its closing brace.
pub struct Object(String);

pub trait Json {
    fn write(&self, text: &mut String);
}

impl Object {
    pub fn new() -> Object {
        Object("{".into())
    }

    pub fn with(mut self, key: &str, value: impl Json) -> Object {
        if self.0.len() > 1 {
            self.0.push(',');
        }
        key.write(&mut self.0);
        self.0.push(':');
        value.write(&mut self.0);
        self
    }

    /// Leaves the key out where there is no value.
    pub fn with_any(self, key: &str, value: Option<impl Json>) -> Object {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    /// Leaves the key out where it would be false.
    pub fn with_flag(self, key: &str, is_set: bool) -> Object {
        self.with_any(key, is_set.then_some(true))
    }

    /// Its keys and values, without either brace.
    pub fn members(&self) -> &str {
        &self.0[1..]
    }
}

impl Json for Object {
    fn write(&self, text: &mut String) {
        text.push_str(&self.0);
        text.push('}');
    }
}

impl Json for str {
    fn write(&self, text: &mut String) {
        text.push('"');
        for letter in self.chars() {
            match letter {
                '"' | '\\' => text.extend(['\\', letter]),
                '\n' => text.push_str("\\n"),
                '\0'..' ' => text.push_str(&format!("\\u{:04x}", u32::from(letter))),
                _ => text.push(letter),
            }
        }
        text.push('"');
    }
}

impl Json for String {
    fn write(&self, text: &mut String) {
        self.as_str().write(text);
    }
}

impl<T: Json> Json for [T] {
    fn write(&self, text: &mut String) {
        text.push('[');
        for (index, item) in self.iter().enumerate() {
            if index > 0 {
                text.push(',');
            }
            item.write(text);
        }
        text.push(']');
    }
}

impl Json for BTreeMap<String, String> {
    fn write(&self, text: &mut String) {
        let object = self.iter().fold(Object::new(), |object, (key, value)| object.with(key, value));
        object.write(text);
    }
}

impl<T: Json + ?Sized> Json for &T {
    fn write(&self, text: &mut String) {
        T::write(self, text);
    }
}

macro_rules! written_as_displayed {
    ($($plain:ty),*) => {$(
        impl Json for $plain {
            fn write(&self, text: &mut String) {
                text.push_str(&self.to_string());
            }
        }
    )*};
}
written_as_displayed!(bool, u32, u64, usize, i64, f64);
