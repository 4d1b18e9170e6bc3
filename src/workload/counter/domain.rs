//! The box of work-items and iterations that is being evaluated, and its division into parts.

use rand::rngs::SmallRng;

use super::affine::{Affine, MAX_VARIABLES, Split, SplitKind, Variables};
use super::sampling::sample;
use crate::workload::slice::{LoopId, Scope};
use crate::workload::summary::Loop;

/// Something that the variables of the box stand for: the id of a dimension, or a loop's iteration.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub struct Axis(usize);

pub struct Domain {
    pub variables: Variables,
    owners: [Axis; MAX_VARIABLES],
    /// Each axis in terms of the variables.
    forms: Vec<Affine>,
    /// For each scope: the one around it, and the time at which its own axes last changed.
    scopes: Vec<(Scope, u64)>,
    clock: u64,
}

/// What [`Domain::restore`] needs to undo one change.
pub struct Saved {
    axis: Axis,
    form: Affine,
    variables: Variables,
    owners: [Axis; MAX_VARIABLES],
    changed: u64,
}

/// One part of a split: the variable becomes `start + period * quotient + remainder`.
#[derive(Clone, Copy)]
pub struct Part {
    start: u64,
    remainders: u64,
    quotients: u64,
    /// How many such parts it stands for. Above 1 it is a sample.
    pub weight: f64,
}

impl Axis {
    pub fn id(dimension: usize) -> Axis {
        Axis(dimension)
    }

    pub fn iteration(id: LoopId) -> Axis {
        Axis(3 + id as usize)
    }

    fn scope(self) -> Scope {
        self.0.checked_sub(3).map_or(Scope::ITEM, |id| Scope::of_loop(id as LoopId))
    }
}

impl Domain {
    pub fn new(loops: &[Loop]) -> Self {
        let outer = [Scope::LAUNCH; 2].into_iter().chain(loops.iter().map(|found| Scope::inside(found.parent)));
        Domain {
            variables: Variables::default(),
            owners: Default::default(),
            forms: vec![Affine::default(); 3 + loops.len()],
            scopes: outer.map(|outer| (outer, 1)).collect(),
            clock: 1,
        }
    }

    pub fn form(&self, axis: Axis) -> &Affine {
        &self.forms[axis.0]
    }

    pub fn owner(&self, variable: usize) -> Axis {
        self.owners[variable]
    }

    /// The number of points in the box.
    pub fn volume(&self) -> f64 {
        self.variables.extents.iter().map(|&extent| extent.max(1) as f64).product()
    }

    /// Equal for two moments only if everything in `scope` has the same value at both.
    pub fn stamp(&self, mut scope: Scope) -> u64 {
        let mut stamp = 1;
        while scope != Scope::LAUNCH {
            let (outer, changed) = self.scopes[scope.0 as usize];
            stamp = stamp.max(changed);
            scope = outer;
        }
        stamp
    }

    pub fn has_room(&self) -> bool {
        self.variables.extents.contains(&0)
    }

    /// Lets `axis` take `count` values from `start`. More than one needs room.
    pub fn bind(&mut self, axis: Axis, start: u64, count: u64) -> Saved {
        let saved = self.save(axis);
        self.forms[axis.0] = Affine::constant(start.into());
        self.add_variable(axis, 1, count);
        saved
    }

    /// Moves `axis` to one value, for good.
    pub fn place(&mut self, axis: Axis, value: u64) {
        if self.forms[axis.0].as_constant() != Some(value.into()) {
            self.bind(axis, value, 1);
        }
    }

    pub fn narrow(&mut self, variable: usize, part: Part) -> Saved {
        let axis = self.owners[variable];
        let saved = self.save(axis);
        let form = &mut self.forms[axis.0];
        let coefficient = form.coefficient(variable);
        form.constant += i128::from(coefficient) * i128::from(part.start);
        form.set_coefficient(variable, 0);
        self.variables.extents[variable] = 0;
        self.add_variable(axis, coefficient, part.remainders);
        self.add_variable(axis, coefficient.wrapping_mul(part.remainders as i64), part.quotients);
        saved
    }

    pub fn restore(&mut self, saved: Saved) {
        self.forms[saved.axis.0] = saved.form;
        self.variables = saved.variables;
        self.owners = saved.owners;
        self.scopes[saved.axis.scope().0 as usize].1 = saved.changed;
    }

    /// The parts that `split` asks for, with at most `samples` of them where it asks for single values.
    /// A quotient and a remainder need room.
    pub fn parts(&self, split: Split, samples: u64, random: &mut SmallRng) -> Vec<Part> {
        let extent = self.variables.extents[split.variable];
        let run = |start, remainders| Part { start, remainders, quotients: 1, weight: 1.0 };
        let mut parts = match split.kind {
            SplitKind::Cut(a, b) => vec![run(0, a), run(a, b - a), run(b, extent - b)],
            SplitKind::Factor(period) => {
                let whole = Part { quotients: extent / period, ..run(0, period) };
                vec![whole, run(extent - extent % period, extent % period)]
            }
            SplitKind::Pin if extent <= samples => (0..extent).map(|value| run(value, 1)).collect(),
            SplitKind::Pin => sample(extent, samples, random)
                .into_iter()
                .map(|sample| Part { weight: sample.weight, ..run(sample.value, 1) })
                .collect(),
        };
        parts.retain(|part| part.remainders > 0);
        parts
    }

    fn save(&mut self, axis: Axis) -> Saved {
        self.clock += 1;
        let changed = std::mem::replace(&mut self.scopes[axis.scope().0 as usize].1, self.clock);
        Saved { axis, form: self.forms[axis.0], variables: self.variables, owners: self.owners, changed }
    }

    fn add_variable(&mut self, axis: Axis, coefficient: i64, count: u64) {
        if count > 1 {
            let free =
                self.variables.extents.iter().position(|&extent| extent == 0).expect("the caller checked for room");
            self.variables.extents[free] = count;
            self.variables.depths[free] = axis.scope().0;
            self.owners[free] = axis;
            self.forms[axis.0].set_coefficient(free, coefficient);
        }
    }
}
