//! The slice expression for the value of each instruction.

use super::arena::{FALSE, TRUE, ZERO};
use super::{Base, Frame, MAX_LANES, Slicer, Symbol};
use crate::frontend::ir::{
    BinaryOp, Cast, Comparison, Instruction, Kind, Op, Operand, Relation, Space, Step, Type, Value,
};
use crate::workload::slice::{Node, NodeId, Scope};

impl Slicer<'_> {
    pub(super) fn symbol(&mut self, frame: &Frame, operand: &Operand) -> Symbol {
        if let Some(wide) = operand.wide {
            let lanes = &frame.function.wide_constants[wide as usize];
            let ty = Type { lanes: 1, ..operand.ty };
            let scalar = |lane: usize| Operand { value: lanes[lane], ty, wide: None };
            return Symbol::by_lane(operand.ty, |lane| self.symbol(frame, &scalar(lane)).node());
        }
        // Any other constant of more than four lanes is all zeros.
        match operand.value {
            Value::Instruction(index) => frame.values[index],
            Value::Parameter(index) => frame.arguments.get(index).copied().unwrap_or(Symbol::NOTHING),
            Value::Global(index) => Symbol { base: Some(self.array(index)), ..Symbol::NOTHING },
            Value::Integer(lanes) if is_condition(operand.ty) => {
                Symbol::by_lane(operand.ty, |lane| if lanes[lane % 4] == 0 { FALSE } else { TRUE })
            }
            Value::Integer(lanes) => Symbol::by_lane(operand.ty, |lane| self.arena.integer(lanes[lane % 4])),
            Value::Float(lanes) => Symbol::by_lane(operand.ty, |lane| self.arena.add(Node::float(lanes[lane % 4]))),
            // A constant vector whose first lane is undefined comes as undefined, whatever its other lanes are.
            Value::Undefined if operand.ty.kind == Kind::Float && operand.ty.lanes > 1 => {
                let unknown = self.arena.data_in(Scope::LAUNCH);
                Symbol::by_lane(operand.ty, |lane| if lane == 0 { FALSE } else { unknown })
            }
            Value::Undefined if is_condition(operand.ty) || operand.ty.kind == Kind::Float => Symbol::scalar(FALSE),
            Value::Undefined => Symbol::NOTHING,
        }
    }

    pub(super) fn value(&mut self, instruction: &Instruction, operands: &[Symbol]) -> Symbol {
        let ty = instruction.ty;
        let input_type = instruction.operands.first().map_or(ty, |operand| operand.ty);
        let lane_number =
            |slot: usize| instruction.operands[slot].integer().and_then(|lane| usize::try_from(lane).ok());
        let followed = match (&instruction.op, operands) {
            _ if ty.kind == Kind::Void => return Symbol::NOTHING,
            _ if ty.kind == Kind::Integer && ty.bits > 64 => None,
            (&Op::Binary(op), [a, b]) => Some(Symbol::by_lane(ty, |lane| {
                let result = self.arithmetic(op, ty, a.lanes[lane], b.lanes[lane]);
                self.arena.mark_as_int(result, instruction.int_multiple);
                result
            })),
            (Op::Negate, [a]) => {
                Some(Symbol::by_lane(ty, |lane| self.arithmetic(BinaryOp::FSub, ty, FALSE, a.lanes[lane])))
            }
            // A pointer is an offset here, so the start of a buffer would pass for null, or for that of another buffer.
            (&Op::Compare(test), [a, b])
                if are_apart(instruction, a, b) && matches!(test.relation, Relation::Equal | Relation::NotEqual) =>
            {
                Some(Symbol::scalar(if test.relation == Relation::Equal { FALSE } else { TRUE }))
            }
            (&Op::Compare(test), [a, b]) if test.relation != Relation::Other && input_type.bits > 1 => {
                Some(Symbol::by_lane(ty, |lane| self.compare(test, input_type, a.lanes[lane], b.lanes[lane])))
            }
            (&Op::Cast(cast), &[a]) => self.cast(cast, input_type, ty, a),
            (Op::Select, &[chooser, then, otherwise]) => Some(self.choose(ty, chooser, then, otherwise)),
            (Op::Alloca, _) => Some(Symbol { base: Some(self.scratch(Space::Private)), ..Symbol::NOTHING }),
            (Op::Address { offset, steps }, _) => Some(self.address(instruction, operands, *offset, steps)),
            (Op::Load, &[pointer]) => Some(self.load(ty, pointer)),
            (Op::Extract, [vector, _]) => {
                lane_number(1).and_then(|lane| vector.lanes.get(lane)).map(|&node| Symbol::scalar(node))
            }
            (Op::Insert, [vector, value, _]) => lane_number(2).map(|replaced| {
                Symbol::by_lane(ty, |lane| if lane == replaced { value.node() } else { vector.lanes[lane] })
            }),
            (Op::Shuffle(mask), [a, b]) if input_type.lanes as usize <= MAX_LANES => {
                Some(Symbol::by_lane(ty, |lane| {
                    let taken = mask[lane].max(0) as usize;
                    let width = input_type.lanes as usize;
                    if taken < width { a.lanes[taken] } else { b.lanes[taken - width] }
                }))
            }
            (Op::Builtin { callee, unsigned, .. }, _) => {
                callee.builtin.and_then(|builtin| self.builtin(builtin, *unsigned, instruction, operands))
            }
            _ => None,
        };
        followed.unwrap_or_else(|| self.unknown(ty, operands))
    }

    pub(super) fn choose(&mut self, ty: Type, chooser: Symbol, then: Symbol, otherwise: Symbol) -> Symbol {
        let chosen = Symbol::by_lane(ty, |lane| {
            let chooser = chooser.lanes[lane];
            let then = then.lanes[lane];
            let otherwise = otherwise.lanes[lane];
            if is_condition(ty) {
                self.arena.select_condition(chooser, then, otherwise)
            } else {
                self.arena.select(chooser, then, otherwise)
            }
        });
        Symbol { base: then.base.or(otherwise.base), ..chosen }
    }

    /// A value that depends on its operands in a way that is not followed.
    pub(super) fn unknown(&mut self, ty: Type, operands: &[Symbol]) -> Symbol {
        let nodes = operands.iter().flat_map(|operand| [operand.lanes[0], operand.lanes[1]]);
        let mut data = nodes.fold(ZERO, |data, node| self.arena.data(data, node));
        data = self.arena.data(data, data);
        Symbol::scalar(if is_condition(ty) { self.arena.add(Node::Equal(data, ZERO)) } else { data })
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, ty: Type, a: NodeId, b: NodeId) -> NodeId {
        use BinaryOp::*;
        let arena = &mut self.arena;
        if is_condition(ty) {
            let not_b = arena.not(b);
            return match op {
                And | Mul => arena.both(a, b),
                Or => arena.select_condition(a, TRUE, b),
                _ => arena.select_condition(a, not_b, b),
            };
        }
        if ty.bits == 64
            && let Some(widened) = arena.widening(op, a, b)
        {
            return widened;
        }
        let (a, b) = match op {
            SDiv | SRem | AShr => (arena.read(a, ty.bits, false), arena.read(b, ty.bits, false)),
            UDiv | URem | LShr => (arena.read(a, ty.bits, true), arena.read(b, ty.bits, true)),
            Shl => (a, arena.read(b, ty.bits, true)),
            _ => (a, b),
        };
        let result = arena.binary(op, a, b);
        if ty.kind == Kind::Float { arena.rounded(result, ty.bits) } else { result }
    }

    fn compare(&mut self, test: Comparison, ty: Type, mut a: NodeId, mut b: NodeId) -> NodeId {
        if ty.kind != Kind::Float {
            // Pointers are offsets here, and those may be negative.
            let unsigned = test.unsigned && ty.kind == Kind::Integer;
            a = self.arena.read(a, ty.bits, unsigned);
            b = self.arena.read(b, ty.bits, unsigned);
        } else if self.may_be_nan(&[a, b]) {
            return self.compare_with_nans(test, ty, a, b);
        }
        let (node, negated) = match test.relation {
            Relation::Less => (Node::Less(a, b), false),
            Relation::GreaterOrEqual => (Node::Less(a, b), true),
            Relation::Greater => (Node::Less(b, a), false),
            Relation::LessOrEqual => (Node::Less(b, a), true),
            Relation::Equal | Relation::Other => (Node::Equal(a, b), false),
            Relation::NotEqual => (Node::Equal(a, b), true),
        };
        let node = self.arena.add(node);
        if negated { self.arena.not(node) } else { node }
    }

    pub(super) fn cast(&mut self, cast: Cast, from: Type, to: Type, value: Symbol) -> Option<Symbol> {
        if cast == Cast::Reinterpret {
            return ((from.kind == Kind::Float) == (to.kind == Kind::Float) && from.lanes == to.lanes).then_some(value);
        }
        let arena = &mut self.arena;
        let unsigned = matches!(cast, Cast::ZeroExtend | Cast::UnsignedToFloat);
        Some(Symbol::by_lane(to, |lane| {
            let mut node = value.lanes[lane];
            if is_condition(from) {
                let set = arena.integer(if unsigned { 1 } else { -1 });
                node = arena.select(node, set, ZERO);
            } else if from.kind == Kind::Integer && cast != Cast::Truncate {
                node = arena.read(node, from.bits, unsigned);
                if unsigned && from.bits == 8 && matches!(arena.node(node), Node::Data(..)) {
                    // A byte of data reaches few places as an index, which is what makes a histogram's atomics meet.
                    let mask = arena.integer(0xff);
                    node = arena.binary(BinaryOp::And, node, mask);
                }
            }
            match cast {
                Cast::Truncate if is_condition(to) => {
                    let low = arena.read(node, 1, true);
                    arena.add(Node::Less(ZERO, low))
                }
                Cast::SignedToFloat | Cast::UnsignedToFloat | Cast::FloatToFloat => arena.rounded(node, to.bits),
                Cast::FloatToInteger if !matches!(arena.node(node), Node::Data(..)) => arena.add(Node::ToInteger(node)),
                _ => node,
            }
        }))
    }

    fn address(&mut self, instruction: &Instruction, operands: &[Symbol], offset: i64, steps: &[Step]) -> Symbol {
        let mut node = operands[0].node();
        for ((step, index), operand) in steps.iter().zip(&operands[1..]).zip(&instruction.operands[1..]) {
            // An index of 64 bits needs no reading: the product is taken modulo 2^64 anyway.
            let index =
                if operand.ty.bits < 64 { self.arena.read(index.node(), operand.ty.bits, false) } else { index.node() };
            node = self.offset_by(node, index, step.bytes);
            // Short arrays are records, such as the five unknowns of a cell, and not the problem's size.
            if let (Some(Base::Buffer(_, Space::Global)), Some(length @ 8..)) = (operands[0].base, step.length) {
                self.summary.longest_array = self.summary.longest_array.max(Some(length));
            }
        }
        let offset = self.arena.integer(offset);
        Symbol { base: operands[0].base, ..Symbol::scalar(self.arena.binary(BinaryOp::Add, node, offset)) }
    }

    /// `start` plus `index` times `bytes`.
    pub(super) fn offset_by(&mut self, start: NodeId, index: NodeId, bytes: i64) -> NodeId {
        let bytes = self.arena.integer(bytes);
        let scaled = self.arena.binary(BinaryOp::Mul, index, bytes);
        self.arena.binary(BinaryOp::Add, start, scaled)
    }

    fn load(&mut self, ty: Type, pointer: Symbol) -> Symbol {
        if let Some(given) = self.given_value(ty, pointer).or_else(|| self.stored_scalar(ty, pointer)) {
            return given;
        }
        // Two buffers hold different data at the same offset.
        let source = match pointer.base {
            Some(Base::Buffer(buffer, _)) => self.arena.integer(buffer as i64 + 1),
            Some(Base::Scratch(Space::Private, _)) => self.arena.add(Node::GlobalId(0)),
            _ => ZERO,
        };
        let data = Symbol::scalar(self.arena.add(Node::Data(pointer.node(), source)));
        match ty.space() {
            Some(Space::Global) => self.loaded_pointer(pointer, data.node()),
            _ if is_condition(ty) => self.unknown(ty, &[data]),
            _ => data,
        }
    }

    fn array(&mut self, index: usize) -> Base {
        if let Some(&base) = self.arrays.get(&index) {
            return base;
        }
        let global = &self.module.globals[index];
        let base = match global.space {
            Space::Local => self.local_array(&global.name, &global.sides, global.bytes),
            space => self.buffer(None, space),
        };
        self.arrays.insert(index, base);
        base
    }
}

/// Whether two compared pointers lead into different buffers, or one of them into a buffer and the other nowhere.
fn are_apart(comparison: &Instruction, a: &Symbol, b: &Symbol) -> bool {
    match (a.base, b.base) {
        (Some(Base::Buffer(first, _)), Some(Base::Buffer(second, _))) => first != second,
        // A pointer that was chosen or loaded may well be null.
        (Some(_), None) => comparison.operands[1].integer() == Some(0) && a.node() == ZERO,
        _ => false,
    }
}

fn is_condition(ty: Type) -> bool {
    ty.kind == Kind::Integer && ty.bits == 1
}
