//! The values of votes and broadcasts, in which a work-item learns what others of its team have computed.

use rustc_hash::FxHashMap;

use super::arena::ZERO;
use super::{Slicer, Symbol};
use crate::builtins::{Formula, Query, Team};
use crate::frontend::ir::BinaryOp::*;
use crate::frontend::ir::Instruction;
use crate::workload::slice::{Node, NodeId, Scope};

/// A value with more parts than this is not computed again for another work-item.
const MAX_PARTS: usize = 256;

impl Slicer<'_> {
    pub(super) fn collective(
        &mut self,
        team: Team,
        formula: Formula,
        call: &Instruction,
        operands: &[Symbol],
    ) -> Option<Symbol> {
        let offered = operands.first()?.node();
        let bits = call.operands[0].ty.bits;
        let answer = match formula {
            Formula::Broadcast if call.ty.lanes == 1 => self.broadcast(team, offered, &operands[1..])?,
            Formula::AnyInTeam | Formula::AllInTeam => {
                let predicate = self.arena.read(offered, bits, false);
                let is_zero = self.arena.add(Node::Equal(predicate, ZERO));
                let items =
                    if team == Team::SubGroup { self.flat_query(Query::SubGroupSize)? } else { self.group_items() };
                let one = self.arena.integer(1);
                if formula == Formula::AnyInTeam {
                    let is_set = self.arena.not(is_zero);
                    let any_is_set = self.arena.add(Node::InTeam(is_set, items));
                    self.arena.select(any_is_set, one, ZERO)
                } else {
                    let any_is_zero = self.arena.add(Node::InTeam(is_zero, items));
                    self.arena.select(any_is_zero, ZERO, one)
                }
            }
            _ => return None,
        };
        Some(Symbol::scalar(answer))
    }

    /// A value as it is in the work-item that these operands name: it is computed again from that one's ids.
    fn broadcast(&mut self, team: Team, value: NodeId, named: &[Symbol]) -> Option<NodeId> {
        let parts = self.parts_from_ids(value)?;
        let mut replaced = FxHashMap::default();
        for part in parts {
            let replacement = match self.arena.node(part) {
                Node::GlobalId(dimension) => self.global_id_of(team, named, dimension)?,
                mut node => {
                    for operand in node.operands_mut().into_iter().flatten() {
                        *operand = replaced.get(operand).copied().unwrap_or(*operand);
                    }
                    self.arena.add(node)
                }
            };
            replaced.insert(part, replacement);
        }
        Some(replaced.get(&value).copied().unwrap_or(value))
    }

    /// The parts of a value that may differ between work-items, each after its operands.
    /// There are none for a value that comes from data or out of a loop.
    fn parts_from_ids(&self, value: NodeId) -> Option<Vec<NodeId>> {
        let mut parts = Vec::new();
        let mut pending = vec![value];
        while let Some(part) = pending.pop() {
            let node = self.arena.node(part);
            match node {
                Node::Data(..) | Node::Carried(..) | Node::AtExit(..) | Node::Leaves(..) | Node::InTeam(..) => {
                    return None;
                }
                _ if parts.len() == MAX_PARTS => return None,
                _ if self.arena.slice.scope(part) == Scope::LAUNCH || parts.contains(&part) => {}
                _ => {
                    parts.push(part);
                    pending.extend(node.operands());
                }
            }
        }
        parts.sort_unstable();
        Some(parts)
    }

    fn global_id_of(&mut self, team: Team, named: &[Symbol], dimension: u8) -> Option<NodeId> {
        let local_size = self.dimension_query(Query::LocalSize, dimension);
        let local_id = if team == Team::WorkGroup {
            named.get(usize::from(dimension)).map_or(ZERO, |id| id.node())
        } else {
            let lane = self.arena.read(named.first()?.node(), 32, true);
            let sub_group = self.flat_query(Query::SubGroupId)?;
            let width = self.flat_query(Query::MaxSubGroupSize)?;
            let first = self.arena.binary(Mul, sub_group, width);
            let mut linear_id = self.arena.binary(Add, first, lane);
            for lower in 0..dimension {
                let size = self.dimension_query(Query::LocalSize, lower);
                linear_id = self.arena.binary(UDiv, linear_id, size);
            }
            self.arena.binary(URem, linear_id, local_size)
        };
        let group = self.dimension_query(Query::GroupId, dimension);
        let first = self.arena.binary(Mul, group, local_size);
        Some(self.arena.binary(Add, first, local_id))
    }
}
