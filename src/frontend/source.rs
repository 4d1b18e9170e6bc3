//! What the caller hands over, and positions in it.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::device::reads_cuda_arch;
use super::files::with_plain_lines;
use super::foreign::read_source;
use super::host_strings::unwrap_source;
use super::{DeviceMacros, Language, UNNAMED_SOURCE, device_macros_in};

/// A program and how to build it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    /// The file name in diagnostics. Quoted includes are looked up beside it.
    pub name: String,
    pub text: String,
    /// Without it, the language follows from the name, or else from the text.
    pub language: Option<Language>,
    /// Build options, as given to `clBuildProgram`, nvcc or hipcc.
    pub options: String,
    /// Headers by the path that includes them.
    pub headers: BTreeMap<String, String>,
    /// Headers that are read before the text, as when `clCreateProgramWithSource` gets several strings.
    pub preludes: Vec<String>,
    /// Analyse only this kernel.
    pub kernel: Option<String>,
    /// Of the programs in a host file's strings, analyse only the one at this line.
    pub line: Option<u32>,
    /// Whether a header that `headers` lacks may be read from this machine's disk.
    pub read_disk: bool,
    /// The device that it is built for. This matters only to a program that tests a device's macros.
    pub device: DeviceMacros,
    /// Whether its kernels are launched with a global offset. Each then has the arguments `get_global_offset(0)` and so on.
    pub has_global_offset: bool,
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
        Source { name: UNNAMED_SOURCE.into(), text: text.into(), ..Source::default() }
    }

    pub fn language(&self) -> Language {
        self.language.unwrap_or_else(|| Language::detect(&self.name, &self.text))
    }

    /// The same program, with only this kernel to be analysed.
    pub(crate) fn for_kernel(&self, name: &str) -> Source {
        Source { kernel: Some(name.into()), ..self.clone() }
    }

    /// Its text, or of a host file the OpenCL C in its strings.
    pub(crate) fn code(&self) -> String {
        let text = with_plain_lines(&self.text);
        unwrap_source(self, &text).map_or(text, |unwrapped| unwrapped.code().into())
    }

    /// Whether it names a device macro, or reads files that might.
    pub(crate) fn may_name_device_macros(&self) -> bool {
        let reads_files = self.read_disk && (!self.preludes.is_empty() || self.text.contains("include"));
        let code = self.code();
        let mut texts = [&code, &self.options].into_iter().chain(self.headers.values());
        reads_files || texts.any(|text| !device_macros_in(text).is_empty() || reads_cuda_arch(text))
    }

    /// A program on disk, whose includes are read from there too. `FILE:LINE` chooses one program of a host file.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let (path, line) = split_line(path.as_ref());
        let name = path.to_string_lossy().into_owned();
        Ok(Source { name, text: read_source(std::fs::File::open(path)?)?, line, read_disk: true, ..Source::default() })
    }
}

/// Takes `FILE:LINE` apart, unless a file has that very name.
pub fn split_line(path: &Path) -> (&Path, Option<u32>) {
    if let Some((file, line)) = path.to_str().and_then(|path| path.rsplit_once(':'))
        && let Ok(line) = line.parse()
        && !path.exists()
    {
        return (Path::new(file), Some(line));
    }
    (path, None)
}
