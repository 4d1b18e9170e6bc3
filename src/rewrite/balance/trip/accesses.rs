//! Every read and write that a trip makes outside its own private memory.

use rustc_hash::FxHashSet;

use super::graph::LoopGraph;
use crate::builtins::{Builtin, Class, Extent, PointerUse};
use crate::frontend::Numbered;
use crate::frontend::ir::{Cast, Instruction, Kind, Op, Operand, Ordering, Space, Value};
use crate::frontend::typed::TypedTree;
use crate::rewrite::balance::labelled::{LabelledIr, Owner};
use crate::rewrite::facts::Objection;

pub struct Access {
    pub instruction: usize,
    pub action: Action,
    pub pointer: Operand,
    /// A further index, which counts in units of `bytes`.
    pub index: Option<Operand>,
    /// An access whose size is not known may be anywhere in its buffer.
    pub bytes: Option<i64>,
    /// What the pointer may point into.
    pub bases: Vec<Base>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    /// The mention of a proposed element.
    Element(usize),
}

/// Different parameters are taken to be different buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Parameter(usize),
    Global(usize),
    Alloca(usize),
    /// The pointer was read from memory, or made from an integer.
    Unknown,
}

impl Access {
    pub fn writes(&self) -> bool {
        !matches!(self.action, Action::Read | Action::AtomicRead)
    }

    pub fn may_share_buffer(&self, other: &Access) -> bool {
        let is_constant = |access: &Access| access.pointer.ty.space() == Some(Space::Constant);
        let is_unknown = |access: &Access| access.bases.contains(&Base::Unknown);
        let may_be_same =
            is_unknown(self) || is_unknown(other) || self.bases.iter().any(|base| other.bases.contains(base));
        may_be_same && !is_constant(self) && !is_constant(other)
    }
}

pub fn find(tree: &TypedTree, graph: &LoopGraph, labelled: &LabelledIr) -> Result<Vec<Access>, Objection> {
    let mut accesses = Vec::new();
    for index in graph.instructions() {
        let instruction = &graph.function.instructions[index];
        let refuse = |reason: String| Objection { token: Numbered::token_at(instruction.position), reason };
        for access in of_instruction(graph, labelled, index).map_err(refuse)? {
            match access.bases[..] {
                _ if access.writes() && access.bases.contains(&Base::Unknown) => {
                    return Err(refuse("this store goes through a pointer that may reach what other edges use".into()));
                }
                _ if access.bases.iter().all(|&base| is_private(graph, base)) => {
                    for &base in access.bases.iter().filter(|_| access.writes()) {
                        check_private_store(tree, graph, labelled, base).map_err(refuse)?;
                    }
                }
                [_, _, ..] if access.writes() => {
                    return Err(refuse(
                        "this store goes through a pointer that may be in one of several buffers".into(),
                    ));
                }
                _ => accesses.push(access),
            }
        }
    }
    Ok(accesses)
}

fn of_instruction(graph: &LoopGraph, labelled: &LabelledIr, index: usize) -> Result<Vec<Access>, String> {
    let instruction = &graph.function.instructions[index];
    let operands = &instruction.operands;
    let is_atomic = instruction.ordering == Ordering::Atomic;
    let access = |action, pointer: Operand, bytes: Option<i64>| Access {
        instruction: index,
        action,
        pointer,
        index: None,
        bytes,
        bases: bases(graph, pointer.value),
    };
    let callee = match &instruction.op {
        Op::Load => {
            let action = if is_atomic { Action::AtomicRead } else { Action::Read };
            return Ok(vec![access(action, operands[0], Some(instruction.ty.bytes() as i64))]);
        }
        Op::Store => {
            let action = if is_atomic { Action::AtomicWrite } else { Action::Write };
            return Ok(vec![access(action, operands[1], Some(operands[0].ty.bytes() as i64))]);
        }
        Op::Call(helper) => {
            return Err(format!("`{}` is too large to follow", labelled.module.functions[*helper].name));
        }
        Op::Builtin { callee, .. } => callee,
        _ => return Ok(Vec::new()),
    };
    if callee.spelling == labelled.element_marker {
        let element = operands[0].integer().unwrap_or_default() as usize;
        return Ok(vec![access(Action::Element(element), operands[1], None)]);
    }
    let Some(builtin) = callee.builtin else { return Err("what this assembly reads and writes is unknown".into()) };
    if builtin.has_other_effects() {
        return Err(format!("`{}` has an effect that would show the order of the edges", callee.spelling));
    }
    let mut accesses = Vec::new();
    for used in builtin.pointers {
        let pointer =
            operands.get(used.argument).filter(|operand| matches!(operand.ty.kind, Kind::Pointer(_) | Kind::Image));
        let Some(&pointer) = pointer else { continue };
        let (bytes, vector_index) = extent(instruction, used, callee.pointee_bytes);
        for action in actions(builtin, used) {
            accesses.push(Access { index: vector_index, ..access(action, pointer, bytes) });
        }
    }
    Ok(accesses)
}

fn actions(builtin: &Builtin, used: &PointerUse) -> Vec<Action> {
    if builtin.class == Class::Atomic && used.argument == 0 {
        return vec![if used.writes { Action::AtomicWrite } else { Action::AtomicRead }];
    }
    let mut actions = Vec::new();
    if used.reads {
        actions.push(Action::Read);
    }
    if used.writes {
        actions.push(Action::Write);
    }
    actions
}

fn extent(call: &Instruction, used: &PointerUse, pointee_bytes: Option<u64>) -> (Option<i64>, Option<Operand>) {
    let moved = if used.writes { call.operands[0].ty } else { call.ty };
    let (bytes, index) = match used.extent {
        Extent::Pointee => (pointee_bytes, None),
        Extent::LikeResult => (Some(u64::from(call.ty.bits / 8) * u64::from(call.ty.lanes.next_power_of_two())), None),
        Extent::Bytes(argument) => (call.operands[argument].integer().map(i64::unsigned_abs), None),
        Extent::Vector { index } => (Some(moved.bytes()), Some(call.operands[index])),
        Extent::HalfVector { index, aligned: false } => (Some(2 * u64::from(moved.lanes)), Some(call.operands[index])),
        _ => (None, None),
    };
    (bytes.and_then(|bytes| bytes.try_into().ok()), index)
}

pub fn bases(graph: &LoopGraph, pointer: Value) -> Vec<Base> {
    let mut bases = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![pointer];
    while let Some(value) = pending.pop() {
        let base = match value {
            Value::Parameter(index) => Base::Parameter(index),
            Value::Global(index) => Base::Global(index),
            Value::Instruction(index) if !seen.insert(index) => continue,
            Value::Instruction(index) => {
                let Instruction { op, operands, .. } = &graph.function.instructions[index];
                let sources = match op {
                    Op::Address { .. } => &operands[..1],
                    Op::Cast(Cast::Reinterpret) if operands[0].ty.space().is_some() => &operands[..],
                    Op::Phi(_) => &operands[..],
                    Op::Select => &operands[1..],
                    _ => &[],
                };
                pending.extend(sources.iter().map(|source| source.value));
                match op {
                    Op::Alloca => Base::Alloca(index),
                    _ if sources.is_empty() => Base::Unknown,
                    _ => continue,
                }
            }
            // A null pointer, or one that was never set, reaches nothing.
            Value::Integer([0, ..]) | Value::Undefined => continue,
            _ => Base::Unknown,
        };
        if !bases.contains(&base) {
            bases.push(base);
        }
    }
    bases
}

pub fn is_private(graph: &LoopGraph, base: Base) -> bool {
    match base {
        Base::Alloca(_) => true,
        Base::Parameter(index) => graph.function.parameters[index].ty.space() == Some(Space::Private),
        Base::Global(_) | Base::Unknown => false,
    }
}

/// A trip may store to private memory only if that memory does not outlive it.
fn check_private_store(tree: &TypedTree, graph: &LoopGraph, labelled: &LabelledIr, base: Base) -> Result<(), String> {
    let Base::Alloca(alloca) = base else {
        return Err("this changes a structure that the kernel takes by value".into());
    };
    match labelled.owner(alloca) {
        Some(Owner::Variable(variable)) => Err(format!(
            "`{}` is an array or is reached through its address, and the loop changes it",
            tree[variable].name
        )),
        Some(Owner::Element(_)) => Err("this changes a part of an element that every edge updates".into()),
        _ if graph.users[alloca].iter().all(|&user| graph.contains(user)) => Ok(()),
        _ => Err("this changes private memory that lives across the loop".into()),
    }
}
