//! Recognises a minimum or a maximum that is written with a comparison, as in `if (value < least) least = value`.

use rustc_hash::FxHashSet;

use super::graph::Controlled;
use super::reductions::{Chain, Reducer, Replacement};
use crate::frontend::ir::{Cast, Instruction, Op, Operand, Relation, Value};

/// A branch on a comparison of the carried value with a candidate.
struct Test {
    branch: usize,
    /// Both have the carried type.
    held: Operand,
    candidate: Operand,
    /// Whether the comparison is true when the candidate is the smaller.
    is_less: bool,
}

/// What each branch among `tests` does. Together they must explain all the `replacements`.
pub fn by_tests(chain: &Chain, tests: &[usize], replacements: &[Replacement]) -> Option<Vec<Reducer>> {
    let graph = chain.graph;
    let mut explained = vec![false; replacements.len()];
    let mut operations = Vec::new();
    for &branch in tests.iter().filter(|&&index| matches!(graph.function.instructions[index].op, Op::Branch)) {
        let test = read_test(chain, branch)?;
        let controlled = graph.controlled_by(branch);
        if !decides_nothing_else(chain, &test, &controlled) {
            return None;
        }
        let block = graph.block_of[branch];
        for (replacement, is_explained) in replacements.iter().zip(&mut explained) {
            if replacement.from != block && !controlled.blocks.contains(&replacement.from) {
                continue;
            }
            let is_taken_on = |side: usize| {
                let next = graph.function.blocks[block].successors[side];
                let is_direct = replacement.from == block && graph.block_of[replacement.phi] == next;
                is_direct || graph.edge_dominates(block, next, replacement.from)
            };
            let is_taken_if_true = is_taken_on(0);
            // A comparison with a NaN is false, and taking the NaN would start the search anew.
            let is_taken_if_false = is_taken_on(1) && !chain.number.is_float();
            if is_taken_if_true == is_taken_if_false || !is_same(chain, replacement.value, test.candidate) {
                return None;
            }
            operations.push(if test.is_less == is_taken_if_true { Reducer::Minimum } else { Reducer::Maximum });
            *is_explained = true;
        }
    }
    explained.into_iter().all(|is_explained| is_explained).then_some(operations)
}

fn read_test(chain: &Chain, branch: usize) -> Option<Test> {
    let comparison = chain.graph.defining(chain.graph.function.instructions[branch].operands[0].value)?;
    let Instruction { op: Op::Compare(how), operands, .. } = comparison else { return None };
    let is_held_left = chain.contains(operands[0].value);
    let (held, candidate) = if is_held_left { (operands[0], operands[1]) } else { (operands[1], operands[0]) };
    let is_less = match how.relation {
        Relation::Less | Relation::LessOrEqual => !is_held_left,
        Relation::Greater | Relation::GreaterOrEqual => is_held_left,
        _ => return None,
    };
    let test = Test { branch, held: chain.narrowed(held)?, candidate: chain.narrowed(candidate)?, is_less };
    chain.keeps_order(held.ty, how.unsigned).then_some(test)
}

/// The branch may only choose between the value that it compared and the candidate.
fn decides_nothing_else(chain: &Chain, test: &Test, controlled: &Controlled) -> bool {
    let graph = chain.graph;
    let block = graph.block_of[test.branch];
    let mut inside = controlled.blocks.iter().flat_map(|&inner| graph.function.blocks[inner].instructions.clone());
    if controlled.blocks.contains(&block) || inside.any(|index| graph.has_effect(index)) {
        return false;
    }
    let inner_phis: FxHashSet<usize> = controlled.blocks.iter().flat_map(|&inner| graph.phis(inner)).collect();
    let is_inner_phi = |value| matches!(value, Value::Instruction(index) if inner_phis.contains(&index));
    for &join in controlled.blocks.iter().chain([&controlled.join]) {
        for phi in graph.phis(join) {
            if !chain.contains(Value::Instruction(phi)) {
                if join == controlled.join && graph.is_decided(phi, test.branch, &controlled.blocks) {
                    return false;
                }
                continue;
            }
            let ways = graph.incoming(phi).filter(|(from, _)| *from == block || controlled.blocks.contains(from));
            let mut kept = ways.map(|(_, operand)| operand).filter(|operand| chain.contains(operand.value));
            if !kept.all(|operand| is_inner_phi(operand.value) || is_same(chain, operand, test.held)) {
                return false;
            }
        }
    }
    true
}

/// Whether an operand is this value of the carried type, perhaps widened, or widened and narrowed again.
fn is_same(chain: &Chain, operand: Operand, wanted: Operand) -> bool {
    let wide = match chain.graph.defining(operand.value) {
        Some(Instruction { op: Op::Cast(Cast::Truncate), operands, .. }) => operands[0],
        _ => operand,
    };
    [operand, wide]
        .into_iter()
        .filter_map(|operand| chain.narrowed(operand))
        .any(|narrow| chain.terms.are_equal(narrow, wanted))
}
