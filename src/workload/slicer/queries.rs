//! The values of ids and sizes.

use super::arena::ZERO;
use super::{Base, Slicer, Symbol};
use crate::builtins::Query;
use crate::frontend::ir::{BinaryOp, Kind, Type};
use crate::workload::GLOBAL_OFFSETS;
use crate::workload::slice::{Node, NodeId};

impl Slicer<'_> {
    pub(super) fn query(&mut self, query: Query, ty: Type, operands: &[Symbol]) -> Option<Symbol> {
        if let Query::Image(property) = query {
            return self.image_property(property, ty, operands.first()?.base?);
        }
        if !query.takes_dimension() {
            return self.flat_query(query).map(Symbol::scalar);
        }
        let dimension = operands.first()?.node();
        let node = match self.arena.node(dimension) {
            Node::Integer(dimension @ 0..3) => self.asked_query(query, dimension as u8),
            Node::Integer(_) => self.arena.integer(i64::from(!query.is_id() && query != Query::GlobalOffset)),
            _ => {
                let mut chosen = self.asked_query(query, 0);
                for other in 1..3 {
                    let number = self.arena.integer(other.into());
                    let answer = self.asked_query(query, other);
                    let is_asked = self.arena.add(Node::Equal(dimension, number));
                    chosen = self.arena.select(is_asked, answer, chosen);
                }
                chosen
            }
        };
        Some(Symbol::scalar(node))
    }

    /// The host knows these, so they are arguments of the launch.
    fn image_property(&mut self, property: &str, ty: Type, image: Base) -> Option<Symbol> {
        let Base::Buffer(image, _) = image else { return None };
        let image = self.summary.buffers[image].clone()?;
        let lanes = if property == "dim" { ["width", "height", "depth", "depth"] } else { [property; 4] };
        Some(Symbol::by_lane(ty, |lane| self.argument(format!("{image}.{}", lanes[lane]), ty, false)))
    }

    /// A query that names its dimension, which shows that the launch has that dimension.
    fn asked_query(&mut self, query: Query, dimension: u8) -> NodeId {
        if query.is_id() {
            self.summary.dimensions = self.summary.dimensions.max(usize::from(dimension) + 1);
        }
        let without_offset = self.dimension_query(query, dimension);
        // Local ids, groups and linear ids count from the launch's first work-item, whatever the offset.
        if !self.module.has_global_offset || !matches!(query, Query::GlobalId | Query::GlobalOffset) {
            return without_offset;
        }
        let size_type = Type { kind: Kind::Integer, bits: 64, lanes: 1 };
        let offset = self.argument(GLOBAL_OFFSETS[usize::from(dimension)].into(), size_type, true);
        self.arena.binary(BinaryOp::Add, without_offset, offset)
    }

    pub(super) fn dimension_query(&mut self, query: Query, dimension: u8) -> NodeId {
        let id = self.arena.add(Node::GlobalId(dimension));
        let global = self.arena.add(Node::GlobalSize(dimension));
        let local = self.arena.add(Node::LocalSize(dimension));
        match query {
            Query::GlobalId => id,
            Query::GlobalSize => global,
            Query::LocalSize | Query::EnqueuedLocalSize => local,
            Query::LocalId => self.arena.binary(BinaryOp::URem, id, local),
            Query::GroupId => self.arena.binary(BinaryOp::UDiv, id, local),
            Query::GroupCount => self.rounded_up_quotient(global, local),
            _ => ZERO,
        }
    }

    pub(super) fn flat_query(&mut self, query: Query) -> Option<NodeId> {
        Some(match query {
            Query::Dimensions => self.arena.add(Node::Dimensions),
            Query::GlobalLinearId => self.global_linear_id(),
            Query::LocalLinearId => self.local_linear_id(),
            Query::MaxSubGroupSize => self.sub_group_width(),
            Query::SubGroupSize => {
                let width = self.sub_group_width();
                let items = self.group_items();
                self.arena.extreme(width, items, false)
            }
            Query::SubGroupId => {
                let id = self.local_linear_id();
                let width = self.sub_group_width();
                self.arena.binary(BinaryOp::UDiv, id, width)
            }
            Query::SubGroupLocalId => self.sub_group_local_id(),
            Query::SubGroupCount => {
                let items = self.group_items();
                let width = self.sub_group_width();
                self.rounded_up_quotient(items, width)
            }
            _ => return None,
        })
    }

    fn sub_group_width(&mut self) -> NodeId {
        match self.required_sub_group {
            Some(width) => self.arena.integer(width as i64),
            None => self.arena.add(Node::SubGroupWidth),
        }
    }

    pub(super) fn sub_group_local_id(&mut self) -> NodeId {
        let id = self.local_linear_id();
        let width = self.sub_group_width();
        self.arena.binary(BinaryOp::URem, id, width)
    }

    pub(super) fn global_linear_id(&mut self) -> NodeId {
        self.linear_id(Query::GlobalId, Query::GlobalSize)
    }

    pub(super) fn local_linear_id(&mut self) -> NodeId {
        self.linear_id(Query::LocalId, Query::LocalSize)
    }

    pub(super) fn group_items(&mut self) -> NodeId {
        self.product_of_sizes(Query::LocalSize, 3)
    }

    /// An id flattened over all dimensions.
    fn linear_id(&mut self, id: Query, size: Query) -> NodeId {
        self.summary.dimensions = self.summary.dimensions.max(1);
        self.summary.has_linear_ids = true;
        let mut flat = ZERO;
        for dimension in 0..3 {
            let id = self.dimension_query(id, dimension);
            let pitch = self.product_of_sizes(size, dimension);
            let scaled = self.arena.binary(BinaryOp::Mul, id, pitch);
            flat = self.arena.binary(BinaryOp::Add, flat, scaled);
        }
        flat
    }

    fn product_of_sizes(&mut self, size: Query, dimensions: u8) -> NodeId {
        let mut product = self.arena.integer(1);
        for dimension in 0..dimensions {
            let size = self.dimension_query(size, dimension);
            product = self.arena.binary(BinaryOp::Mul, size, product);
        }
        product
    }

    fn rounded_up_quotient(&mut self, dividend: NodeId, divisor: NodeId) -> NodeId {
        let minus_one = self.arena.integer(-1);
        let slack = self.arena.binary(BinaryOp::Add, divisor, minus_one);
        let raised = self.arena.binary(BinaryOp::Add, dividend, slack);
        self.arena.binary(BinaryOp::UDiv, raised, divisor)
    }
}
