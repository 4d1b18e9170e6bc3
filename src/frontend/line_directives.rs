//! `#line` directives, which give the lines after them other numbers and perhaps another file.

use super::LineStarts;
use super::comments::Comment;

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
    if comments.is_empty() {
        return;
    }
    let lines = LineStarts::new(text);
    let live = find(text).filter(|directive| !is_skipped(directive.offset) && starts_line(text, directive.offset));
    let directives: Vec<_> = live.map(|directive| (lines.line_at(directive.offset), directive)).collect();
    let before = |line: u32| &directives[..directives.partition_point(|&(own_line, _)| own_line < line)];
    let renumbered = |line: u32| match before(line).last() {
        Some((own_line, directive)) => directive.number.saturating_add(line - own_line - 1),
        None => line,
    };
    for comment in comments {
        if let Some(file) = before(comment.code_line).iter().rev().find_map(|(_, directive)| directive.file) {
            comment.file = file.trim_start_matches("./").into();
        }
        comment.line = renumbered(comment.line);
        comment.code_line = renumbered(comment.code_line);
    }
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

    #[test]
    fn other_uses_of_the_sign_stay() {
        let text = "#define TEXT(line) #line\n# 12 things\n# line 5 is wrong\n#é\n#";
        assert_eq!(without_line_directives(text), text);
    }
}
