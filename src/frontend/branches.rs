//! The lines of a file that the preprocessor passed over.

use std::ops::Range;

use super::LineStarts;
use super::comments::Comment;

#[derive(Default)]
pub struct SkippedBranches {
    /// A header may be read several times, each time with other branches.
    pub readings: usize,
    /// In the file's own text, the bytes from each directive that starts such a branch to the one that ends it.
    pub bytes: Vec<Range<usize>>,
}

impl SkippedBranches {
    /// Drops the comments that no reading reached. `locate` gives a comment's line for a line of `text`.
    pub fn keep_live(&self, mut comments: Vec<Comment>, text: &str, locate: impl Fn(u32) -> u32) -> Vec<Comment> {
        if comments.is_empty() || self.bytes.is_empty() {
            return comments;
        }
        let lines = LineStarts::new(text);
        let line_at = |byte: usize| locate(lines.line_at(byte));
        let mut starts: Vec<u32> = self.bytes.iter().map(|bytes| line_at(bytes.start)).collect();
        let mut ends: Vec<u32> = self.bytes.iter().map(|bytes| line_at(bytes.end)).collect();
        starts.sort_unstable();
        ends.sort_unstable();
        comments.retain(|comment| {
            let started = starts.partition_point(|&line| line <= comment.line);
            let ended = ends.partition_point(|&line| line <= comment.line);
            started < ended + self.readings
        });
        comments
    }
}
