//! The OpenCL C that a host file holds, as one text for the compiler, and the way back to the host's lines.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::lexer::{Lexeme, code_lexemes};
use super::mapped::MappedText;
use super::pieces::HostFile;
use super::programs::Problem;
use super::strings::HostString;
use crate::frontend::LineStarts;
use crate::frontend::comments::{self, Comment};

pub struct Unwrapped {
    code: MappedText,
    code_lines: LineStarts,
    host: String,
    host_lines: LineStarts,
    /// They have the host's lines, and no file name yet.
    comments: Vec<Comment>,
    /// After a `#line` without a name, the compiler's lines are no longer those of the code.
    numbers_own_lines: bool,
    /// The code starts with the whole host text, in a branch for the case that a macro is no stringifying one after all.
    pub(in crate::frontend) starts_with_host: bool,
}

/// Writes the text for the compiler, one string after another.
pub struct Assembler<'a> {
    file: &'a HostFile<'a>,
    host_lines: &'a LineStarts,
    code: MappedText,
    comments: Vec<Comment>,
}

impl Unwrapped {
    pub fn code(&self) -> &str {
        self.code.as_str()
    }

    pub fn host_text(&self) -> &str {
        &self.host
    }

    /// The host's line and column for those of the code. Columns count bytes from 1, and 0 is unknown.
    pub fn locate(&self, line: u32, column: u32) -> (u32, u32) {
        let Some(start) = self.code_lines.start_of(line).filter(|_| !self.numbers_own_lines) else {
            return (line, column);
        };
        let offset = self.code.host_offset(start + column.saturating_sub(1) as usize);
        let host_line = self.host_lines.line_at(offset);
        let host_column = offset - self.host_lines.start_of(host_line).unwrap_or(0) + 1;
        (host_line, if column == 0 { 0 } else { host_column as u32 })
    }

    pub(in crate::frontend) fn comments(&self, file: &str) -> Vec<Comment> {
        self.comments.iter().map(|comment| Comment { file: file.into(), ..comment.clone() }).collect()
    }
}

impl<'a> Assembler<'a> {
    pub fn new(file: &'a HostFile, host_lines: &'a LineStarts) -> Self {
        Assembler { file, host_lines, code: MappedText::default(), comments: Vec::new() }
    }

    /// `previous_end` is where the file's last string of OpenCL C before this one ends. The macros in `own_macros`
    /// are after the string what they were before it.
    pub fn add(&mut self, string: &HostString, previous_end: usize, own_macros: &BTreeSet<String>) {
        for name in own_macros {
            self.code.write(&format!("#pragma push_macro(\"{name}\")\n"), string.start());
        }
        if numbers_own_lines(string.text.as_str()) {
            let line = self.host_lines.line_at(string.text.host_offset(0));
            self.code.write(&format!("#line {line}\n"), string.start());
        }
        self.code.append(&string.text);
        self.code.end_line();
        for name in own_macros {
            self.code.write(&format!("#pragma pop_macro(\"{name}\")\n"), string.end());
        }
        self.add_inner_comments(string);
        if !string.is_host_macro {
            self.add_host_comments(string, previous_end);
        }
    }

    /// The compiler reports a problem, so that it reaches every interface as any other diagnostic does.
    pub fn report(&mut self, directive: &str, problem: &Problem) {
        self.code.write(&format!("#{directive} {}\n", problem.message), problem.host_offset);
    }

    /// If the options or an earlier file define `guessed_macro`, the compiler reads the file as it stands.
    pub fn finish(self, guessed_macro: Option<&str>) -> Unwrapped {
        let host = self.file.text;
        let mut code = self.code;
        if let Some(name) = guessed_macro {
            let mut guarded = MappedText::default();
            guarded.write(&format!("#ifdef {name}\n"), 0);
            guarded.copy(host, 0..host.len());
            guarded.write("\n#else\n", host.len());
            guarded.append(&code);
            guarded.write("#endif\n", host.len());
            code = guarded;
        }
        Unwrapped {
            code_lines: LineStarts::new(code.as_str()),
            numbers_own_lines: numbers_own_lines(code.as_str()),
            code,
            host: host.into(),
            host_lines: LineStarts::new(host),
            comments: self.comments,
            starts_with_host: guessed_macro.is_some(),
        }
    }

    fn add_inner_comments(&mut self, string: &HostString) {
        let text = string.text.as_str();
        let lines = LineStarts::new(text);
        let host_line = |line: u32| {
            let Some(start) = lines.start_of(line) else { return 0 };
            let first_word = text.len() - text[start..].trim_start().len();
            self.host_lines.line_at(string.text.host_offset(first_word))
        };
        for comment in comments::find("", text) {
            self.comments.push(Comment {
                line: host_line(comment.line),
                code_line: host_line(comment.code_line),
                ..comment
            });
        }
    }

    /// A comment of the host's is about the code that follows it, and above a string about its first kernel.
    fn add_host_comments(&mut self, string: &HostString, previous_end: usize) {
        let all = &self.file.comments;
        let first = all.partition_point(|comment| comment.start < previous_end);
        let mut code_offsets = None;
        for host_comment in all[first..].iter().take_while(|comment| comment.start < string.end()) {
            let found = launch_comments_in(host_comment);
            let piece = string.stored.partition_point(|stored| stored.bytes.end <= host_comment.start);
            // The argument of a stringifying macro has kept its comments.
            if found.is_empty() || string.stored[piece].bytes.contains(&host_comment.start) {
                continue;
            }
            let offsets: &Vec<usize> = code_offsets.get_or_insert_with(|| {
                let code = code_lexemes(string.text.as_str()).filter(|lexeme| !lexeme.is_in_directive);
                code.map(|lexeme| string.text.host_offset(lexeme.start)).collect_vec()
            });
            let next_code = offsets.get(offsets.partition_point(|&offset| offset < host_comment.start)).copied();
            let kernel = string.names.first_kernel.filter(|_| piece == 0).map(|start| string.text.host_offset(start));
            let code_line = kernel.or(next_code).map_or(0, |offset| self.host_lines.line_at(offset));
            let first_line = self.host_lines.line_at(host_comment.start);
            for comment in found {
                self.comments.push(Comment { line: first_line + comment.line - 1, code_line, ..comment });
            }
        }
    }
}

fn launch_comments_in(host_comment: &Lexeme) -> Vec<Comment> {
    match host_comment.text.strip_prefix('#') {
        Some(python_comment) => comments::find("", &format!("//{python_comment}")),
        None => comments::find("", host_comment.text),
    }
}

fn numbers_own_lines(code: &str) -> bool {
    let is_nameless = |line: &str| line.trim_start().starts_with("#line") && !line.contains('"');
    code.contains("#line") && code.lines().any(is_nameless)
}
