//! Tells the starts and the steps among the arguments from the pitches, by the shape of the addresses.
//!
//! In `x[i * step + start]` nothing fills the gaps between two values of `i`, so the factor is a step.
//! In `a[y * pitch + x]` something does, so the factor is the length of a row. In `a[y][n - 1]`
//! the argument counts back from the end of a row, so it is no start.

use super::slice::{Inputs, Node, NodeId, Scope};
use super::summary::{Advance, Summary};
use crate::frontend::ir::BinaryOp;

/// An address with more parts than this is not of so plain a form.
const MAX_PARTS: u32 = 200;
const MAX_TERMS: usize = 64;

/// One product in an address that is written as a sum of products.
#[derive(Clone, Copy, Default)]
struct Term {
    /// The product of its constant factors.
    scale: i64,
    /// A bit for each argument among its factors.
    arguments: u64,
    /// Whether a size of the launch is a factor.
    has_size: bool,
    /// Whether an id, an iteration or data is a factor.
    varies: bool,
    has_first_id: bool,
}

/// A bit for each argument that addresses use, and use only as a start or as a step.
pub(super) fn starts_and_steps(summary: &Summary) -> u64 {
    let mut small = 0;
    let mut others = 0;
    for access in &summary.accesses {
        let arguments = summary.slice.inputs(access.offset).arguments;
        if arguments == 0 {
            continue;
        }
        let mut expansion = Expansion { summary, parts_left: MAX_PARTS, hidden: 0 };
        let Some(terms) = expansion.terms(access.offset) else {
            others |= arguments;
            continue;
        };
        let sizes = expansion.hidden | sizes(&terms, access.span.start);
        others |= sizes;
        for term in terms {
            small |= term.arguments & !sizes;
        }
    }
    small & !others
}

/// The arguments that one address uses as sizes. `constant` is added to its terms.
fn sizes(terms: &[Term], constant: i64) -> u64 {
    let is_constant = |term: &Term| !term.varies && !term.has_size && term.arguments == 0;
    let counts_back = constant < 0 || terms.iter().any(|term| is_constant(term) && term.scale < 0);
    let is_fixed = terms.iter().all(|term| !term.varies);
    let step = step(terms);
    let mut sizes = 0;
    for term in terms {
        if term.varies {
            sizes |= term.arguments & !step;
            continue;
        }
        // In `x[start + i - 1]` the constant belongs to the id beside the argument.
        let is_beside = |other: &Term| other.varies && other.arguments & !step == 0 && other.scale == term.scale;
        let is_end = counts_back && (term.arguments == step || !terms.iter().any(is_beside));
        let is_row_of_matrix = is_fixed && !term.arguments.is_power_of_two();
        if is_end || is_row_of_matrix {
            sizes |= term.arguments;
        }
    }
    sizes
}

/// The argument that is the distance between neighbouring elements, if one is.
fn step(terms: &[Term]) -> u64 {
    let varying = terms.iter().filter(|term| term.varies && !term.has_size);
    let shortest = varying.min_by_key(|term| (term.arguments.count_ones(), !term.has_first_id));
    match shortest {
        Some(term) if term.arguments.is_power_of_two() => term.arguments,
        _ => 0,
    }
}

struct Expansion<'a> {
    summary: &'a Summary,
    parts_left: u32,
    /// The arguments inside factors that are neither sums nor products, such as a divisor.
    hidden: u64,
}

impl Expansion<'_> {
    fn terms(&mut self, node: NodeId) -> Option<Vec<Term>> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        let slice = &self.summary.slice;
        let inputs = slice.inputs(node);
        let whole = Term {
            scale: 1,
            arguments: 0,
            has_size: matches!(slice.node(node), Node::GlobalSize(_) | Node::LocalSize(_)),
            varies: slice.scope(node) != Scope::LAUNCH,
            has_first_id: inputs.ids & 1 != 0,
        };
        let terms = match slice.node(node) {
            Node::Argument(index) => vec![Term { arguments: Inputs::argument_bit(index as usize), ..whole }],
            Node::Signed(inner, _) | Node::Unsigned(inner, _) => self.terms(inner)?,
            Node::Integer(scale) => vec![Term { scale, ..whole }],
            Node::Binary(BinaryOp::Add, a, b) | Node::Select(_, a, b) => [self.terms(a)?, self.terms(b)?].concat(),
            Node::Binary(BinaryOp::Sub, a, b) => [self.terms(a)?, scaled(&self.terms(b)?, -1)].concat(),
            Node::Binary(BinaryOp::Mul, a, b) => products(&self.terms(a)?, &self.terms(b)?),
            Node::Binary(BinaryOp::Shl, value, amount) => match slice.node(amount) {
                Node::Integer(amount @ 0..63) => scaled(&self.terms(value)?, 1 << amount),
                _ => self.hide(node, whole),
            },
            Node::Carried(id, index) => {
                let carried = self.summary.loops[id as usize].carried[index as usize];
                let Advance::By(step) = carried.advance else { return Some(self.hide(node, whole)) };
                let iteration = Term { scale: 1, varies: true, ..Term::default() };
                [self.terms(carried.start)?, products(&self.terms(step)?, &[iteration])].concat()
            }
            _ => self.hide(node, whole),
        };
        (terms.len() <= MAX_TERMS).then_some(terms)
    }

    fn hide(&mut self, node: NodeId, whole: Term) -> Vec<Term> {
        self.hidden |= self.summary.slice.inputs(node).arguments;
        vec![whole]
    }
}

fn scaled(terms: &[Term], scale: i64) -> Vec<Term> {
    products(terms, &[Term { scale, ..Term::default() }])
}

fn products(first: &[Term], second: &[Term]) -> Vec<Term> {
    let mut products = Vec::new();
    for a in first {
        for b in second {
            products.push(Term {
                scale: a.scale.wrapping_mul(b.scale),
                arguments: a.arguments | b.arguments,
                has_size: a.has_size || b.has_size,
                varies: a.varies || b.varies,
                has_first_id: a.has_first_id || b.has_first_id,
            });
        }
    }
    products
}
