//! Fills in the fixed text of the schedules, which is in `schedules.cl`.

use super::row::{Reduced, Row};
use super::{INTERPOLATIONS, Request, Schedule};
use crate::rewrite::print::Writer;

const PIECES: &str = include_str!("schedules.cl");

pub struct Template<'a> {
    pub row: Row<'a>,
    pub request: Request,
    /// The original kernel's parameters, as it declares them.
    pub parameters: Vec<String>,
    /// The names of those parameters.
    pub arguments: Vec<String>,
    /// The original kernel's attributes that hold for the new ones.
    pub attributes: Vec<String>,
}

impl Template<'_> {
    /// `kernel` is the name of the piece's kernel, if it has one.
    pub fn write(&self, writer: &mut Writer, piece: &str, kernel: &str) {
        let text = PIECES.split("//# ").find_map(|text| text.strip_prefix(piece)?.strip_prefix('\n'));
        let reduced = self.row.reduced();
        let is_staged = self.request.schedule != Schedule::WarpPerRow;
        let reduces = !reduced.is_empty();
        for line in text.expect("the piece is in the file").lines() {
            let (line, condition) = line.split_once(" //+ ").unwrap_or((line, ""));
            let holds = match condition {
                "interpolates" => self.request.schedule == Schedule::TwoStageInterpolation,
                "staged" => is_staged,
                "reduces" => reduces,
                "carries" => is_staged && reduces,
                _ => true,
            };
            match line.trim() {
                _ if !holds => {}
                "$JOIN" if reduces => self.write(writer, "join", kernel),
                "$JOIN" => {}
                line if line.contains("$NAME") => {
                    for value in &reduced {
                        writer.line(&self.fill(line, kernel, Some(value)));
                    }
                }
                line => writer.line(&self.fill(line, kernel, None)),
            }
        }
    }

    /// The user's own text goes in last, so that nothing in it is taken for a placeholder.
    fn fill(&self, line: &str, kernel: &str, reduced: Option<&Reduced>) -> String {
        let line = line.replace('@', self.row.prefix);
        let mut pieces = line.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (word, rest) =
                piece.split_at(piece.find(|letter: char| !letter.is_ascii_uppercase()).unwrap_or(piece.len()));
            filled += &self.value(word, kernel, reduced);
            filled += rest;
        }
        filled
    }

    fn value(&self, word: &str, kernel: &str, reduced: Option<&Reduced>) -> String {
        let prefix = self.row.prefix;
        let Request { warp, group_size, groups, schedule } = self.request;
        let each = |items: &[String]| items.iter().map(|item| format!("{item}, ")).collect::<String>();
        match (word, reduced) {
            ("SIZED", _) => {
                format!("__attribute__(({}reqd_work_group_size({group_size}, 1, 1)))", each(&self.attributes))
            }
            ("GROUPS", _) => groups.to_string(),
            ("GROUP", _) => group_size.to_string(),
            ("WARP", _) => warp.to_string(),
            ("REACH", _) => if schedule == Schedule::WarpPerRow { warp } else { group_size }.to_string(),
            ("INTERPOLATIONS", _) => INTERPOLATIONS.to_string(),
            ("KERNEL", _) => kernel.into(),
            ("ARGUMENTS", _) => format!("{}{prefix}row, {prefix}rows", each(&self.arguments)),
            ("PARAMETERS", _) => {
                let added =
                    format!("__global {prefix}state *{prefix}saved, __global uint *{prefix}offsets, uint {prefix}rows");
                each(&self.parameters) + &added
            }
            ("POINTERS", _) => {
                self.row.reduced().iter().map(|value| format!(", &{}", self.row.part(value.member))).collect()
            }
            ("TYPE", Some(value)) => value.number.name(),
            ("NAME", Some(value)) => value.member.name.clone(),
            ("START", Some(value)) if value.is_idempotent() => {
                format!("{prefix}saved[{prefix}row].{}", value.member.name)
            }
            ("START", Some(value)) => value.neutral(),
            _ => unreachable!("`schedules.cl` has no other words"),
        }
    }
}
