//! The in-memory file system that clang sees. Nothing else decides what a program can read.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};

use super::branches::SkippedBranches;
use super::comments::{self, Comment};
use super::cpp::headers;
use super::device::{self, MacroValues, NamedMacros};
use super::diagnostic::{Diagnostic, Severity};
use super::foreign::read_source;
use super::host_strings::{self, Unwrapped};
use super::line_directives;
use super::source::{Position, Source};

pub const BUILTIN_FOLDER: &str = "/<kerncast>";

/// The main file of a compilation that starts ahead, and the header at which it waits for its source.
pub const EMPTY_FILE: &str = "/<kerncast>/empty.cl";
pub const MACROS_HEADER: &str = "/<kerncast>/macros.h";
pub const BASE_HEADER: &str = concat!(include_str!(env!("OPENCL_BASE_HEADER")), include_str!("driver.h"), "\0");
const VENDOR_HEADER: &str = concat!(include_str!("vendor.h"), "\0");

/// With this in front of its name defined, one of OpenCL's own macros keeps its value in a portable program.
pub const KEEPS_VALUE: &str = "KERNCAST_KEEPS_VALUE_";

/// Defines each of OpenCL's own macros as its name. A number that `#if` often tests keeps its value.
static PORTABLE_HEADER: LazyLock<String> = LazyLock::new(|| {
    let names = BASE_HEADER.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(', '\t']).next());
    let is_drivers = |name: &&str| {
        let starts = [
            "CLK_", "as_", "M_", "HUGE_VAL", "INFINITY", "NAN", "MAXFLOAT", "FLT_", "DBL_", "HALF_", "ATOMIC_", "FP_",
            "NULL",
        ];
        starts.iter().any(|start| name.starts_with(start))
            && !["_DIG", "_EXP", "_RADIX"].iter().any(|end| name.ends_with(end))
    };
    names
        .filter(is_drivers)
        .map(|name| {
            let is_wanted = format!("defined({name}) && !defined({KEEPS_VALUE}{name})");
            format!("#if {is_wanted}\n#undef {name}\n#define {name} {name}\n#endif\n")
        })
        .chain(["\0".into()])
        .collect()
});

/// Waits for a source, and gives it with its macros as a header. There is none if it cannot be taken.
pub type Arrival<'source> = Box<dyn FnOnce() -> Option<(&'source Source, String)> + 'source>;

pub struct Files<'source> {
    source: &'source Source,
    main_path: String,
    opened: IndexMap<PathBuf, OpenedFile>,
    /// The names that positions refer to, as clang spells them.
    names: IndexSet<String>,
    /// For each name, the index of its file among those opened.
    named_files: Vec<Option<usize>>,
    last_name: usize,
    has_ptx: bool,
    is_cpp: bool,
    pub arrival: Option<Arrival<'source>>,
    macros: Option<String>,
    /// Those that the opened files name.
    pub device_macros: NamedMacros,
}

struct OpenedFile {
    /// This ends in a NUL for clang, and never moves while clang runs.
    served: Box<str>,
    /// Where the file's own text starts, after the lines that set the device's macros.
    start: usize,
    /// Where the file is a host's, and clang gets only the OpenCL C in its strings.
    unwrapped: Option<Unwrapped>,
    skipped: SkippedBranches,
}

impl OpenedFile {
    fn own_text(&self) -> &str {
        self.served[self.start..].trim_end_matches('\0')
    }

    /// The text that positions refer to.
    fn written_text(&self) -> &str {
        self.unwrapped.as_ref().map_or(self.own_text(), Unwrapped::host_text)
    }

    /// The file's own line and column for clang's.
    fn locate(&self, line: u32, column: u32) -> (u32, u32) {
        self.unwrapped.as_ref().map_or((line, column), |unwrapped| unwrapped.locate(line, column))
    }

    fn comments(&self, name: &str) -> Vec<Comment> {
        let written = match &self.unwrapped {
            Some(unwrapped) => unwrapped.comments(name),
            None => comments::find(name, self.own_text()),
        };
        let mut live = self.skipped.keep_live(written, self.own_text(), |line| self.locate(line, 1).0);
        if self.unwrapped.is_none() {
            let is_skipped = |byte| self.skipped.bytes.iter().any(|bytes| bytes.contains(&byte));
            line_directives::renumber(&mut live, self.own_text(), is_skipped);
        }
        live
    }
}

impl<'source> Files<'source> {
    pub fn new(source: &'source Source, has_ptx: bool, standard: &str) -> Self {
        // The prefix keeps a name such as `-o` or `-` from being read as a flag.
        let name = if source.name.is_empty() { "source.cl" } else { &source.name };
        let main_path = Path::new(".").join(name.replace('\0', " ")).to_string_lossy().into_owned();
        let mut files = Files {
            source,
            opened: IndexMap::new(),
            names: IndexSet::from([display_name(&main_path).to_owned()]),
            main_path,
            named_files: vec![Some(0)],
            last_name: 0,
            has_ptx,
            is_cpp: source.language().is_cpp(),
            arrival: None,
            macros: None,
            device_macros: NamedMacros { standard: standard.into(), ..NamedMacros::default() },
        };
        files.add_main();
        files
    }

    /// The source that came to a compilation that started ahead.
    pub fn arrived(&self) -> Option<&'source Source> {
        self.macros.as_ref().map(|_| self.source)
    }

    pub fn main_path(&self) -> &str {
        &self.main_path
    }

    /// The preludes, and the folders that drivers search without being told.
    pub fn implicit_flags(&self) -> impl Iterator<Item = String> {
        let folder = Path::new(&self.main_path).parent().unwrap_or(Path::new("."));
        let preludes = self.source.preludes.iter().flat_map(|prelude| ["-include".to_owned(), prelude.clone()]);
        [format!("-I{}", folder.display()), "-I.".to_owned()].into_iter().chain(preludes)
    }

    /// A number for the file, and its text, which a NUL follows.
    pub fn open(&mut self, path: &str) -> Option<(usize, &str)> {
        if let Some((source, macros)) = self.arrival.take_if(|_| path == MACROS_HEADER).and_then(|wait| wait()) {
            self.source = source;
            self.macros = Some(macros + "\0");
            self.device_macros.values.clear();
            self.add_main();
        }
        if let Some(name) = path.strip_prefix(BUILTIN_FOLDER) {
            let (index, text) = match name {
                "/opencl-c-base.h" => (1, BASE_HEADER),
                "/kerncast-vendor.h" => (2, VENDOR_HEADER),
                "/kerncast-portable.h" => (3, PORTABLE_HEADER.as_str()),
                _ if path == EMPTY_FILE => (4, "\0"),
                _ if path == MACROS_HEADER => (5, self.macros.as_deref().unwrap_or("\0")),
                _ => return None,
            };
            return Some((usize::MAX - index, text.trim_end_matches('\0')));
        }
        if let Some(name) = path.strip_prefix(headers::FOLDER) {
            return headers::open(name).map(|(index, text)| (usize::MAX / 2 + index, text));
        }
        let key = self.key(path);
        if !self.opened.contains_key(&key) {
            let text = self.header(path).map(with_plain_lines).or_else(|| self.read_disk(path))?;
            let unwrapped = if self.is_cpp { None } else { host_strings::unwrap_included(path, &text) };
            self.add(key.clone(), text, unwrapped);
        }
        self.opened.get_full(&key).map(|(index, _, file)| (index, &file.served[..file.served.len() - 1]))
    }

    /// The name that [`Files::headers`] has for a file, and its OpenCL C.
    pub fn own_text(&mut self, path: &str) -> Option<(&Path, &str)> {
        let (index, _) = self.open(path)?;
        self.opened.get_index(index).map(|(key, file)| (key.as_path(), file.own_text()))
    }

    fn add_main(&mut self) {
        let text = with_plain_lines(&self.source.text);
        let unwrapped = if self.is_cpp { None } else { host_strings::unwrap_source(self.source, &text) };
        self.add(normalise(&self.main_path), text, unwrapped);
    }

    fn add(&mut self, key: PathBuf, text: String, unwrapped: Option<Unwrapped>) {
        let text = terminated(unwrapped.as_ref().map_or(text, |unwrapped| unwrapped.code().into()), self.has_ptx);
        let standard = &self.device_macros.standard;
        let named = if self.is_cpp {
            MacroValues::new()
        } else {
            self.source.device.named_in(&text, &self.source.options, standard)
        };
        let directives = device::directives(&named);
        let start = directives.len();
        let served = if named.is_empty() { text } else { (directives + &text).into() };
        self.opened.insert(key, OpenedFile { served, start, unwrapped, skipped: SkippedBranches::default() });
        self.device_macros.values.extend(named);
    }

    pub fn position(&mut self, file: &str, line: u32, column: u32) -> Position {
        let name = display_name(file);
        if self.names[self.last_name] != name {
            self.last_name = self.names.get_index_of(name).unwrap_or_else(|| {
                self.named_files.push(self.opened.get_index_of(&self.key(file)));
                self.names.insert_full(name.into()).0
            });
        }
        let opened = self.named_files[self.last_name].map(|index| &self.opened[index]);
        let (line, column) = opened.map_or((line, column), |opened| opened.locate(line, column));
        Position { file: self.last_name as u32, line, column }
    }

    /// Turns clang's byte column into a count of characters, and keeps the line to show it.
    pub fn diagnostic(&self, file: &str, line: u32, column: u32, severity: Severity, message: &str) -> Diagnostic {
        let opened = self.opened.get(&self.key(file));
        let (line, column) = opened.map_or((line, column), |opened| opened.locate(line, column));
        let text = opened.map(OpenedFile::written_text);
        let excerpt = text.and_then(|text| text.lines().nth((line as usize).checked_sub(1)?));
        let before = excerpt.and_then(|excerpt| excerpt.get(..(column as usize).checked_sub(1)?));
        let column = before.map_or(column, |before| before.chars().count() as u32 + 1);
        let file = if file.is_empty() { &self.names[0] } else { display_name(file) };
        Diagnostic::from_clang(file, line.max(1), column.max(1), severity, message, excerpt)
    }

    /// The same for a message that is complete, at a place that is known as a position.
    pub fn diagnostic_at(&self, position: Position, severity: Severity, message: String) -> Diagnostic {
        let located =
            self.diagnostic(&self.names[position.file as usize], position.line, position.column, severity, "");
        Diagnostic { message, is_from_clang: false, ..located }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Whether the text of any of the user's files passes the test.
    pub fn any_text(&self, test: impl Fn(&str) -> bool) -> bool {
        self.opened.values().any(|file| test(file.own_text()))
    }

    /// The text that the main file's positions refer to.
    pub fn main_text(&self) -> String {
        self.opened.get(&self.key(&self.main_path)).map(|file| file.written_text().to_owned()).unwrap_or_default()
    }

    /// Of the files that have tokens.
    pub fn comments(&self) -> Vec<Comment> {
        let of_file = |name: &String| Some(self.opened.get(&self.key(name))?.comments(name));
        self.names.iter().filter_map(of_file).flatten().collect()
    }

    /// `index` is one that [`Files::open`] gave.
    pub fn note_reading(&mut self, index: usize) {
        if let Some((_, file)) = self.opened.get_index_mut(index) {
            file.skipped.readings += 1;
        }
    }

    pub fn note_skipped(&mut self, index: usize, served_bytes: std::ops::Range<usize>) {
        if let Some((_, file)) = self.opened.get_index_mut(index)
            && served_bytes.start >= file.start
            // That copy has the same lines as the code that is compiled.
            && !(served_bytes.start == file.start && file.unwrapped.as_ref().is_some_and(|host| host.starts_with_host))
        {
            file.skipped.bytes.push(served_bytes.start - file.start..served_bytes.end - file.start);
        }
    }

    /// The text from a byte on, if that byte is the user's own.
    pub fn own_text_from(&self, index: usize, served_byte: usize) -> Option<&str> {
        let (_, file) = self.opened.get_index(index)?;
        file.own_text().get(served_byte.checked_sub(file.start)?..)
    }

    pub fn headers(&self) -> Vec<String> {
        self.opened.keys().skip(1).map(|path| path.to_string_lossy().into_owned()).collect()
    }

    pub fn into_names(self) -> Vec<String> {
        self.names.into_iter().collect()
    }

    /// One key for every spelling of a path, so that `#pragma once` holds.
    fn key(&self, path: &str) -> PathBuf {
        let lexical = normalise(path);
        if self.source.read_disk && !self.opened.contains_key(&lexical) {
            return std::fs::canonicalize(path).unwrap_or(lexical);
        }
        lexical
    }

    fn header(&self, path: &str) -> Option<&'source str> {
        let wanted = normalise(path);
        self.source.headers.iter().find(|(name, _)| normalise(name) == wanted).map(|(_, text)| text.as_str())
    }

    fn read_disk(&self, path: &str) -> Option<String> {
        if !self.source.read_disk || !Path::new(path).is_file() {
            return None;
        }
        Some(match std::fs::File::open(path).and_then(read_source) {
            Ok(text) => with_plain_lines(&text),
            Err(error) => format!("#error cannot read this header: {error}"),
        })
    }
}

/// Without a byte order mark, and with every line ending in `\n`.
pub fn with_plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// The text as clang gets it.
fn terminated(mut text: String, has_ptx: bool) -> Box<str> {
    // SPIR knows only the general register among the constraints of NVIDIA's inline assembly.
    for (modifier, class) in itertools::iproduct!(["", "=", "+"], ['f', 'd', 'l', 'h']).filter(|_| has_ptx) {
        text = text.replace(&format!("\"{modifier}{class}\""), &format!("\"{modifier}r\""));
    }
    text.push('\0');
    text.into()
}

fn display_name(path: &str) -> &str {
    path.trim_start_matches("./")
}

fn normalise(path: &str) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
