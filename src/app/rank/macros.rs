//! Which of a space's names are macros. Candidates that agree in those share one compilation.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use itertools::Itertools;

use crate::frontend::{Diagnostic, Source, code_words, quote_option};
use crate::space::{Parameter, Point, Points};
use crate::system::files::read_text_file;

/// Indices of parameters.
pub type Names = BTreeSet<usize>;

/// A name is a macro if the source has it. Only a compilation tells which headers on the disk belong to the
/// source, so more names may turn up along the way.
pub struct Macros<'a> {
    source: &'a Source,
    points: &'a Points,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    names: Names,
    headers: HashSet<String>,
    /// The names that the source defines itself, whatever their values. Each has the file and the line.
    overridden: BTreeMap<usize, String>,
}

/// Candidates that have the same values for `macros`. There is at least one.
pub struct Group {
    pub macros: Names,
    pub points: Vec<Point>,
}

impl<'a> Macros<'a> {
    pub fn new(source: &'a Source, points: &'a Points) -> Macros<'a> {
        let macros = Macros { source, points, known: Mutex::default() };
        // One macro may be defined as another, and quotes in options make no string.
        let options = source.options.replace(['"', '\'', '/'], " ");
        let mut names = Names::new();
        for text in [&source.code(), &options].into_iter().chain(source.headers.values()) {
            names.extend(macros.names_in(text));
        }
        macros.known().names = names;
        macros
    }

    /// The names that the source is known to have.
    pub fn names(&self) -> Names {
        self.known().names.clone()
    }

    /// Every name that a file which has not been seen might have.
    pub fn possible_names(&self) -> Names {
        let Source { read_disk, preludes, text, .. } = self.source;
        let may_read_files = *read_disk && (!preludes.is_empty() || text.contains("include"));
        if may_read_files { self.definable().collect() } else { self.names() }
    }

    /// Looks for names in the headers that a compilation has read.
    pub fn read_headers(&self, headers: &[String]) {
        if !self.source.read_disk {
            return;
        }
        let mut known = self.known();
        for header in headers {
            // The headers that kerncast brings along are not on the disk.
            if known.headers.insert(header.clone())
                && let Ok(text) = read_text_file(Path::new(header))
            {
                known.names.extend(self.names_in(&text));
            }
        }
    }

    /// Looks for names that a compilation has found defined twice. The later definition holds, which is the source's.
    pub fn read_warnings(&self, warnings: &[Diagnostic]) {
        for (index, parameter) in self.points.parameters.iter().enumerate() {
            let message = format!("'{}' macro redefined", parameter.name);
            // A candidate's value also takes the place of one in the build options, whose file is `<command line>`.
            let in_source =
                warnings.iter().find(|warning| warning.message == message && !warning.file.starts_with('<'));
            if let Some(Diagnostic { file, line, .. }) = in_source {
                self.known().overridden.insert(index, format!("{file}:{line}"));
            }
        }
    }

    /// A sentence for each name whose values do not reach the kernel.
    pub fn without_effect(&self) -> Vec<String> {
        let known = self.known();
        let mut sentences = Vec::new();
        for (index, Parameter { name, .. }) in self.points.parameters.iter().enumerate() {
            if let Some(place) = known.overridden.get(&index) {
                sentences.push(format!(
                    "{place} defines `{name}` itself, so its values do not reach the kernel; put `#ifndef {name}` around that"
                ));
            } else if !known.names.contains(&index) && !self.points.is_in_launch(index) && !self.points.is_listed() {
                sentences.push(format!("neither the source nor the launch has `{name}`, so it changes nothing"));
            }
        }
        sentences
    }

    /// The groups keep the order of their first candidates.
    pub fn group(&self, points: Vec<Point>, macros: &Names) -> Vec<Group> {
        let mut groups: IndexMap<_, Vec<Point>> = IndexMap::new();
        for point in points {
            let values = macros.iter().map(|&index| point.value(&self.points.parameters, index)).collect_vec();
            groups.entry(values).or_default().push(point);
        }
        groups.into_values().map(|points| Group { macros: macros.clone(), points }).collect()
    }

    /// The build options that give the macros a candidate's values.
    pub fn options(&self, macros: &Names, point: &Point) -> String {
        let parameters = &self.points.parameters;
        let option = |&index: &usize| {
            let option = format!("-D{}={}", parameters[index].name, point.value(parameters, index));
            if option.contains([' ', '\t', '\n', '\r', '"', '\\']) { quote_option(&option) } else { option }
        };
        macros.iter().map(option).join(" ")
    }

    fn names_in(&self, text: &str) -> Names {
        let words: HashSet<&str> = code_words(text).collect();
        // `##` can make a name from parts, so then any that has no other purpose is taken for a macro.
        let pastes = text.contains("##");
        let is_used = |&index: &usize| {
            words.contains(self.points.parameters[index].name.as_str()) || pastes && !self.points.is_in_launch(index)
        };
        self.definable().filter(is_used).collect()
    }

    /// A macro would destroy an argument of the same name.
    fn definable(&self) -> impl Iterator<Item = usize> {
        (0..self.points.parameters.len()).filter(|&index| !self.points.is_argument(index))
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
