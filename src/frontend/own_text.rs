//! A program as its author wrote it, for a device's own compiler to preprocess.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;

use super::files::Files;
use super::options::BuildOptions;
use super::{DEFAULT_STANDARDS, NamedMacros, Source};
use crate::system::files::{folder_of, read_text_file};

/// What a host would give to `clCreateProgramWithSource` and `clBuildProgram`.
#[derive(Clone, Debug)]
pub struct OwnText {
    pub text: String,
    pub options: String,
}

impl OwnText {
    /// `headers` and `macros` come from the source's compilation. There is no such text if a driver could not read one of
    /// the headers, because it is not on the disk, is stored as a host's string, or is in a folder with a space.
    pub fn new(source: &Source, headers: &[String], macros: &NamedMacros) -> Option<OwnText> {
        let mut files = Files::new(source, false, &macros.standard);
        let mut options = BuildOptions::parse(&source.options).ok()?;
        let mut text = definitions(&options);
        let mut folders = Vec::new();
        let mut included = headers.to_vec();
        for path in source.preludes.iter().chain([&files.main_path().to_owned()]) {
            let (key, own_text) = files.own_text(path)?;
            _ = writeln!(text, "#line 1\n{own_text}\n");
            included.retain(|header| Path::new(header) != key);
            folders.push(folder_of(Path::new(path)).to_owned());
        }
        for header in &included {
            let on_disk = read_text_file(Path::new(header)).ok().filter(|_| source.read_disk)?;
            if !files.own_text(header)?.1.lines().eq(on_disk.lines()) {
                return None;
            }
        }

        if macros.standard != DEFAULT_STANDARDS[0] {
            options.standard =
                DEFAULT_STANDARDS.into_iter().find(|known| *known == macros.standard).or(options.standard);
        }
        let mut words = vec![options.after_preprocessing()];
        if !included.is_empty() {
            // The main file's folder is searched first, as it is for a file on the disk.
            folders.reverse();
            folders.extend(options.folders.iter().map(Into::into));
            folders.push(".".into());
            for folder in folders.iter().filter_map(|folder| folder.canonicalize().ok()).unique() {
                // Drivers do not agree on how a space is quoted, and some have no way at all.
                let folder = folder.to_str().filter(|folder| !folder.contains([' ', '\t', '"', '\'', '\\']))?;
                words.push(format!("-I {folder}"));
            }
        }
        Some(OwnText { text, options: words.join(" ").trim().into() })
    }
}

/// Drivers split `-D` values at spaces and quotes in different ways, and all read `#define` alike.
fn definitions(options: &BuildOptions) -> String {
    let mut text = String::new();
    for (defines, definition) in &options.macros {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        let bare_name = name.split('(').next().unwrap_or(name);
        _ = writeln!(text, "#undef {bare_name}");
        if *defines {
            _ = writeln!(text, "#define {name} {value}\n");
        }
    }
    text
}
