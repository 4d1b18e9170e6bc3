//! A quick look at the words of a text in C's family, before any compiler sees it.

/// The names and numbers in a text, outside its comments and strings.
pub fn code_words(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < bytes.len() {
            let start = at;
            at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
            if at > start {
                return Some(&text[start..at]);
            }
            at += skipped_length(&bytes[at..]);
        }
        None
    })
}

/// A directive from its start to its end, on one line and without comments.
pub fn directive_line(text: &str) -> String {
    let mut line = String::new();
    let mut rest = text;
    while !rest.is_empty() && !rest.starts_with('\n') {
        if let Some(next_line) = rest.strip_prefix("\\\n") {
            rest = next_line;
            continue;
        }
        let length = rest.ceil_char_boundary(skipped_length(rest.as_bytes()));
        let is_comment = rest.starts_with("//") || rest.starts_with("/*");
        line += if is_comment { " " } else { &rest[..length] };
        rest = &rest[length..];
    }
    line
}

/// The length of the comment, the string or the single byte that `code` starts with.
fn skipped_length(code: &[u8]) -> usize {
    let end_of_line = || memchr::memchr(b'\n', code).unwrap_or(code.len());
    match code {
        [b'/', b'/', ..] => end_of_line(),
        [b'/', b'*', comment @ ..] => memchr::memmem::find(comment, b"*/").map_or(code.len(), |end| end + 4),
        [quote @ (b'"' | b'\''), ..] => {
            let mut length = 1;
            while code.get(length).is_some_and(|byte| byte != quote && *byte != b'\n') {
                length += if code[length] == b'\\' { 2 } else { 1 };
            }
            length + 1
        }
        _ => 1,
    }
}
