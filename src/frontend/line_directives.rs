//! `#line` directives, which give the lines after them other numbers and perhaps another file.

use std::ops::Range;

use super::LineStarts;
use super::comments::{Comment, directive_lines};

/// `#line 40 "other.cl"`, or `# 40 "other.cl"` as a preprocessor writes it.
struct LineDirective<'a> {
    /// The place of its `#` in the text.
    offset: usize,
    /// The number of the next line.
    number: u32,
    file: Option<&'a str>,
}

/// The same text with each directive made a comment, so that every place keeps its own line, column and offset.
pub fn without_line_directives(text: &str) -> String {
    let mut changed = text.to_owned();
    for LineDirective { offset, .. } in find(text) {
        changed.replace_range(offset..offset + 2, "//");
    }
    changed
}

/// Gives the comments of a text the file and the lines that the compiler gives the code around them.
/// `is_skipped` tells whether the preprocessor passed over a byte.
pub(super) fn renumber(comments: &mut [Comment], text: &str, is_skipped: impl Fn(usize) -> bool) {
    let Some(first) = comments.first() else { return };
    let stretches = stretches(&first.file, text, is_skipped);
    let around = |line: u32| &stretches[stretches.partition_point(|stretch| stretch.lines.start <= line).max(1) - 1];
    for comment in comments {
        let own = around(comment.code_line);
        let code_line = own.number_of(comment.code_line);
        // A template that is expanded twice has two kernels at the same lines, and a comment could then be either's.
        let namesakes = stretches.iter().filter(|stretch| stretch.file == own.file && stretch.has_number(code_line));
        comment.code_line = if comment.code_line == 0 || namesakes.count() > 1 { 0 } else { code_line };
        comment.line = around(comment.line).number_of(comment.line);
        comment.file.clone_from(&own.file);
    }
}

/// The lines from one directive to the next.
struct Stretch {
    /// As they stand in the text.
    lines: Range<u32>,
    /// What the compiler calls them.
    file: String,
    first_number: u32,
}

impl Stretch {
    fn number_of(&self, line: u32) -> u32 {
        self.first_number.saturating_add(line.saturating_sub(self.lines.start))
    }

    fn has_number(&self, number: u32) -> bool {
        (self.first_number..self.number_of(self.lines.end)).contains(&number)
    }
}

fn stretches(file: &str, text: &str, is_skipped: impl Fn(usize) -> bool) -> Vec<Stretch> {
    let starts = LineStarts::new(text);
    let directive_lines = directive_lines(text);
    let end = starts.line_at(text.len()) + 1;
    let mut stretches = Vec::new();
    let mut open = Stretch { lines: 1..end, file: file.into(), first_number: 1 };
    for directive in find(text).filter(|directive| !is_skipped(directive.offset) && starts_line(text, directive.offset))
    {
        let line = starts.line_at(directive.offset);
        if directive_lines.binary_search(&line).is_err() {
            continue;
        }
        let named = directive.file.map(|name| name.trim_start_matches("./").replace("\\\\", "\\"));
        let file = named.unwrap_or_else(|| open.file.clone());
        open.lines.end = line;
        stretches.push(open);
        open = Stretch { lines: line + 1..end, file, first_number: directive.number };
    }
    stretches.push(open);
    stretches
}

/// Those within a host's strings are found too.
fn find(text: &str) -> impl Iterator<Item = LineDirective<'_>> {
    text.match_indices('#').filter_map(|(offset, _)| LineDirective::at(text, offset))
}

fn starts_line(text: &str, offset: usize) -> bool {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

impl LineDirective<'_> {
    fn at(text: &str, offset: usize) -> Option<LineDirective<'_>> {
        const BLANKS: [char; 2] = [' ', '\t'];
        let after_hash = &text[offset + 1..];
        let after_keyword = after_hash.trim_start_matches(BLANKS).strip_prefix("line");
        let from_number = after_keyword.unwrap_or(after_hash).strip_prefix(BLANKS)?.trim_start_matches(BLANKS);
        let digits = from_number.bytes().take_while(u8::is_ascii_digit).count();
        let number = from_number[..digits].parse().ok()?;
        let rest = from_number[digits..].trim_start_matches(BLANKS);
        let file = rest.strip_prefix('"').and_then(|name| name.split(['"', '\n']).next());
        // A comment in Python may start in the same way, and goes on with words.
        let is_whole = after_keyword.is_some() && !rest.starts_with(char::is_alphabetic);
        (is_whole || file.is_some()).then_some(LineDirective { offset, number, file })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_becomes_a_comment_of_the_same_length() {
        let text = "#line 5\n  # line 6 \"a.cl\"\n# 7 \"b.cl\" 1\ns = \"#line 8\\n\";";
        let expected = "//ine 5\n  //line 6 \"a.cl\"\n//7 \"b.cl\" 1\ns = \"//ine 8\\n\";";
        assert_eq!(without_line_directives(text), expected);
    }

    fn places(text: &str) -> Vec<(String, u32)> {
        let mut comments = super::super::comments::find("own.cl", text);
        renumber(&mut comments, text, |_| false);
        comments.into_iter().map(|comment| (comment.file, comment.code_line)).collect()
    }

    #[test]
    fn a_comment_follows_only_live_directives_and_never_fits_two_kernels() {
        let kernel = "// kerncast: n=1\nkernel\n";
        assert_eq!(places(&format!("/*\n#line 40\n*/\n{kernel}")), [("own.cl".into(), 5)]);
        assert_eq!(places(&format!("#line 40 \"C:\\\\a.cl\"\n{kernel}")), [("C:\\a.cl".into(), 41)]);
        assert_eq!(places(&format!("#line 40\n{kernel}").repeat(2)), [("own.cl".into(), 0), ("own.cl".into(), 0)]);
    }

    #[test]
    fn other_uses_of_the_sign_stay() {
        let text = "#define TEXT(line) #line\n# 12 things\n# line 5 is wrong\n#é\n#";
        assert_eq!(without_line_directives(text), text);
    }
}
