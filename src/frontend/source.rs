//! What the caller hands over, and positions in it.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::DeviceMacros;
use crate::system::files::read_text;

/// An OpenCL program and how to build it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    /// The file name in diagnostics. Quoted includes are looked up beside it.
    pub name: String,
    pub text: String,
    /// Build options, as given to `clBuildProgram`.
    pub options: String,
    /// Headers by the path that includes them.
    pub headers: BTreeMap<String, String>,
    /// Headers that are read before the text, as when `clCreateProgramWithSource` gets several strings.
    pub preludes: Vec<String>,
    /// Analyse only this kernel.
    pub kernel: Option<String>,
    /// Whether a header that `headers` lacks may be read from this machine's disk.
    pub read_disk: bool,
    /// The device that it is built for. This matters only to a program that tests a device's macros.
    pub device: DeviceMacros,
}

/// A place in the source. Lines and columns count from 1, and 0 is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    /// An index into the program's file names. The main file is 0.
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

impl Source {
    /// A program that reaches no file but its own `headers`.
    pub fn new(text: impl Into<String>) -> Self {
        Source { name: "source.cl".into(), text: text.into(), ..Source::default() }
    }

    /// The same program, with only this kernel to be analysed.
    pub(crate) fn for_kernel(&self, name: &str) -> Source {
        Source { kernel: Some(name.into()), ..self.clone() }
    }

    /// A program on disk, whose includes are read from there too.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let name = path.as_ref().to_string_lossy().into_owned();
        Ok(Source { name, text: read_text(std::fs::File::open(path)?)?, read_disk: true, ..Source::default() })
    }
}
