//! Tells the starts and the steps among the arguments from the pitches, by the shape of the addresses.
//!
//! In `x[i * step + start]` nothing fills the gaps between two values of `i`, so the factor is a step.
//! In `a[y * pitch + x]` something does, so the factor is the length of a row.

use super::slice::{Inputs, Node, NodeId, Scope};
use super::summary::{Advance, Summary};
use crate::frontend::ir::BinaryOp;

/// An address with more parts than this is not of so plain a form.
const MAX_PARTS: u32 = 200;
const MAX_TERMS: usize = 64;

/// One product in an address that is written as a sum of products.
#[derive(Clone, Copy, Default)]
struct Term {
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
        let step = step(&terms);
        small |= step;
        others |= expansion.hidden;
        for term in terms {
            if term.varies {
                others |= term.arguments & !step;
            } else {
                small |= term.arguments;
            }
        }
    }
    small & !others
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
            arguments: 0,
            has_size: matches!(slice.node(node), Node::GlobalSize(_) | Node::LocalSize(_)),
            varies: slice.scope(node) != Scope::LAUNCH,
            has_first_id: inputs.ids & 1 != 0,
        };
        let terms = match slice.node(node) {
            Node::Argument(index) => vec![Term { arguments: Inputs::argument_bit(index as usize), ..whole }],
            Node::Signed(inner, _) | Node::Unsigned(inner, _) => self.terms(inner)?,
            Node::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) | Node::Select(_, a, b) => {
                [self.terms(a)?, self.terms(b)?].concat()
            }
            Node::Binary(BinaryOp::Mul, a, b) => products(&self.terms(a)?, &self.terms(b)?),
            Node::Binary(BinaryOp::Shl, value, amount) if slice.inputs(amount).arguments == 0 => self.terms(value)?,
            Node::Carried(id, index) => {
                let carried = self.summary.loops[id as usize].carried[index as usize];
                let Advance::By(step) = carried.advance else { return Some(self.hide(node, whole)) };
                let iteration = Term { varies: true, ..Term::default() };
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

fn products(first: &[Term], second: &[Term]) -> Vec<Term> {
    let mut products = Vec::new();
    for a in first {
        for b in second {
            products.push(Term {
                arguments: a.arguments | b.arguments,
                has_size: a.has_size || b.has_size,
                varies: a.varies || b.varies,
                has_first_id: a.has_first_id || b.has_first_id,
            });
        }
    }
    products
}
