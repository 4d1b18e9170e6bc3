//! The options of a CUDA or HIP file: those in a build's `compile_commands.json` that change a kernel, and the project's.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::frontend::{Language, Source, quote_option};
use crate::system::compile_commands::{CompileCommand, command_for};
use crate::system::files::{FileError, has_extension};

const FILE_NAME: &str = "compile_commands.json";
/// A build may compile a file with one of these endings as CUDA or HIP.
const CPP_EXTENSIONS: [&str; 3] = ["cpp", "cc", "cxx"];

/// Each spelling of an option that takes a value, and what it means. nvcc has a long name for each.
const VALUED_OPTIONS: [(&str, Meaning); 21] = [
    ("-D", Meaning::Text("-D")),
    ("--define-macro", Meaning::Text("-D")),
    ("-U", Meaning::Text("-U")),
    ("--undefine-macro", Meaning::Text("-U")),
    ("-I", Meaning::Path("-I")),
    ("--include-path", Meaning::Path("-I")),
    ("-isystem", Meaning::Path("-isystem")),
    ("--system-include", Meaning::Path("-isystem")),
    ("-include", Meaning::Path("-include")),
    ("--pre-include", Meaning::Path("-include")),
    ("-std", Meaning::Text("-std=")),
    ("--std", Meaning::Text("-std=")),
    ("-arch", Meaning::Text("-arch=")),
    ("--gpu-architecture", Meaning::Text("-arch=")),
    ("--cuda-gpu-arch", Meaning::Text("-arch=")),
    ("-gencode", Meaning::Text("--generate-code=")),
    ("--generate-code", Meaning::Text("--generate-code=")),
    ("--offload-arch", Meaning::Text("--offload-arch=")),
    ("--amdgpu-target", Meaning::Text("--offload-arch=")),
    ("-x", Meaning::Language),
    ("--x", Meaning::Language),
];
/// A value may follow these with nothing between.
const JOINING_OPTIONS: [&str; 5] = ["-D", "-U", "-I", "-isystem", "-x"];
const FAST_MATH_OPTIONS: [&str; 3] = ["--use_fast_math", "-use_fast_math", "-ffast-math"];

#[derive(Clone, Copy)]
enum Meaning {
    /// The value is kept, directly after this text.
    Text(&'static str),
    /// The value is a path, and is kept as the word after this option.
    Path(&'static str),
    Language,
}

#[derive(Debug, PartialEq)]
pub struct BuildSettings {
    pub options: String,
    pub language: Option<Language>,
}

/// Where a database for this path may lie, the nearest first.
pub fn database_places(path: &Path) -> impl Iterator<Item = PathBuf> {
    path.ancestors().flat_map(|folder| [folder.join(FILE_NAME), folder.join("build").join(FILE_NAME)])
}

/// The settings from the nearest database that lists the source. `path` is the source's, with its links resolved.
pub fn find(source: &Source, path: &Path) -> Result<Option<BuildSettings>, FileError> {
    if !source.read_disk {
        return Ok(None);
    }
    if source.language().is_cpp() {
        return find_listed(path);
    }
    // Its kernels may all be in headers. It may as well be a host of OpenCL, for which a bad database is no obstacle.
    if source.language.is_none() && has_extension(path, &CPP_EXTENSIONS) && !source.text.contains("get_global_id") {
        return Ok(find_listed(path).ok().flatten().filter(|settings| settings.language.is_some()));
    }
    Ok(None)
}

/// A project's options as a CUDA or HIP file takes them: without OpenCL's, and with every path taken from `folder`.
/// Each word of `quoted` is in quotes.
pub fn project_options(quoted: &str, folder: &Path) -> String {
    let mut kept = Vec::new();
    let mut words = shlex::Shlex::new(quoted).filter(|word| !word.starts_with("-cl-"));
    while let Some(word) = words.next() {
        if let Some((Meaning::Path(option), value)) = valued_option(&word) {
            let path = value.map(String::from).or_else(|| words.next()).unwrap_or_default();
            kept.push(option.into());
            kept.push(folder.join(path).to_string_lossy().into_owned());
        } else {
            kept.push(word);
        }
    }
    kept.iter().map(|word| quote_option(word)).join(" ")
}

fn find_listed(path: &Path) -> Result<Option<BuildSettings>, FileError> {
    for database in database_places(path).filter(|place| place.is_file()) {
        if let Some(command) = command_for(path, &database)? {
            return Ok(Some(BuildSettings::of(command)));
        }
    }
    Ok(None)
}

impl BuildSettings {
    fn of(command: CompileCommand) -> BuildSettings {
        let mut kept = Vec::new();
        let mut language = None;
        let mut words = command.words.into_iter();
        while let Some(word) = words.next() {
            if FAST_MATH_OPTIONS.contains(&word.as_str()) {
                kept.push("--use_fast_math".to_owned());
            } else if takes_option_for_other_tool(&word) {
                words.next();
            } else if let Some((meaning, value)) = valued_option(&word) {
                let value = value.map(String::from).or_else(|| words.next()).unwrap_or_default();
                match meaning {
                    Meaning::Text(option) => kept.push(format!("{option}{value}")),
                    Meaning::Path(option) => {
                        kept.push(option.into());
                        kept.push(command.folder.join(value).to_string_lossy().into_owned());
                    }
                    Meaning::Language => language = language_named(&value),
                }
            }
        }
        BuildSettings { options: kept.iter().map(|word| quote_option(word)).join(" "), language }
    }
}

/// As in `-Xcompiler -ffast-math`, which is for the host's code alone.
fn takes_option_for_other_tool(word: &str) -> bool {
    let is_forwarding = word.starts_with("-X") && !word.contains('=') && word != "-Xarch_device";
    is_forwarding || matches!(word, "--compiler-options" | "--ptxas-options" | "--linker-options" | "-mllvm")
}

/// The option's meaning, and its value unless that is the next word.
fn valued_option(word: &str) -> Option<(Meaning, Option<&str>)> {
    VALUED_OPTIONS.into_iter().find_map(|(name, meaning)| match word.strip_prefix(name)? {
        "" => Some((meaning, None)),
        rest if rest.starts_with('=') => Some((meaning, Some(&rest[1..]))),
        rest if JOINING_OPTIONS.contains(&name) => Some((meaning, Some(rest))),
        _ => None,
    })
}

fn language_named(name: &str) -> Option<Language> {
    match name {
        "cu" | "cuda" => Some(Language::Cuda),
        "hip" => Some(Language::Hip),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(command: &str, expected: &str, language: Option<Language>) {
        let words = command.split(' ').map(String::from).collect();
        let settings = BuildSettings::of(CompileCommand { folder: "/b".into(), words });
        assert_eq!(settings.options.replace('"', ""), expected);
        assert_eq!(settings.language, language);
    }

    #[test]
    fn only_what_changes_a_kernel_is_kept() {
        check(
            "nvcc -forward-unknown-to-host-compiler -DN=4 -U M -Iinc -isystem=/s -O3 -std=c++17 -Xcompiler -ffast-math \
             -gencode arch=compute_80,code=sm_80 -MD -MF k.d -x cu -c k.cu -o k.o",
            "-DN=4 -UM -I /b/inc -isystem /s -std=c++17 --generate-code=arch=compute_80,code=sm_80",
            Some(Language::Cuda),
        );
        check(
            "clang++ --offload-arch=gfx90a -ffast-math -include-pch k.pch -include k.h -Xclang -DHOST -xhip k.cpp",
            "--offload-arch=gfx90a --use_fast_math -include /b/k.h",
            Some(Language::Hip),
        );
    }
}
