//! Comparisons of a float that the ids can make a NaN, as in `fabs(y) <= sqrt(r * r - x * x)`.

use indexmap::IndexSet;

use super::Slicer;
use crate::builtins::MathFunction::{Acos, Asin, Log, Log1p, Log2, Log10, Rsqrt, Sqrt};
use crate::builtins::{FloatTest, PairFunction};
use crate::frontend::ir::{Comparison, Relation, Type};
use crate::workload::slice::{Function, Node, NodeId};

/// Values with more parts than this are taken to be numbers.
const MAX_PARTS: usize = 128;

impl Slicer<'_> {
    /// Whether these come from the launch alone, one of them through a function that not every number is in the domain of.
    pub(super) fn may_be_nan(&self, values: &[NodeId]) -> bool {
        let mut parts: IndexSet<NodeId> = values.iter().copied().collect();
        let mut has_partial_function = false;
        let mut next = 0;
        while let Some(&part) = parts.get_index(next) {
            let node = self.arena.node(part);
            match node {
                Node::Data(..) | Node::Carried(..) | Node::AtExit(..) => return false,
                _ if next == MAX_PARTS => return false,
                Node::Function(Function::Math(Sqrt | Rsqrt | Log | Log2 | Log10 | Log1p | Asin | Acos), _)
                | Node::Pair(PairFunction::Power | PairFunction::Fmod, ..) => has_partial_function = true,
                _ => {}
            }
            parts.extend(node.operands());
            next += 1;
        }
        has_partial_function
    }

    /// A comparison that holds for a NaN is the opposite of one that does not.
    pub(super) fn compare_with_nans(&mut self, test: Comparison, ty: Type, a: NodeId, b: NodeId) -> NodeId {
        use FloatTest::*;
        let (ordered, opposite) = match test.relation {
            Relation::Less => (Less, GreaterOrEqual),
            Relation::LessOrEqual => (LessOrEqual, Greater),
            Relation::Greater => (Greater, LessOrEqual),
            Relation::GreaterOrEqual => (GreaterOrEqual, Less),
            Relation::Equal => (Equal, LessOrGreater),
            Relation::NotEqual => (LessOrGreater, Equal),
            Relation::Other => (Ordered, Ordered),
        };
        if test.holds_for_nan {
            let fails = self.float_test(opposite, ty, a, b);
            self.arena.not(fails)
        } else {
            self.float_test(ordered, ty, a, b)
        }
    }
}
