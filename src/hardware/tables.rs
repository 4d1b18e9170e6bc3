//! Tables of named parameters: the shipped ones, which inherit from each other, and what differs between two.

use std::sync::{Arc, OnceLock};

use include_dir::Dir;
use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::system::files::embedded_texts;

/// The key by which a table names the one that it inherits from.
const PARENT_KEY: &str = "based_on";

/// A folder of tables in the binary. Each is parsed when it is first used.
pub struct ShippedTables<T> {
    files: Vec<ShippedFile<T>>,
}

struct ShippedFile<T> {
    id: &'static str,
    text: &'static str,
    parsed: OnceLock<Arc<T>>,
}

impl<T: DeserializeOwned> ShippedTables<T> {
    pub fn new(folder: &'static Dir) -> Self {
        let files = embedded_texts(folder).filter_map(|(file, text)| {
            Some(ShippedFile { id: file.strip_suffix(".toml")?, text, parsed: OnceLock::new() })
        });
        ShippedTables { files: files.collect() }
    }

    pub fn ids(&self) -> impl Iterator<Item = &'static str> {
        self.files.iter().map(|file| file.id)
    }

    pub fn get(&self, id: &str) -> Option<Arc<T>> {
        let file = self.file(id)?;
        let parse = || {
            let mut whole = Table::new();
            for (_, table) in self.lineage(file) {
                merge(&mut whole, table);
            }
            whole.insert("id".into(), id.into());
            Arc::new(whole.try_into().expect("a test reads every shipped table"))
        };
        Some(file.parsed.get_or_init(parse).clone())
    }

    /// The whole table, with what it inherits. Each parameter keeps the comment that gives its source.
    pub fn text(&self, id: &str) -> Option<String> {
        let file = self.file(id)?;
        let mut sections = IndexMap::<&str, IndexMap<&str, &str>>::new();
        for (ancestor, _) in self.lineage(file) {
            // A shipped table has one parameter on each line.
            let mut section = "";
            for line in ancestor.lines().filter(|line| !line.starts_with('#')) {
                match line.split_once(" = ") {
                    Some((PARENT_KEY, _)) => {}
                    Some((key, _)) => _ = sections.entry(section).or_default().insert(key, line),
                    None if line.starts_with('[') => section = line,
                    None => {}
                }
            }
        }
        let mut lines: Vec<&str> = file.text.lines().take_while(|line| line.starts_with('#')).collect();
        for (heading, parameters) in sections {
            if !heading.is_empty() {
                lines.extend(["", heading]);
            }
            lines.extend(parameters.values());
        }
        Some(lines.join("\n") + "\n")
    }

    fn file(&self, id: &str) -> Option<&ShippedFile<T>> {
        self.files.iter().find(|file| file.id == id)
    }

    /// The text and the table of each file that this one inherits from, the base first, and then its own.
    fn lineage(&self, file: &ShippedFile<T>) -> Vec<(&'static str, Table)> {
        let mut table: Table = file.text.parse().expect("a test reads every shipped table");
        let mut lineage = match table.remove(PARENT_KEY) {
            Some(parent) => self.lineage(parent.as_str().and_then(|id| self.file(id)).expect("its parent is shipped")),
            None => Vec::new(),
        };
        lineage.push((file.text, table));
        lineage
    }
}

pub fn table_of(value: &impl Serialize) -> Table {
    Table::try_from(value).expect("it is plain data")
}

/// The error names the key that is wrong.
pub fn from_table<T: DeserializeOwned>(table: Table) -> Result<T, String> {
    serde_path_to_error::deserialize(Value::Table(table)).map_err(|error| {
        let problem = error.inner().message();
        if error.path().iter().len() == 0 { problem.to_owned() } else { format!("`{}`: {problem}", error.path()) }
    })
}

/// Tables are merged key by key. Any other value is replaced whole.
pub fn merge(base: &mut Table, changes: Table) {
    for (key, change) in changes {
        match (base.get_mut(&key), change) {
            (Some(Value::Table(inner)), Value::Table(inner_changes)) => merge(inner, inner_changes),
            (_, change) => _ = base.insert(key, change),
        }
    }
}

/// The fewest changes that [`merge`] needs to turn `base` into `changed`.
pub fn difference(base: &Table, changed: Table) -> Table {
    let differing = changed.into_iter().filter_map(|(key, value)| match (base.get(&key), value) {
        (Some(Value::Table(inner)), Value::Table(inner_changed)) => {
            let changes = difference(inner, inner_changed);
            (!changes.is_empty()).then_some((key, Value::Table(changes)))
        }
        (before, value) => (before != Some(&value)).then_some((key, value)),
    });
    differing.collect()
}

/// Takes the keys that `known` has too out of `table`.
pub fn take_known(table: &mut Table, known: &Table) -> Table {
    let mut taken = Table::new();
    for (key, known_value) in known {
        let (Some(Value::Table(inner)), Value::Table(inner_known)) = (table.get_mut(key), known_value) else {
            taken.extend(table.remove_entry(key));
            continue;
        };
        taken.insert(key.clone(), take_known(inner, inner_known).into());
        if inner.is_empty() {
            table.remove(key);
        }
    }
    taken
}

/// Each number in a table and its sections, with its dotted key.
pub fn numbers(table: &Table) -> Vec<(String, f64)> {
    let mut listed = Vec::new();
    for (key, value) in table {
        match value {
            Value::Integer(number) => listed.push((key.clone(), *number as f64)),
            Value::Float(number) => listed.push((key.clone(), *number)),
            Value::Table(inner) => {
                listed.extend(numbers(inner).into_iter().map(|(name, number)| (format!("{key}.{name}"), number)));
            }
            _ => {}
        }
    }
    listed
}
