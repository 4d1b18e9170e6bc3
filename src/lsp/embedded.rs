//! The programs of a document, which in another language stand in its strings.

use std::ops::Range;

use crate::frontend::host_strings::{HostLanguage, MAX_PROGRAMS, Quoting, StoredText, stored_programs};

/// One program of a document.
pub struct Program {
    /// The line that chooses it among those of a host file. A document that is a kernel file itself has none.
    pub line: Option<u32>,
    /// The stretches of the document that hold its kernels. There is at least one.
    pieces: Vec<StoredText>,
}

/// Editors take `.cl` for Lisp or for C, so the extension comes first.
pub fn language_of(extension: &str, language_id: &str) -> Option<HostLanguage> {
    let named = HostLanguage::of_extension(extension);
    let is_header = ["h", "clh"].iter().any(|header| extension.eq_ignore_ascii_case(header));
    match language_id {
        "opencl" if !is_header => Some(HostLanguage::OpenCl),
        "c" | "cpp" => named.or(Some(HostLanguage::Cpp)),
        "rust" => named.or(Some(HostLanguage::Rust)),
        "python" => named.or(Some(HostLanguage::Python)),
        _ => named,
    }
}

/// The whole text as one program.
pub fn whole_program(text: &str) -> Program {
    Program { line: None, pieces: vec![StoredText { bytes: 0..text.len(), quoting: Quoting::Plain }] }
}

pub fn programs(text: &str, language: HostLanguage) -> Vec<Program> {
    let stored = stored_programs(text, language);
    if stored.is_empty() && language == HostLanguage::OpenCl {
        return vec![whole_program(text)];
    }
    stored
        .into_iter()
        .take(MAX_PROGRAMS)
        .map(|stored| Program { line: Some(stored.line), pieces: stored.pieces })
        .collect()
}

impl Program {
    pub fn bytes(&self) -> Range<usize> {
        self.pieces[0].bytes.start..self.pieces[self.pieces.len() - 1].bytes.end
    }

    /// The first piece that does not end before `offset`, or else the last.
    pub fn piece_from(&self, offset: usize) -> &StoredText {
        let index = self.pieces.partition_point(|piece| piece.bytes.end < offset);
        &self.pieces[index.min(self.pieces.len() - 1)]
    }
}
