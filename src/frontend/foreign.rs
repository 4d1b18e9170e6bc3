//! Names the files that are handed over as a source by mistake: compiled kernels, and archives.

use std::io::{self, Read};

use file_format::{FileFormat, Kind};

use crate::system::files::read_text;

/// A tar archive has its mark at byte 257.
const HEAD_BYTES: u64 = 512;
const COMPILED_ADVICE: &str = "give the OpenCL C that it was compiled from";
const PACKED_ADVICE: &str = "unpack it, and give the source inside";

/// The formats of compiled kernels that `file_format` does not know.
const KERNEL_MAGICS: [(&[u8], &str); 7] = [
    (b"\x03\x02\x23\x07", "SPIR-V"),
    (b"\x07\x23\x02\x03", "SPIR-V"),
    (b"\xde\xc0\x17\x0b", "LLVM bitcode"),
    (b"\x50\xed\x55\xba", "a CUDA fat binary"),
    (b"__CLANG_OFFLOAD_BUNDLE__", "a bundle of device binaries"),
    (b"poclbin\0", "a device binary of PoCL"),
    (b"CTNI", "a device binary of Intel's driver"),
];

/// How the first line of each kind of assembly starts, after any `//` comments.
const ASSEMBLY_STARTS: [(&str, &str); 9] = [
    (".version ", "PTX assembly"),
    ("; ModuleID", "LLVM IR"),
    ("source_filename =", "LLVM IR"),
    ("target datalayout =", "LLVM IR"),
    ("target triple =", "LLVM IR"),
    ("; SPIR-V", "SPIR-V assembly"),
    ("OpCapability ", "SPIR-V assembly"),
    (".amdgcn_target", "AMD GPU assembly"),
    (".text", "assembly"),
];

/// Reads the text of a source. A file of another known format is an error of the kind `InvalidData`.
pub fn read_source(mut reader: impl Read) -> io::Result<String> {
    let mut head = Vec::new();
    reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    match binary_problem(&head) {
        Some(problem) => Err(io::Error::new(io::ErrorKind::InvalidData, problem)),
        None => read_text(head.as_slice().chain(reader)),
    }
}

/// Why a text that is a compiler's output cannot be read.
pub fn assembly_problem(text: &str) -> Option<String> {
    let first_line = text.lines().map(str::trim_start).find(|line| !line.is_empty() && !line.starts_with("//"))?;
    let (_, name) = ASSEMBLY_STARTS.iter().find(|(start, _)| first_line.starts_with(start))?;
    Some(problem(name, COMPILED_ADVICE))
}

fn binary_problem(head: &[u8]) -> Option<String> {
    // Some magic numbers are letters that a source could start with too. An `ar` archive of text has only text.
    let is_text = !head.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    if is_text && !head.starts_with(b"!<arch>") {
        return None;
    }
    if let Some((_, name)) = KERNEL_MAGICS.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Some(problem(name, COMPILED_ADVICE));
    }
    let format = FileFormat::from_bytes(head);
    let name = match format {
        FileFormat::LlvmBitcode => return Some(problem("LLVM bitcode", COMPILED_ADVICE)),
        FileFormat::ExecutableAndLinkableFormat => "ELF".into(),
        FileFormat::Zstandard => "zstd".into(),
        FileFormat::TapeArchive | FileFormat::UnixArchiver | FileFormat::Zip | FileFormat::Xz => {
            format.short_name().unwrap_or(format.name()).to_lowercase()
        }
        _ => format.name().to_owned(),
    };
    match format.kind() {
        Kind::Executable => Some(problem(&format!("a compiled binary ({name})"), COMPILED_ADVICE)),
        Kind::Archive | Kind::Package => Some(problem(&format!("an archive ({name})"), PACKED_ADVICE)),
        Kind::Compressed => Some(problem(&format!("a compressed archive ({name})"), PACKED_ADVICE)),
        _ => None,
    }
}

fn problem(name: &str, advice: &str) -> String {
    format!("this is {name}, not OpenCL C source; {advice}")
}
