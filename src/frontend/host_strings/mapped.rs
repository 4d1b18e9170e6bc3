//! Text that remembers where in the host file each of its bytes came from.

use std::ops::Range;

#[derive(Clone, Default)]
pub struct MappedText {
    text: String,
    /// Each runs to the start of the next.
    spans: Vec<Span>,
}

#[derive(Clone, Copy)]
struct Span {
    start: usize,
    host_start: usize,
    /// The host has the same bytes. Otherwise all of the span stands for one place, such as that of an escape.
    is_copy: bool,
}

impl MappedText {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn copy(&mut self, host: &str, range: Range<usize>) {
        self.push(&host[range.clone()], range.start, true);
    }

    /// Adds text that the host does not spell out.
    pub fn write(&mut self, text: &str, host_offset: usize) {
        self.push(text, host_offset, false);
    }

    pub fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.write("\n", self.host_offset(self.text.len()));
        }
    }

    pub fn append(&mut self, other: &MappedText) {
        self.append_part(other, 0..other.text.len());
    }

    pub fn append_part(&mut self, other: &MappedText, part: Range<usize>) {
        let mut start = part.start;
        while start < part.end {
            let index = other.span_index(start);
            let end = other.spans.get(index + 1).map_or(part.end, |next| next.start.min(part.end));
            self.push(&other.text[start..end], other.host_offset(start), other.spans[index].is_copy);
            start = end;
        }
    }

    pub fn host_offset(&self, offset: usize) -> usize {
        match self.spans.get(self.span_index(offset)) {
            Some(span) if span.is_copy => span.host_start + offset.min(self.text.len()) - span.start,
            Some(span) => span.host_start,
            None => 0,
        }
    }

    fn span_index(&self, offset: usize) -> usize {
        self.spans.partition_point(|span| span.start <= offset).saturating_sub(1)
    }

    fn push(&mut self, text: &str, host_start: usize, is_copy: bool) {
        if !text.is_empty() {
            self.spans.push(Span { start: self.text.len(), host_start, is_copy });
            self.text.push_str(text);
        }
    }
}
