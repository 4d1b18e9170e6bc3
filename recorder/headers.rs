//! Finds the files that a source includes, while they still exist. It follows every `#include`, whatever `#if` it is under.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

const MOST_FILE_BYTES: u64 = 8 << 20;
const MOST_FILES: usize = 1000;
/// The name of a header is followed through this many macros.
const MOST_MACROS: usize = 6;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Every text that a macro is given anywhere, by its name.
type Definitions<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// Adds each header by its absolute path. `headers` may hold those that the program gave in memory.
pub fn gather(source: &str, options: &str, working_folder: &Path, headers: &mut BTreeMap<String, String>) {
    let options = words(options);
    let mut tried = BTreeSet::new();
    // A new header may include others, or define the macro that an earlier `#include` names.
    loop {
        let known = headers.len();
        for path in included_paths(source, &options, working_folder, headers) {
            let key = key(&path);
            if headers.len() < MOST_FILES
                && !headers.contains_key(&key)
                && tried.insert(path.clone())
                && let Some(text) = read(&path)
            {
                headers.insert(key, text);
            }
        }
        if headers.len() == known {
            return;
        }
    }
}

/// The path without `.` and `..`.
pub fn key(path: &Path) -> String {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain.to_string_lossy().into_owned()
}

fn folder_of(path: &str) -> PathBuf {
    Path::new(path).parent().unwrap_or(Path::new("/")).to_owned()
}

fn read(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|about| about.is_file() && about.len() <= MOST_FILE_BYTES)?;
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}

/// Drivers differ in the order of their search, so this has every file that could be meant.
fn included_paths(
    source: &str,
    options: &[String],
    working_folder: &Path,
    headers: &BTreeMap<String, String>,
) -> BTreeSet<PathBuf> {
    let mut folders = vec![working_folder.to_owned()];
    folders.extend(values_of(options, "-I").iter().map(|folder| working_folder.join(folder)));
    let mut texts = vec![(working_folder.to_owned(), source)];
    texts.extend(headers.iter().map(|(path, text)| (folder_of(path), text.as_str())));

    let in_options = values_of(options, "-D").into_iter().filter_map(|definition| definition.split_once('='));
    let in_texts = texts.iter().flat_map(|(_, text)| directives(text, "define")).map(split_identifier);
    let mut definitions = Definitions::new();
    for (name, text) in in_options.chain(in_texts) {
        definitions.entry(name).or_default().insert(text.trim());
    }

    let mut paths = BTreeSet::new();
    for (own_folder, text) in &texts {
        for name in directives(text, "include").flat_map(|operand| file_names(operand, &definitions, MOST_MACROS)) {
            paths.extend([own_folder].into_iter().chain(&folders).map(|folder| folder.join(&name)));
        }
    }
    paths
}

/// What follows the directive, on each line that has it.
fn directives<'a>(text: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    let lines = text.trim_start_matches(BYTE_ORDER_MARK).lines();
    lines.filter_map(move |line| Some(line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)?.trim()))
}

/// The names that an operand such as `"a.h"`, `HEADER` or `QUOTED(FOLDER/a.h)` may stand for.
fn file_names(operand: &str, definitions: &Definitions, most_macros: usize) -> Vec<String> {
    if let Some(quoted) = operand.strip_prefix(['"', '<']) {
        return Vec::from_iter(quoted.split(['"', '>']).next().map(String::from));
    }
    let Some(deeper) = most_macros.checked_sub(1) else { return Vec::new() };
    let (identifier, rest) = split_identifier(operand);
    if let Some((argument, _)) = rest.trim_start().strip_prefix('(').and_then(|call| call.rsplit_once(')')) {
        return file_names(argument.trim(), definitions, deeper);
    }
    let mut names = Vec::from_iter(operand.split_whitespace().next().map(String::from));
    for text in definitions.get(identifier).into_iter().flatten() {
        names.extend(file_names(&format!("{text}{rest}"), definitions, deeper));
    }
    names
}

/// The identifier at the start, which may be empty, and the rest.
fn split_identifier(text: &str) -> (&str, &str) {
    let end = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
    text.split_at(end.unwrap_or(text.len()))
}

/// The value may be joined to its flag, or be the next word.
fn values_of<'a>(options: &'a [String], flag: &str) -> Vec<&'a str> {
    let mut words = options.iter();
    let mut values = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix(flag) {
            Some("") => values.extend(words.next().map(String::as_str)),
            Some(value) => values.push(value),
            None => {}
        }
    }
    values
}

/// Splits at white space that is neither in double quotes nor after a backslash.
fn words(options: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut is_quoted = false;
    let mut letters = options.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '"' => is_quoted = !is_quoted,
            '\\' => word.extend(letters.next()),
            _ if letter.is_whitespace() && !is_quoted => words.push(std::mem::take(&mut word)),
            _ => word.push(letter),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}
