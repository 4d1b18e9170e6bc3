//! Gathers the notices of all the code that the binary bundles, from the files that come with that code.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::crates::{Crate, linked_crates};
use crate::variable;

const INTRODUCTION: &str = "kerncast bundles the code below. Each part has its own licence.\n";

/// Debian's files refer to the texts in `common-licenses`.
const LLVM_FILES: [&str; 3] =
    ["/usr/share/doc/llvm-19-dev/copyright", "/usr/share/common-licenses/Apache-2.0", "/usr/share/common-licenses/BSD"];

/// These parts of LLVM have other owners, whose notices are only in the comments that open their headers.
const LLVM_HEADERS: [&str; 2] = ["llvm/Support/ConvertUTF.h", "llvm/Support/xxhash.h"];

const HTML_ENTITIES: [(&str, &str); 5] =
    [("&#34;", "\""), ("&#39;", "'"), ("&#60;", "<"), ("&#62;", ">"), ("&#38;", "&")];

#[derive(Default)]
struct Notices {
    text: String,
    /// For the words of each notice so far, the part and the file that it was given under.
    given: HashMap<String, String>,
    /// The title of the part that is being written.
    part: String,
    /// What could not be gathered.
    gaps: Vec<String>,
}

/// A gap is only a warning, since a build for one's own use needs no notices.
pub fn write_notices(llvm_includes: &Path, static_libraries: &[&str]) {
    println!("cargo::rerun-if-changed=Cargo.lock");
    let mut notices = Notices { text: INTRODUCTION.into(), ..Notices::default() };
    notices.add_llvm(llvm_includes);
    for library in static_libraries {
        notices.start_part(&format!("lib{library}"));
        notices.add_file(Path::new(&format!("/usr/share/doc/lib{library}-dev/copyright")));
    }
    notices.start_part("The page");
    notices.add_file(Path::new("web/page/licences.txt"));
    let rust_documents = rust_sysroot().join("share/doc/rust");
    notices.add_crates(&rust_documents);
    notices.add_standard_library(&rust_documents);

    let gaps = notices.gaps.join("; ").replace('\n', " ");
    if !gaps.is_empty() {
        println!("cargo::warning=the notices of bundled code are not complete: {gaps}");
    }
    let file = Path::new(&variable("OUT_DIR")).join("licences.txt");
    fs::write(&file, notices.text).expect("a build script may write to its folder");
    println!("cargo::rustc-env=NOTICES_FILE={}", file.display());
    println!("cargo::rustc-env=NOTICES_GAPS={gaps}");
}

impl Notices {
    fn add_llvm(&mut self, includes: &Path) {
        self.start_part("LLVM and clang 19");
        for file in LLVM_FILES {
            self.add_file(Path::new(file));
        }
        for header in LLVM_HEADERS {
            let Some(code) = self.read(&includes.join(header)) else { continue };
            let comments = code.split("\n#ifndef").next().unwrap_or_default();
            self.add_text(header, comments);
        }
    }

    fn add_crates(&mut self, rust_documents: &Path) {
        // A program that uses the library has a lock file of its own, which we cannot see.
        if option_env!("CARGO_PRIMARY_PACKAGE").is_none() {
            return self.gaps.push("kerncast was built as a dependency, so its crates are not known".into());
        }
        match linked_crates() {
            Ok(crates) => crates.iter().for_each(|linked| self.add_crate(linked, rust_documents)),
            Err(problem) => self.gaps.push(problem),
        }
    }

    fn add_crate(&mut self, linked: &Crate, rust_documents: &Path) {
        self.start_part(&linked.title);
        self.text += &format!("Licence: {}\nSource: {}\n", linked.licence, linked.source);
        for author in &linked.authors {
            self.text += &format!("Author: {author}\n");
        }
        let files = linked.notice_files();
        for file in &files {
            let Some(text) = self.read(&linked.folder.join(file)) else { continue };
            self.add_text(&file.to_string_lossy(), &text);
        }
        if files.is_empty() {
            self.add_standard_texts(&linked.licence, rust_documents);
        }
    }

    /// Some crates only name their licences. Rust comes with the texts of the usual ones.
    fn add_standard_texts(&mut self, expression: &str, rust_documents: &Path) {
        let words = expression.split([' ', '/', '(', ')']);
        for licence in words.filter(|word| !["", "OR", "AND", "WITH"].contains(word)) {
            let Some(text) = self.read(&rust_documents.join(format!("licenses/{licence}.txt"))) else { continue };
            self.add_text(&format!("the standard text of {licence}"), &text);
        }
    }

    fn add_standard_library(&mut self, rust_documents: &Path) {
        self.start_part("The Rust standard library");
        if let Some(html) = self.read(&rust_documents.join("COPYRIGHT-library.html")) {
            self.add_text("COPYRIGHT-library", &plain_text(&html));
        }
        self.add_standard_texts("Apache-2.0 MIT Unicode-3.0 BSD-2-Clause", rust_documents);
    }

    fn start_part(&mut self, title: &str) {
        self.text += &format!("\n======== {title} ========\n\n");
        self.part = title.to_owned();
    }

    fn add_file(&mut self, path: &Path) {
        if let Some(text) = self.read(path) {
            self.add_text(&path.to_string_lossy(), &text);
        }
    }

    /// Most crates have the same few texts, so each is given once.
    fn add_text(&mut self, name: &str, text: &str) {
        let words: String = text.split_whitespace().collect();
        if let Some(first) = self.given.get(&words) {
            self.text += &format!("\n-------- {name}: the same as {first}\n");
            return;
        }
        self.text += &format!("\n-------- {name}\n\n{}\n", text.trim_end());
        self.given.insert(words, format!("{name} of {}", self.part));
    }

    fn read(&mut self, path: &Path) -> Option<String> {
        match fs::read(path) {
            Ok(bytes) => Some(String::from_utf8_lossy(&bytes).into()),
            Err(error) => {
                self.gaps.push(format!("{} needs {}: {error}", self.part, path.display()));
                None
            }
        }
    }
}

fn rust_sysroot() -> PathBuf {
    let output = Command::new(variable("RUSTC")).arg("--print=sysroot").output().expect("cargo has just run rustc");
    String::from_utf8_lossy(&output.stdout).trim().into()
}

/// Drops the tags, and the runs of blank lines that they leave.
fn plain_text(html: &str) -> String {
    let mut text: String = html.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
    for (entity, character) in HTML_ENTITIES {
        text = text.replace(entity, character);
    }
    let mut lines: Vec<&str> = text.lines().map(str::trim).collect();
    lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    lines.join("\n")
}
