//! Turns offsets in a text into lines and back.

/// Lines count from 1, and each `\n` starts another.
pub struct LineStarts(Vec<usize>);

impl LineStarts {
    pub fn new(text: &str) -> LineStarts {
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|line_break| line_break + 1));
        LineStarts(starts)
    }

    pub fn count(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.0.partition_point(|&start| start <= offset) as u32
    }

    pub fn start_of(&self, line: u32) -> Option<usize> {
        self.0.get((line as usize).checked_sub(1)?).copied()
    }
}
