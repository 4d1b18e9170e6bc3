//! A recorded program, and the sources that stand for it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Deserialize;

use crate::frontend::{Language, Source, quote_option, rebase_options};

/// The parts that were linked, which is usually one. A program from a binary of unknown origin has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub parts: Vec<Part>,
}

/// One source that was built or compiled.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Part {
    pub source: String,
    #[serde(default)]
    pub options: String,
    /// The process's working folder, where it has headers.
    pub folder: Option<PathBuf>,
    /// By their absolute paths.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

impl Program {
    /// The sources in which to look for a kernel, the best first. Linked parts are read as one text, so that the
    /// functions that they call in each other are counted. Where that does not compile, each stands alone.
    pub fn sources(&self, name: &str) -> Vec<Source> {
        let mut sources = self.parts.iter().map(|part| part.source(name)).collect_vec();
        if let [first, _, ..] = &sources[..] {
            let joined = Source {
                text: sources.iter().map(|source| &source.text).join("\n"),
                options: sources.iter().map(|source| &source.options).unique().join(" "),
                headers: sources.iter().flat_map(|source| source.headers.clone()).collect(),
                ..first.clone()
            };
            sources.insert(0, joined);
        }
        sources
    }
}

impl Part {
    /// It reads nothing from this machine's disk.
    fn source(&self, name: &str) -> Source {
        let mut options = self.options.clone();
        if let Some(folder) = &self.folder {
            // Options that cannot be split are reported by the compiler.
            options = rebase_options(&options, folder).unwrap_or(options);
            options += &format!(" {}", quote_option(&format!("-I{}", folder.display())));
        }
        let language = Some(Language::OpenCl);
        Source { name: name.into(), language, options, headers: self.headers.clone(), ..Source::new(&self.source) }
    }
}
