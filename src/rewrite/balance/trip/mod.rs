//! Shows, on the IR, that the trips of a loop may run in any order.
//!
//! The helpers have been inlined and the variables taken out of memory. So all that passes from one trip to the next
//! is a phi of the loop's header, or is in memory that a trip writes.

mod accesses;
mod conflicts;
mod extrema;
mod flags;
mod graph;
mod groups;
mod offsets;
mod places;
mod reductions;
mod retries;
mod skipping;
mod terms;

use indexmap::IndexMap;

use self::accesses::Action;
use self::graph::LoopGraph;
pub use self::groups::{WITHIN_GROUP, check_groups};
use self::offsets::Offsets;
pub use self::reductions::Reducer;
use self::terms::Terms;
use super::cut::{Cut, UNCOUNTED};
use super::elements::Element;
use super::labelled::{LabelledIr, Owner};
use crate::frontend::ir::{Kind, Op, Relation, Type};
use crate::frontend::typed::{self, Number, TypedTree};
use crate::rewrite::facts::Objection;

/// What has been shown of a loop.
pub struct Independence {
    /// All that a trip leaves for the next.
    pub carried: IndexMap<Owner, Carry>,
    /// Which side of the condition counts the trips: 0 for the left.
    pub counting_side: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Carry {
    /// Every trip adds this to it.
    Counter(i64),
    Reduction(Reducer),
}

/// The loop in the IR, and what is known of its values.
struct Trip<'a> {
    labelled: &'a LabelledIr,
    tree: &'a TypedTree,
    elements: &'a [Element],
    graph: &'a LoopGraph<'a>,
    terms: &'a Terms,
    offsets: Offsets<'a>,
}

pub fn analyse(
    tree: &TypedTree,
    cut: &Cut,
    elements: &[Element],
    labelled: &LabelledIr,
) -> Result<Independence, Objection> {
    let at_loop = |reason: &str| Objection { token: tree[cut.node].tokens.start, reason: reason.into() };
    let graph = LoopGraph::new(labelled.kernel(), tree[cut.node].tokens.start).map_err(at_loop)?;
    let accesses = accesses::find(tree, &graph, labelled)?;
    let terms = Terms::new(&graph, &accesses);
    let trip = Trip { labelled, tree, elements, graph: &graph, terms: &terms, offsets: Offsets::new(&graph, &terms) };

    let counting_side = trip.counting_side().map_err(at_loop)?;
    let mut carried = IndexMap::new();
    let mut forgiving = Vec::new();
    for phi in graph.phis(graph.header) {
        let Some(owner) = labelled.owner(phi) else {
            return Err(at_loop("a temporary passes from one edge to the next"));
        };
        if owner == Owner::Other {
            forgiving.push(phi);
            continue;
        }
        let carry = trip.carry(phi, owner).filter(|_| !carried.contains_key(&owner));
        let carry = carry.ok_or_else(|| trip.carry_objection(cut, owner))?;
        if matches!(carry, Carry::Reduction(_)) && skipping::guards_unsafe_work(&graph, &terms, phi) {
            let reason = "lets an edge skip a read or a loop that might not be safe for it; do that before the test";
            return Err(trip.objection_about(cut, owner, reason));
        }
        if matches!(carry, Carry::Reduction(Reducer::Or | Reducer::Flag(_))) {
            forgiving.push(phi);
        }
        carried.insert(owner, carry);
    }

    for (index, element) in elements.iter().enumerate() {
        let Some(&Carry::Reduction(operation)) = carried.get(&Owner::Element(index)) else {
            return Err(trip.carry_objection(cut, Owner::Element(index)));
        };
        // The other operations start from a neutral value, but these must read the element before the first trip.
        let mut mentions = accesses.iter().filter(|access| access.action == Action::Element(index));
        if operation.is_extremum() && !mentions.any(|mention| graph.runs_in_every_trip(mention.instruction)) {
            let reason = "is reached only under a condition; keep the minimum or maximum in a variable";
            let token = tree[element.mentions[0]].tokens.start;
            return Err(Objection { token, reason: format!("`{}` {reason}", element.buffer) });
        }
    }
    conflicts::check(&trip, &accesses, &forgiving)?;
    Ok(Independence { carried, counting_side })
}

impl Trip<'_> {
    /// The loop must go on while a counter is below a bound that no trip changes.
    fn counting_side(&self) -> Result<usize, &'static str> {
        let test = self.graph.defining(self.graph.exit_condition).ok_or(UNCOUNTED)?;
        let Op::Compare(comparison) = test.op else { return Err(UNCOUNTED) };
        let sides: &[usize] = match comparison.relation {
            Relation::Less | Relation::LessOrEqual => &[0],
            Relation::Greater | Relation::GreaterOrEqual => &[1],
            Relation::NotEqual => &[0, 1],
            Relation::Equal | Relation::Other => &[],
        };
        let counts = |&side: &usize| {
            let operand = test.operands[side];
            operand.ty.kind == Kind::Integer && self.offsets.rises_by_one(operand)
        };
        let side = sides.iter().copied().find(counts).ok_or(UNCOUNTED)?;
        if !self.terms.of(test.operands[1 - side].value).is_fixed() {
            return Err("the loop's bound may change from one trip to the next");
        }
        Ok(side)
    }

    fn carry(&self, phi: usize, owner: Owner) -> Option<Carry> {
        let ty = match owner {
            Owner::Variable(variable) => self.tree.type_of_variable(variable),
            Owner::Element(index) => self.tree.type_of(self.elements[index].mentions[0]),
            Owner::Other => return None,
        };
        let number = whole_number(ty, self.graph.function.instructions[phi].ty)?;
        match self.offsets.step(phi) {
            Some(step) if matches!(owner, Owner::Variable(_)) => Some(Carry::Counter(step)),
            _ => {
                // The parts of an element start from a neutral value, and what a flag does may rest on its first.
                let as_flag =
                    || flags::recognise(self.graph, phi, number).filter(|_| matches!(owner, Owner::Variable(_)));
                reductions::recognise(self.graph, self.terms, phi, number).or_else(as_flag).map(Carry::Reduction)
            }
        }
    }

    fn carry_objection(&self, cut: &Cut, owner: Owner) -> Objection {
        let fact = match owner {
            Owner::Variable(_) => "carries a value from one edge to the next",
            Owner::Element(_) => "is written at one place by every edge",
            Owner::Other => "passes from one edge to the next",
        };
        let reason = format!("{fact}, and is not a sum, minimum, maximum or flag that is the same in any order");
        self.objection_about(cut, owner, &reason)
    }

    /// The owner's name is the subject of `reason`.
    fn objection_about(&self, cut: &Cut, owner: Owner, reason: &str) -> Objection {
        let tree = self.tree;
        let (node, subject) = match owner {
            Owner::Variable(variable) => {
                let mention = tree.within(cut.body).find(|&node| tree.kind(node) == typed::NodeKind::Mention(variable));
                (mention.unwrap_or(cut.node), format!("`{}`", tree[variable].name))
            }
            Owner::Element(index) => {
                let Element { mentions, buffer } = &self.elements[index];
                (mentions[0], format!("`{buffer}`"))
            }
            Owner::Other => (cut.node, "a value".into()),
        };
        Objection { token: tree[node].tokens.start, reason: format!("{subject} {reason}") }
    }
}

/// The type of a variable, if a phi of this type holds all of it as it is declared.
fn whole_number(declared: &typed::Type, held: Type) -> Option<Number> {
    let number = declared.number()?;
    let kind = if number.is_float() { Kind::Float } else { Kind::Integer };
    // A vector of three takes the room of four.
    let room = number.lanes.next_power_of_two();
    let has_all_lanes = [number.lanes, room].contains(&held.lanes.into());
    (held.kind == kind && has_all_lanes && u64::from(held.bits) * room == declared.bytes * 8).then_some(number)
}
