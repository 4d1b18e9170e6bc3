//! What each function does, read from its IR with the table of builtins.

use super::{Objection, assembly, waiting};
use crate::builtins::{Builtin, Class, Effect, Query};
use crate::frontend::Numbered;
use crate::frontend::ir::{Callee, Instruction, Module, Op, Operand, Ordering, Space};

const DIMENSIONS: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    /// For each dimension, whether it asks for a work-item's id, and whether for a number of work-items.
    pub asks_id: [bool; DIMENSIONS],
    pub asks_size: [bool; DIMENSIONS],
    /// For each dimension, whether it asks for the id of the group, or the number of groups.
    pub counts_groups: [bool; DIMENSIONS],
    /// It must happen for each work-item even with equal arguments, as an atomic must.
    pub is_individual: bool,
    pub writes: bool,
    /// The whole group must reach it together.
    pub synchronises: bool,
    /// It asks about the work-group, or uses its memory.
    pub knows_group: bool,
    /// It looks once at a place that another work-item may set, as an attempt to take a lock does.
    pub polls: bool,
    /// The token of a loop that polls until another work-item lets it go on.
    pub waits_at: Option<usize>,
}

#[derive(Clone, Default)]
pub struct FunctionEffects {
    pub effects: Effects,
    /// The first thing that it reaches whose meaning no rewrite can keep.
    pub obstacle: Option<Objection>,
}

impl Effects {
    pub const INDIVIDUAL: Effects = Effects {
        asks_id: [false; DIMENSIONS],
        asks_size: [false; DIMENSIONS],
        counts_groups: [false; DIMENSIONS],
        is_individual: true,
        writes: true,
        synchronises: false,
        knows_group: false,
        polls: false,
        waits_at: None,
    };

    /// `dimension` is the first argument, if that is constant.
    pub fn of_builtin(builtin: &Builtin, dimension: Option<i64>) -> Effects {
        let mut effects = Effects {
            is_individual: builtin.class == Class::Atomic || builtin.has_other_effects(),
            writes: builtin.pointers.iter().any(|pointer| pointer.writes),
            synchronises: builtin.is_group_barrier(),
            ..Effects::default()
        };
        let asked = std::array::from_fn(|index| dimension.is_none_or(|dimension| dimension == index as i64));
        match builtin.query() {
            Some(Query::GlobalId | Query::LocalId) => effects.asks_id = asked,
            Some(Query::GlobalSize | Query::LocalSize | Query::EnqueuedLocalSize) => effects.asks_size = asked,
            Some(Query::GroupId | Query::GroupCount) => effects.counts_groups = asked,
            _ => {}
        }
        effects.knows_group = matches!(
            builtin.query(),
            Some(Query::LocalId | Query::LocalSize | Query::EnqueuedLocalSize | Query::GroupId | Query::GroupCount)
        );
        effects
    }

    /// Whether it asks for an id or a size along a dimension.
    pub fn asks(self, dimension: usize) -> bool {
        self.asks_id[dimension] || self.asks_size[dimension]
    }

    /// Whether it asks for an id, a size or anything of the groups along a dimension.
    pub fn asks_anything(self, dimension: usize) -> bool {
        self.asks(dimension) || self.counts_groups[dimension]
    }

    pub fn is_pure(self) -> bool {
        !self.is_individual && !self.writes && !self.synchronises
    }

    pub fn add(&mut self, other: Effects) {
        for dimension in 0..DIMENSIONS {
            self.asks_id[dimension] |= other.asks_id[dimension];
            self.asks_size[dimension] |= other.asks_size[dimension];
            self.counts_groups[dimension] |= other.counts_groups[dimension];
        }
        self.is_individual |= other.is_individual;
        self.writes |= other.writes;
        self.synchronises |= other.synchronises;
        self.knows_group |= other.knows_group;
        self.polls |= other.polls;
        self.waits_at = self.waits_at.or(other.waits_at);
    }
}

/// The effects of each function. The module must have no recursion.
pub fn of_functions(module: &Module) -> Vec<FunctionEffects> {
    let mut known = vec![None; module.functions.len()];
    for function in 0..module.functions.len() {
        read_function(module, function, &mut known);
    }
    known.into_iter().flatten().collect()
}

fn read_function(module: &Module, index: usize, known: &mut [Option<FunctionEffects>]) {
    if known[index].is_some() {
        return;
    }
    known[index] = Some(FunctionEffects::default());
    let function = &module.functions[index];
    let mut gathered = FunctionEffects::default();
    let mut may_poll = false;
    for instruction in &function.instructions {
        let is_local = |operand: &Operand| operand.ty.space() == Some(Space::Local);
        gathered.effects.knows_group |= instruction.operands.iter().any(is_local);
        gathered.effects.is_individual |= instruction.ordering == Ordering::Atomic;
        may_poll |= instruction.ordering != Ordering::Plain;
        match &instruction.op {
            Op::Store => gathered.effects.writes = true,
            Op::Call(callee) => {
                read_function(module, *callee, known);
                let of_callee = known[*callee].clone().unwrap_or_default();
                gathered.effects.add(of_callee.effects);
                gathered.obstacle = gathered.obstacle.or(of_callee.obstacle);
            }
            Op::Builtin { callee, .. } => {
                let dimension = instruction.operands.first().and_then(|first| first.integer());
                let effects = callee.builtin.map_or(Effects::INDIVIDUAL, |known| Effects::of_builtin(known, dimension));
                gathered.effects.add(effects);
                gathered.obstacle = gathered.obstacle.or_else(|| obstacle(instruction, callee));
            }
            _ => {}
        }
    }
    if may_poll || gathered.effects.is_individual || gathered.effects.polls {
        let polls = |callee: usize| known[callee].as_ref().is_some_and(|callee| callee.effects.polls);
        let waiting = waiting::find(function, &polls);
        gathered.effects.polls = waiting.polls;
        gathered.effects.waits_at = gathered.effects.waits_at.or(waiting.waits_at.map(Numbered::token_at));
    }
    known[index] = Some(gathered);
}

fn obstacle(instruction: &Instruction, callee: &Callee) -> Option<Objection> {
    let name = &callee.spelling;
    let reason = match (callee.builtin, &callee.assembly) {
        (_, Some(text)) => assembly::obstacle(text)?,
        (None, _) if name.is_empty() => "a call through a block cannot be followed".into(),
        (None, _) => format!("`{name}` is neither defined nor a known builtin, so what it does is unknown"),
        (Some(builtin), _) if builtin.crosses_lanes() => {
            format!("`{name}` works across work-items, and the rewrite changes which of them run together")
        }
        (Some(builtin), _) => match builtin.class {
            Class::Query(Query::GlobalLinearId | Query::LocalLinearId) => format!("`{name}` mixes the dimensions"),
            Class::Query(query) if query.takes_dimension() && instruction.operands.first()?.integer().is_none() => {
                format!("`{name}` has a dimension that is not a plain number")
            }
            Class::Effect(Effect::Enqueue) => "`enqueue_kernel` starts code that cannot be followed".into(),
            _ => return None,
        },
    };
    Some(Objection { token: Numbered::token_at(instruction.position), reason })
}
