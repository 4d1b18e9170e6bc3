//! Finds the files that a source includes, while they still exist. It follows every `#include`, whatever `#if` it is under.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

const MOST_FILE_BYTES: u64 = 8 << 20;
const MOST_FILES: usize = 1000;

/// Adds each header by its absolute path. `headers` may hold those that the program gave in memory.
pub fn gather(source: &str, options: &str, working_folder: &Path, headers: &mut BTreeMap<String, String>) {
    let mut folders = vec![working_folder.to_owned()];
    folders.extend(include_folders(options).iter().map(|folder| working_folder.join(folder)));

    let mut unread = vec![(working_folder.to_owned(), source.to_owned())];
    unread.extend(headers.iter().map(|(path, text)| (folder_of(path), text.clone())));
    while let Some((own_folder, text)) = unread.pop() {
        for name in text.lines().filter_map(included_name) {
            // Drivers differ in the order of their search, so every file that could be meant is kept.
            for path in [&own_folder].into_iter().chain(&folders).map(|folder| folder.join(name)) {
                let key = key(&path);
                if headers.len() < MOST_FILES
                    && !headers.contains_key(&key)
                    && let Some(text) = read(&path)
                {
                    unread.push((folder_of(&key), text.clone()));
                    headers.insert(key, text);
                }
            }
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

fn included_name(line: &str) -> Option<&str> {
    let operand = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
    operand.strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

fn include_folders(options: &str) -> Vec<String> {
    let mut words = words(options).into_iter();
    let mut folders = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix("-I") {
            Some("") => folders.extend(words.next()),
            Some(folder) => folders.push(folder.to_owned()),
            None => {}
        }
    }
    folders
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
