//! Walks blocks, loops and calls, and gives each block the condition under which it runs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::arena::{FALSE, TRUE};
use super::chains::longest_chain;
use super::flow::Flow;
use super::likelihood::first_side_share;
use super::work::is_free;
use super::{Fact, Frame, Slicer, Symbol};
use crate::builtins::AtomicUpdate;
use crate::frontend::ir::{Function, Instruction, Kind, Op, Type};
use crate::workload::slice::{LoopId, Node, NodeId, Scope};
use crate::workload::summary::{Advance, Branch, Carried, Loop, Omission, UncountedCall};
use crate::workload::trace::TracedLoop;

/// A way into a block.
#[derive(Clone)]
pub struct Edge {
    to: usize,
    path: NodeId,
    /// What each phi of the block takes along it.
    values: Vec<Symbol>,
}

impl<'a> Slicer<'a> {
    /// Walks a function that runs where `path` holds, and gives what it returns.
    pub(super) fn follow(&mut self, index: usize, arguments: Vec<Symbol>, path: NodeId) -> Symbol {
        let function = &self.module.functions[index];
        let flow = self.flows.entry(index).or_insert_with(|| Rc::new(Flow::new(function))).clone();
        self.summary.irregular_flow |= flow.irreducible;
        let mut frame = Frame {
            function,
            flow: flow.clone(),
            arguments,
            values: vec![Symbol::NOTHING; function.instructions.len()],
            facts: vec![Fact::default(); function.instructions.len()],
            steps: vec![None; function.instructions.len()],
            set_once: OnceCell::new(),
            longest_ways: OnceCell::new(),
            incoming: vec![Vec::new(); function.blocks.len()],
            returned: None,
        };
        frame.incoming[0].push(Edge { to: 0, path, values: Vec::new() });
        self.walk(&mut frame, &flow.top, None);
        self.link_steps(&frame);
        self.facts.0.entry(index).or_insert(frame.facts);
        frame.returned.unwrap_or(Symbol::NOTHING)
    }

    /// Walks the blocks of one loop, or those outside any. Gives the edges that leave it or close it.
    fn walk(&mut self, frame: &mut Frame<'a>, blocks: &[usize], header: Option<usize>) -> Vec<Edge> {
        let mut leaving = Vec::new();
        for &block in blocks {
            let path = if Some(block) == header { TRUE } else { self.enter(frame, block) };
            let edges = match frame.flow.latch[block] {
                Some(latch) if Some(block) != header => self.walk_loop(frame, block, latch, path),
                _ => self.walk_block(frame, block, path),
            };
            for edge in edges {
                if header.is_some_and(|header| edge.to == header || !frame.flow.contains(header, edge.to)) {
                    leaving.push(edge);
                } else {
                    frame.incoming[edge.to].push(edge);
                }
            }
        }
        leaving
    }

    /// Joins the paths into a block, and sets its phis.
    fn enter(&mut self, frame: &mut Frame, block: usize) -> NodeId {
        let edges = std::mem::take(&mut frame.incoming[block]);
        let path = self.arena.join(edges.iter().map(|edge| edge.path));
        let Some((last, others)) = edges.split_last() else { return path };
        for (slot, (index, phi)) in phis(frame.function, block).enumerate() {
            let mut symbol = last.values[slot];
            for edge in others {
                let chooser = self.arena.beyond(edge.path, path);
                symbol = self.choose(phi.ty, Symbol::scalar(chooser), edge.values[slot], symbol);
            }
            frame.values[index] = symbol;
        }
        path
    }

    fn walk_block(&mut self, frame: &mut Frame<'a>, block: usize, path: NodeId) -> Vec<Edge> {
        let function = frame.function;
        let region = self.region(path);
        for index in function.blocks[block].instructions.clone() {
            self.walk_instruction(frame, block, index, path, region);
        }
        let terminator = function.terminator(block);
        let conditions = self.side_conditions(frame, block, region);
        let mut targets = function.blocks[block].successors.clone();
        if matches!(terminator.op, Op::Switch) {
            // A switch lists its default first, and it is taken last.
            targets.rotate_left(1);
        }
        let mut paths = self.part(path, conditions);
        if std::mem::take(&mut self.arena.has_dropped_condition) {
            let position = terminator.position;
            self.summary.uncounted_calls.push(UncountedCall { omission: Omission::DeepBranch, position, region });
            keep_longest_way(frame, block, &targets, &mut paths);
        }
        targets
            .into_iter()
            .zip(paths)
            .map(|(to, path)| Edge { to, path, values: self.phi_inputs(frame, block, to) })
            .collect()
    }

    fn walk_instruction(&mut self, frame: &mut Frame<'a>, block: usize, index: usize, path: NodeId, region: usize) {
        let function = frame.function;
        let instruction = &function.instructions[index];
        let operands: Vec<Symbol> = match instruction.op {
            Op::Phi(_) => Vec::new(),
            _ => instruction.operands.iter().map(|operand| self.symbol(frame, operand)).collect(),
        };
        frame.steps[index] = Some(self.start_step(function, block, index, region, &frame.flow));
        let access = self.record_work(instruction, &operands, region);
        let first_input = operands.first().map_or(TRUE, |operand| operand.node());
        let last_input = operands.last().map_or(TRUE, |operand| operand.node());
        match instruction.op {
            Op::Phi(_) => {}
            Op::Call(callee) => frame.values[index] = self.follow(callee, operands, path),
            Op::Return => frame.returned = operands.first().copied().or(frame.returned),
            _ => frame.values[index] = self.value(instruction, &operands),
        }
        self.finish_step(frame, index, first_input);
        let node = frame.values[index].node();
        if !is_free(instruction) {
            let nodes = if instruction.ty.kind == Kind::Void { [first_input, last_input] } else { [node; 2] };
            self.costly.push((region, nodes));
        }
        frame.facts[index] = Fact { region, access, node, ..Fact::default() };
    }

    /// The condition of each way out of a block, but for the way that is left when none holds.
    fn side_conditions(&mut self, frame: &Frame, block: usize, region: usize) -> Vec<NodeId> {
        let terminator = frame.function.terminator(block);
        match (&terminator.op, terminator.operands.as_slice()) {
            (Op::Branch, [condition]) => {
                let condition = self.symbol(frame, condition).node();
                vec![self.branch_condition(frame, block, condition, region)]
            }
            (Op::Switch, [value, cases @ ..]) => {
                let node = self.symbol(frame, value).node();
                let node = self.arena.read(node, value.ty.bits, false);
                let cases: Vec<NodeId> =
                    cases.iter().map(|case| self.arena.integer(case.integer().unwrap_or(0))).collect();
                cases.into_iter().map(|case| self.arena.add(Node::Equal(node, case))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A path for each condition where none before it holds, and a last one for the rest.
    fn part(&mut self, mut path: NodeId, conditions: Vec<NodeId>) -> Vec<NodeId> {
        let mut paths = Vec::with_capacity(conditions.len() + 1);
        for condition in conditions {
            paths.push(self.arena.path(path, condition));
            let negated = self.arena.not(condition);
            path = self.arena.path(path, negated);
        }
        paths.push(path);
        paths
    }

    /// A test on data is taken to stay in a loop or to enter one, since the trip count stands for it.
    /// Any other is noted, so that its share can be reported and given.
    fn branch_condition(&mut self, frame: &Frame, block: usize, condition: NodeId, region: usize) -> NodeId {
        let function = frame.function;
        let position = function.terminator(block).position;
        let first_lines = [0, 1].map(|side| first_line(function, function.blocks[block].successors[side]));
        let loop_side = side_into_loop(function, &frame.flow, block);
        // A side that starts on an earlier line is the way round a loop, and so comes last.
        let lines_ahead = first_lines.map(|line| line.unwrap_or(u32::MAX).wrapping_sub(position.line));
        let side = loop_side.unwrap_or(usize::from(lines_ahead[1] < lines_ahead[0]));
        let chosen = if side == 0 { condition } else { self.arena.not(condition) };
        let marked = if loop_side.is_some() {
            self.arena.add(Node::Possible(chosen))
        } else {
            let first_share = first_side_share(function, &frame.flow, block);
            self.summary.branches.push(Branch {
                position,
                enters_line: first_lines[side].unwrap_or(position.line),
                condition: chosen,
                region,
                usual_share: first_share.map(|share| if side == 0 { share } else { 1.0 - share }),
                reading: Default::default(),
            });
            self.arena.add(Node::Branch(self.summary.branches.len() as u32 - 1, chosen))
        };
        if side == 0 { marked } else { self.arena.not(marked) }
    }

    fn phi_inputs(&mut self, frame: &Frame, from: usize, to: usize) -> Vec<Symbol> {
        let input = |phi: &'_ Instruction| match &phi.op {
            Op::Phi(blocks) => blocks.iter().position(|&block| block == from).map(|slot| phi.operands[slot]),
            _ => None,
        };
        let inputs = phis(frame.function, to).map(|(_, phi)| input(phi));
        inputs.map(|operand| operand.map_or(Symbol::NOTHING, |operand| self.symbol(frame, &operand))).collect()
    }

    /// Walks a loop that is entered where `path` holds. Gives its exits as seen from outside.
    fn walk_loop(&mut self, frame: &mut Frame<'a>, header: usize, latch: usize, path: NodeId) -> Vec<Edge> {
        let function = frame.function;
        let flow = frame.flow.clone();
        let id = self.summary.loops.len() as LoopId;
        let parent = self.within;
        let entry = self.region(path);
        let closing = &function.blocks[latch];
        let position = closing.loop_start.unwrap_or(function.terminator(latch).position);
        self.summary.loops.push(Loop { position, parent, entry, ..Loop::default() });
        self.summary.regions[entry].loops.push(id);
        let first_step = self.trace.steps.len();
        self.trace.loops.push(TracedLoop { steps: first_step..first_step, hint: closing.unroll });
        self.arena.outer_scopes.push(Scope::inside(parent));

        // For each carried lane: its phi, its lane, its type and its first value.
        let mut lanes: Vec<(usize, usize, Type, NodeId)> = Vec::new();
        for (slot, (index, phi)) in phis(function, header).enumerate() {
            let start = frame.values[index];
            let carried = Symbol::by_lane(phi.ty, |lane| {
                lanes.push((slot, lane, phi.ty, start.lanes[lane]));
                self.arena.add(Node::Carried(id, lanes.len() as u32 - 1))
            });
            frame.values[index] = Symbol { base: start.base, ..carried };
        }

        self.within = Some(id);
        let (closings, exits): (Vec<Edge>, Vec<Edge>) =
            self.walk(frame, &flow.members[header], Some(header)).into_iter().partition(|edge| edge.to == header);
        let tests_last = closing.successors.len() > 1;
        let body = if tests_last { self.region(TRUE) } else { frame.facts[closing.instructions.start].region };
        self.within = parent;
        self.trace.loops[id as usize].steps.end = self.trace.steps.len();

        let carried = lanes.iter().enumerate().map(|(index, &(slot, lane, ty, start))| {
            let next = closings.first().map_or(start, |edge| edge.values[slot].lanes[lane]);
            Carried { start, advance: self.advance(id, index as u32, ty, next) }
        });
        let carried: Vec<Carried> = carried.collect();
        let continues = self.arena.join(closings.iter().map(|edge| edge.path));
        let chain = longest_chain(function, header, latch);
        let trips_vary = self.arena.depends_on_entry(continues, id, &carried);
        let blocks = flow.members[header].iter().filter(|&&block| flow.loop_of[block] == Some(header));
        let mut instructions = blocks.flat_map(|&block| function.instructions_of(block));
        let has_counter = carried.iter().any(|value| matches!(value.advance, Advance::By(_)));
        let is_retry = instructions.any(swaps_if_unchanged) && !has_counter;
        self.summary.loops[id as usize] =
            Loop { position, parent, entry, body, continues, trips_vary, carried, chain, is_retry, ..Loop::default() };
        self.leave(id, path, exits)
    }

    fn advance(&mut self, id: LoopId, index: u32, ty: Type, next: NodeId) -> Advance {
        let carried = self.arena.add(Node::Carried(id, index));
        match self.arena.step(next, carried, id) {
            Some(step) if ty.kind != Kind::Float && ty.bits > 1 => Advance::By(step),
            // Replaying an iteration such as z = z * z + c would be running the kernel.
            _ if ty.kind == Kind::Float && !self.arena.advances_steadily(next, carried, id) => {
                Advance::To(self.arena.data(next, next))
            }
            _ => Advance::To(next),
        }
    }

    fn leave(&mut self, id: LoopId, path: NodeId, mut exits: Vec<Edge>) -> Vec<Edge> {
        exits.retain(|edge| edge.path != FALSE);
        let all_but_last = &exits[..exits.len().saturating_sub(1)];
        let conditions = all_but_last.iter().map(|edge| self.arena.add(Node::Leaves(id, edge.path))).collect();
        for (edge, path) in exits.iter_mut().zip(self.part(path, conditions)) {
            edge.path = path;
            for lane in edge.values.iter_mut().flat_map(|symbol| &mut symbol.lanes) {
                if self.arena.slice.scope(*lane) >= Scope::of_loop(id) {
                    *lane = self.arena.add(Node::AtExit(id, *lane));
                }
            }
        }
        exits
    }
}

/// The side of a branch that stays in its loop or enters one, if the branch is a loop's test.
fn side_into_loop(function: &Function, flow: &Flow, block: usize) -> Option<usize> {
    let sides = &function.blocks[block].successors;
    let position = function.terminator(block).position;
    let leaves = |side: usize| flow.loop_of[block].is_some_and(|header| !flow.contains(header, sides[side]));
    // Rotating a loop leaves a copy of its test in front of it.
    let enters = |side: usize| {
        let [header] = function.blocks[sides[side]].successors[..] else { return false };
        let Some(latch) = flow.latch[header] else { return false };
        let is_copy_of_test = latch != block && function.terminator(latch).position == position;
        is_copy_of_test || function.blocks[latch].loop_start == Some(position)
    };
    (0..2).find(|&side| leaves(1 - side)).or((0..2).find(|&side| enters(side)))
}

fn first_line(function: &Function, block: usize) -> Option<u32> {
    let after_phis = function.instructions_of(block).iter().filter(|instruction| !matches!(instruction.op, Op::Phi(_)));
    after_phis.map(|instruction| instruction.position.line).find(|&line| line > 0)
}

/// The sides of a branch whose conditions were dropped all have the last one's path. A work-item takes only one of them.
fn keep_longest_way(frame: &Frame, block: usize, targets: &[usize], paths: &mut [NodeId]) {
    let flow = &frame.flow;
    let lengths = frame.longest_ways.get_or_init(|| flow.longest_ways(frame.function));
    let undecided: Vec<usize> = (0..paths.len()).filter(|&side| paths.last() == Some(&paths[side])).collect();
    // A loop would have no end without its exits.
    if flow.loop_of[block].is_some_and(|header| undecided.iter().any(|&side| !flow.contains(header, targets[side]))) {
        return;
    }
    let longest = undecided.iter().copied().max_by_key(|&side| lengths[targets[side]]);
    for side in undecided.into_iter().filter(|&side| Some(side) != longest) {
        paths[side] = FALSE;
    }
}

fn swaps_if_unchanged(instruction: &Instruction) -> bool {
    instruction.builtin().is_some_and(|builtin| builtin.update == Some(AtomicUpdate::CompareExchange))
}

pub(super) fn phis(function: &Function, block: usize) -> impl Iterator<Item = (usize, &Instruction)> {
    let all = function.blocks[block].instructions.clone().map(|index| (index, &function.instructions[index]));
    all.take_while(|(_, instruction)| matches!(instruction.op, Op::Phi(_)))
}
