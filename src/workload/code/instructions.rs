//! The machine instructions that each step becomes.
//!
//! The sequences for divisions, roots and math functions have the lengths that compilers for GPUs give them.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Unit::*;
use super::requests::Grouped;
use super::roles::Role;
use super::{Kernel, LineCode, Mix, Unit};
use crate::builtins::{Builtin, Class, Cost, Formula, MathFunction, Team, USUAL_LENGTH};
use crate::frontend::Position;
use crate::frontend::ir::{BinaryOp, Cast, Instruction, Kind, Op, Type};
use crate::workload::slice::{NodeId, Scope};
use crate::workload::trace::{Memory, Step};

/// The steps in which a sub-group joins its lanes' values.
const JOINING_STEPS: f32 = 5.0;

#[derive(Clone, Copy, Default)]
pub struct Priced {
    /// The instructions for one lane of a vector.
    pub mix: Mix,
    pub lanes: f32,
    /// The share of its region's executions in which it remains.
    pub share: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    AsWritten,
    /// Each double is priced as a float.
    Single,
}

pub fn price(kernel: &Kernel, roles: &[Role], has_exact_division: bool, precision: Precision) -> Vec<Priced> {
    let pricer = Pricer { kernel, has_exact_division, precision };
    let priced = kernel.trace.steps.iter().zip(roles).map(|(step, &role)| {
        let instruction = step.instruction;
        let (mut mix, share) = match role {
            Role::Folded | Role::Fused => return Priced::default(),
            Role::Work => (pricer.work(step), 1.0),
            Role::Addressing => (addressing(instruction), even_share(kernel, step.node, step.region)),
            Role::LoopControl => (pricer.work(step), control_share(kernel, step.region)),
        };
        if kernel.is_uniform(step) && !kernel.summary.slice.inputs(step.node).data {
            for unit in [Integer, Multiply, Branch] {
                mix[Uniform] += std::mem::take(&mut mix[unit]);
            }
        }
        let types = instruction.operands.iter().map(|operand| operand.ty).chain([instruction.ty]);
        let is_one_call = instruction.builtin().is_some_and(|builtin| matches!(builtin.cost, Cost::Image | Cost::Move));
        let lanes = if is_one_call { 1 } else { types.map(|ty| ty.lanes).max().unwrap_or(1) };
        Priced { mix, lanes: lanes as f32, share }
    });
    priced.collect()
}

/// The instructions of each source line in each region, with those that form addresses.
pub fn by_line(kernel: &Kernel, priced: &[Priced], memory: &Grouped) -> Vec<LineCode> {
    let mut lines = IndexMap::<_, Mix, FxBuildHasher>::default();
    let mut add = |region: usize, position: Position, mix: &Mix, times: f32| {
        lines.entry((region, position.file, position.line)).or_default().add_scaled(mix, times);
    };
    for (step, priced) in kernel.trace.steps.iter().zip(priced).filter(|(_, priced)| priced.mix.total() > 0.0) {
        add(step.region, step.instruction.position, &priced.mix, priced.lanes * priced.share);
    }
    for requests in memory.requests.chunk_by(|a, b| a.address == b.address) {
        let address = &memory.addresses[requests[0].address];
        let unit = if kernel.summary.slice.inputs(address.offset).ids == 0 { Uniform } else { Integer };
        // An address in global memory has 64 bits, and one on the chip often needs no scaling.
        let length = if matches!(address.memory, Memory::Local(_) | Memory::Private(_)) { 0.5 } else { 1.5 };
        let share = even_share(kernel, address.offset, address.region);
        add(address.region, requests[0].position, &Mix::of(&[(unit, length)]), share);
    }
    lines.into_iter().map(|((region, file, line), mix)| LineCode { file, line, region, mix }).collect()
}

/// A value that an unrolled loop only moves by constants is computed once for all the copies.
fn even_share(kernel: &Kernel, node: NodeId, region: usize) -> f32 {
    let mut copies = 1.0;
    for id in kernel.loops_around(region) {
        if kernel.variation.is_even_in(node, id) {
            copies *= kernel.unrolling.copies(id) as f32;
        }
        if !kernel.unrolling.is_whole(id) {
            break;
        }
    }
    1.0 / copies
}

fn control_share(kernel: &Kernel, region: usize) -> f32 {
    match kernel.summary.regions[region].within {
        Some(id) if kernel.unrolling.is_whole(id) => 0.0,
        Some(id) => 1.0 / kernel.unrolling.copies(id) as f32,
        None => 1.0,
    }
}

/// The last scaling and addition of an address belong to its request, and a constant goes into the load itself.
fn addressing(instruction: &Instruction) -> Mix {
    let constant = || instruction.operands[1].integer();
    match &instruction.op {
        Op::Address { steps, .. } => Mix::of(&[(Multiply, steps.len().saturating_sub(1) as f32)]),
        Op::Binary(BinaryOp::Add) if constant().is_some() => Mix::of(&[(Integer, 0.25)]),
        Op::Binary(BinaryOp::AShr | BinaryOp::And) | Op::Cast(_) => Mix::default(),
        Op::Binary(BinaryOp::Shl) if constant() == Some(32) => Mix::default(),
        _ => Mix::of(&[(Integer, if instruction.ty.bits > 32 { 1.5 } else { 1.0 })]),
    }
}

struct Pricer<'a> {
    kernel: &'a Kernel<'a>,
    has_exact_division: bool,
    precision: Precision,
}

impl Pricer<'_> {
    fn priced_type(&self, ty: Type) -> Type {
        let is_narrowed = self.precision == Precision::Single && ty.kind == Kind::Float;
        if is_narrowed { Type { bits: ty.bits.min(32), ..ty } } else { ty }
    }

    fn work(&self, step: &Step) -> Mix {
        use BinaryOp::*;
        let instruction = step.instruction;
        let ty = self.priced_type(instruction.ty);
        let input = instruction.operands.first().map_or(ty, |operand| self.priced_type(operand.ty));
        match &instruction.op {
            Op::Binary(FAdd | FSub | FMul) => Mix::of(&[(float_unit(ty), 1.0)]),
            Op::Binary(FDiv) => self.division(ty),
            Op::Binary(SDiv | UDiv | SRem | URem) => self.integer_division(step),
            Op::Binary(Mul) => Mix::of(&[(Multiply, words(ty) * words(ty))]),
            Op::Compare(_) if input.kind == Kind::Float && input.bits == 64 => Mix::of(&[(Double, 1.0)]),
            Op::Compare(_) => Mix::of(&[(Integer, words(input))]),
            Op::Binary(_) | Op::Select => Mix::of(&[(Integer, words(ty))]),
            Op::Cast(Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend | Cast::Reinterpret) => Mix::default(),
            Op::Cast(Cast::FloatToFloat) if self.precision == Precision::Single && input == ty => Mix::default(),
            Op::Cast(_) => conversion(input, ty),
            Op::Branch if instruction.operands.is_empty() => Mix::default(),
            // Lanes that may part must be brought together again.
            Op::Branch => {
                Mix::of(&[(Branch, if self.kernel.is_uniform(step) || step.closes_loop { 1.0 } else { 2.0 })])
            }
            Op::Switch => Mix::of(&[(Branch, 4.0)]),
            Op::Call(_) => Mix::of(&[(Branch, 2.0), (Integer, instruction.operands.len() as f32)]),
            Op::Builtin { callee, .. } => match callee.builtin {
                Some(builtin) => self.builtin(builtin, instruction),
                None if callee.assembly.is_some() => Mix::of(&[(Integer, 1.0)]),
                None => Mix::of(&[(Single, USUAL_LENGTH.into())]),
            },
            _ => Mix::default(),
        }
    }

    fn builtin(&self, builtin: &Builtin, call: &Instruction) -> Mix {
        let types = || call.operands.iter().map(|operand| operand.ty).chain([call.ty]);
        let float = types().find(|ty| ty.kind == Kind::Float).map(|ty| self.priced_type(ty));
        let length = f32::from(builtin.length);
        let is_root = builtin.formula == Some(Formula::Math(MathFunction::Sqrt));
        match (builtin.cost, float) {
            (Cost::Free, _) if builtin.query().is_some_and(|query| query.is_id()) => Mix::of(&[(Integer, 2.0)]),
            (Cost::Free | Cost::Move | Cost::Atomic, _) => Mix::default(),
            (Cost::Image, _) => Mix::of(&[(Integer, 1.0)]),
            (Cost::Barrier, _) => match builtin.class {
                Class::Barrier(Team::SubGroup) => Mix::of(&[(Branch, 1.0)]),
                Class::Barrier(Team::WorkGroup) => Mix::of(&[(Barrier, 1.0)]),
                _ => Mix::of(&[(Barrier, 2.0), (Shuffle, JOINING_STEPS + 2.0), (Integer, JOINING_STEPS + 4.0)]),
            },
            _ if builtin.class == Class::Collective(Team::SubGroup) => {
                Mix::of(&[(Shuffle, length * words(call.ty)), (Integer, length - 1.0)])
            }
            (_, Some(_)) if builtin.formula == Some(Formula::Convert) => {
                conversion(self.priced_type(call.operands[0].ty), self.priced_type(call.ty))
            }
            (Cost::Integer, _) | (_, None) => Mix::of(&[(Integer, words(call.ty))]),
            // The magnitude and the sign are modifiers of an operand.
            (_, Some(_)) if builtin.formula == Some(Formula::Abs) => Mix::default(),
            (Cost::Fused, Some(ty)) => Mix::of(&[(float_unit(ty), 1.0)]),
            (Cost::SimpleMath, Some(ty)) if matches!(builtin.formula, Some(Formula::Math(_))) => conversion(ty, ty),
            (Cost::SimpleMath, Some(ty)) => Mix::of(&[(float_unit(ty), 1.0), (Integer, 2.0 * (words(ty) - 1.0))]),
            (Cost::NativeMath, Some(ty)) if ty.bits == 64 || is_root && length > 1.0 && self.has_exact_division => {
                self.division(ty)
            }
            (Cost::NativeMath, Some(_)) => Mix::of(&[(Special, 1.0), (Single, 1.5)]),
            (Cost::Math, Some(ty)) if ty.bits == 64 => {
                Mix::of(&[(Double, 1.2 * length), (Integer, 0.8 * length), (Special, 1.0), (Branch, 3.0)])
            }
            (Cost::Math, Some(_)) => Mix::of(&[(Single, 0.7 * length), (Integer, 0.3 * length), (Special, 1.0)]),
        }
    }

    /// An approximation, refined by Newton's method. A square root takes as long.
    fn division(&self, ty: Type) -> Mix {
        match ty.bits {
            64 => Mix::of(&[(Special, 1.0), (Double, 8.0), (Integer, 4.0), (Branch, 3.0)]),
            32 if self.has_exact_division => Mix::of(&[(Special, 1.0), (Single, 5.0), (Integer, 1.0), (Branch, 3.0)]),
            _ => Mix::of(&[(Special, 1.0), (Single, 3.0)]),
        }
    }

    fn integer_division(&self, step: &Step) -> Mix {
        let instruction = step.instruction;
        let words = words(instruction.ty);
        let divisor = self.kernel.trace.sources_of(step)[1].map(|source| self.kernel.trace.steps[source as usize].node);
        let is_constant = divisor.is_some_and(|divisor| self.kernel.variation.is_folded(divisor));
        if is_constant || instruction.operands[1].integer().is_some() {
            return Mix::of(&[(Multiply, words * words), (Integer, 2.5 * words)]);
        }
        let mut mix = Mix::of(&[(Multiply, 3.0), (Integer, 7.0 * words)]);
        // The divisor's reciprocal is found once where a loop leaves it alone.
        let scope = divisor.map_or(Scope::LAUNCH, |divisor| self.kernel.summary.slice.scope(divisor));
        let within = self.kernel.summary.regions[step.region].within;
        if within.is_none_or(|id| scope >= Scope::of_loop(id)) {
            mix.add_scaled(&Mix::of(&[(Conversion, 2.0), (Special, 1.0), (Multiply, 2.0), (Integer, 4.0)]), 1.0);
        }
        mix
    }
}

/// A conversion to or from a double goes through the unit for doubles.
fn conversion(from: Type, to: Type) -> Mix {
    let floats = || [from, to].into_iter().filter(|ty| ty.kind == Kind::Float);
    if floats().count() == 2 && from.bits != to.bits && from.bits.max(to.bits) == 64 {
        Mix::of(&[(Widening, 1.0)])
    } else if floats().any(|ty| ty.bits == 64) {
        Mix::of(&[(Double, 1.0), (Conversion, 1.0)])
    } else if floats().any(|ty| ty.bits == 16) {
        Mix::of(&[(Single, 1.0)])
    } else {
        Mix::of(&[(Conversion, 1.0)])
    }
}

fn float_unit(ty: Type) -> Unit {
    match ty.bits {
        16 => Half,
        64 => Double,
        _ => Single,
    }
}

/// Arithmetic of 64 bits takes an instruction for each half.
fn words(ty: Type) -> f32 {
    if ty.bits > 32 { 2.0 } else { 1.0 }
}
