//! Whether a condition holds for any work-item of a work-group or a sub-group.
//!
//! A team is taken to be a block of ids, which a sub-group is unless its width and the group's rows do not fit together.

use std::ops::Range;

use super::affine::{Split, SplitKind};
use super::domain::Axis;
use super::evaluate::Evaluator;
use crate::workload::slice::NodeId;

/// Some values of each of the ids that a condition uses.
type Block = Vec<(Axis, Range<u64>)>;

enum Answer {
    Everywhere(bool),
    /// It changes within the block, perhaps along a straight line.
    Mixed {
        is_linear: bool,
    },
}

impl Evaluator<'_> {
    pub fn holds_in_team(&mut self, condition: NodeId, items: NodeId) -> Result<bool, Split> {
        let mut items = self.number(items)?.integer().max(1) as u64;
        let ids = self.summary.slice.inputs(condition).ids;
        // The block takes in all the teams that have a work-item in the box.
        let mut block = Block::new();
        let mut across_teams = None;
        for dimension in 0..3 {
            let side = items.min(self.launch.local[dimension]);
            items /= side;
            if side == 1 || ids & 1 << dimension == 0 {
                continue;
            }
            let variables = &self.domain.variables;
            let (team, _) = variables.divide(self.domain.form(Axis::id(dimension)), side.into())?;
            let (first, last) = team.range(&variables.extents);
            let start = first as u64 * side;
            let end = ((last as u64 + 1) * side).min(self.launch.global[dimension]).max(start + 1);
            block.push((Axis::id(dimension), start..end));
            across_teams = team.variables().max_by_key(|&variable| team.coefficient(variable)).or(across_teams);
        }
        let Some(variable) = across_teams else { return self.holds_anywhere(condition, block) };
        let half = self.domain.variables.extents[variable] / 2;
        match self.on_block(condition, &block)? {
            Answer::Everywhere(holds) => Ok(holds),
            Answer::Mixed { is_linear: true } => Err(Split { variable, kind: SplitKind::Cut(half, half) }),
            Answer::Mixed { is_linear: false } => Err(Split { variable, kind: SplitKind::Pin }),
        }
    }

    /// Halves the block until each part has one answer.
    fn holds_anywhere(&mut self, condition: NodeId, block: Block) -> Result<bool, Split> {
        let mut pending = vec![block];
        while let Some(mut lower) = pending.pop() {
            match self.on_block(condition, &lower)? {
                Answer::Everywhere(true) => return Ok(true),
                Answer::Everywhere(false) => {}
                Answer::Mixed { .. } => {
                    let lengths = lower.iter().map(|(_, ids)| ids.end - ids.start).enumerate();
                    let (longest, length) = lengths.max_by_key(|&(_, length)| length).expect("an id differs");
                    let mut upper = lower.clone();
                    upper[longest].1.start += length / 2;
                    lower[longest].1.end = upper[longest].1.start;
                    pending.extend([upper, lower]);
                }
            }
        }
        Ok(false)
    }

    /// It fails where something other than the block's ids needs a split.
    fn on_block(&mut self, condition: NodeId, block: &Block) -> Result<Answer, Split> {
        let needed = block.iter().filter(|(_, ids)| ids.end - ids.start > 1).count();
        if needed > self.domain.variables.extents.iter().filter(|&&extent| extent == 0).count() {
            return Ok(Answer::Mixed { is_linear: false });
        }
        let saved: Vec<_> =
            block.iter().map(|(axis, ids)| self.domain.bind(*axis, ids.start, ids.end - ids.start)).collect();
        let answer = match self.share(condition) {
            Ok(share) => Ok(Answer::Everywhere(share > 0.0)),
            Err(split) if needed > 0 && block.iter().any(|(axis, _)| *axis == self.domain.owner(split.variable)) => {
                Ok(Answer::Mixed { is_linear: matches!(split.kind, SplitKind::Cut(..)) })
            }
            Err(split) => Err(split),
        };
        for saved in saved.into_iter().rev() {
            self.domain.restore(saved);
        }
        answer
    }
}
