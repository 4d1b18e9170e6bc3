//! The bytes that each instruction moves, and the accesses that they form.

use super::arena::ZERO;
use super::{Base, Slicer, Symbol};
use crate::builtins::{Extent, PointerUse};
use crate::frontend::Position;
use crate::frontend::ir::{BinaryOp, Callee, Instruction, Kind, Op, Space, Type};
use crate::workload::operations::Operation;
use crate::workload::slice::{Node, NodeId};
use crate::workload::summary::Access;

/// Only the host knows the format of an image, so a pixel is taken as four floats.
const PIXEL_BYTES: u64 = 16;
/// Loads and stores at constant distances within one block of this many bytes form one access.
const NEIGHBOURHOOD_BYTES: i64 = 128;

/// The region, the buffer, the variable offset and the neighbourhood.
pub type AccessKey = (usize, usize, NodeId, i64);

/// Bytes read or written at one address.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub base: Base,
    pub offset: NodeId,
    pub bytes: u64,
    pub writes: bool,
    pub is_image: bool,
}

impl Slicer<'_> {
    pub(super) fn moves(&mut self, instruction: &Instruction, symbols: &[Symbol]) -> Vec<Move> {
        let operands = &instruction.operands;
        let callee = match &instruction.op {
            Op::Load => {
                return vec![Move { bytes: instruction.ty.bytes(), ..Move::at(symbols[0], operands[0].ty, false) }];
            }
            Op::Store => {
                return vec![Move { bytes: operands[0].ty.bytes(), ..Move::at(symbols[1], operands[1].ty, true) }];
            }
            Op::Builtin { callee, .. } => callee,
            _ => return Vec::new(),
        };
        let mut moves = Vec::new();
        for pointer in callee.builtin.into_iter().flat_map(|builtin| builtin.pointers) {
            let Some(moved) = self.builtin_move(pointer, callee, instruction, symbols) else { continue };
            if pointer.reads {
                moves.push(Move { writes: false, ..moved });
            }
            if pointer.writes {
                moves.push(Move { writes: true, ..moved });
            }
        }
        moves
    }

    /// The bytes that a builtin touches through one argument.
    fn builtin_move(
        &mut self,
        pointer: &PointerUse,
        callee: &Callee,
        call: &Instruction,
        symbols: &[Symbol],
    ) -> Option<Move> {
        let operands = &call.operands;
        let pointer_type = operands.get(pointer.argument)?.ty;
        if !matches!(pointer_type.kind, Kind::Pointer(_) | Kind::Image | Kind::Pipe) {
            return None;
        }
        let mut moved = Move::at(symbols[pointer.argument], pointer_type, pointer.writes);
        let vector = if pointer.writes { operands[0].ty } else { call.ty };
        // Where the pointer is the start of an array: the index into it, and the bytes of one step.
        let mut indexed = None;
        match pointer.extent {
            Extent::LikeResult => moved.bytes = call.ty.bytes(),
            Extent::IntPerLane => moved.bytes = 4 * u64::from(call.ty.lanes),
            // An atomic instruction has no symbol, and its second operand is the value.
            Extent::Pointee => moved.bytes = callee.pointee_bytes.or(operands.get(1).map(|value| value.ty.bytes()))?,
            Extent::Bytes(count) => moved.bytes = operands.get(count)?.integer()?.unsigned_abs(),
            Extent::Vector { index } => {
                moved.bytes = vector.bytes();
                indexed = Some((symbols.get(index)?.node(), moved.bytes));
            }
            Extent::HalfVector { index, aligned } => {
                moved.bytes = 2 * u64::from(vector.lanes);
                let room = if aligned { moved.bytes.next_power_of_two() } else { moved.bytes };
                indexed = Some((symbols.get(index)?.node(), room));
            }
            Extent::Pixel => {
                moved.bytes = PIXEL_BYTES;
                // A sampler stands between the image and the coordinates.
                let slot = if operands.get(1)?.ty.kind == Kind::Other { 2 } else { 1 };
                moved.offset = self.pixel_offset(*symbols.get(slot)?, operands[slot].ty);
            }
            Extent::SubGroupBlock => {
                moved.bytes = if pointer.writes { operands.last()?.ty.bytes() } else { call.ty.bytes() };
                if moved.is_image {
                    moved.offset = self.pixel_offset(*symbols.get(1)?, operands[1].ty);
                }
                indexed = Some((self.sub_group_local_id(), moved.bytes));
            }
            Extent::Elements { .. } | Extent::Unsized => return None,
        }
        if pointer_type.kind == Kind::Pipe {
            // Packets lie one after another.
            indexed = Some((self.global_linear_id(), moved.bytes));
        }
        if let Some((index, step)) = indexed {
            moved.offset = self.offset_by(moved.offset, index, step as i64);
        }
        Some(moved)
    }

    /// Gives the access that it belongs to, if it has one.
    pub(super) fn record_move(&mut self, moved: Move, region: usize, position: Position) -> Option<usize> {
        let access = self.count_move(moved, region, position);
        self.trace_move(moved, region, access);
        access
    }

    fn count_move(&mut self, moved: Move, region: usize, position: Position) -> Option<usize> {
        let Move { base, offset, bytes, writes, is_image } = moved;
        let space = match base {
            Base::Buffer(_, space) | Base::Scratch(space, _) => space,
            Base::Structure(_) => return None,
        };
        let operation = match (space, writes) {
            (Space::Global | Space::Generic, false) => Operation::GlobalReadBytes,
            (Space::Global | Space::Generic, true) => Operation::GlobalWriteBytes,
            (Space::Constant, _) => Operation::ConstantReadBytes,
            (Space::Local, false) => Operation::LocalReadBytes,
            (Space::Local, true) => Operation::LocalWriteBytes,
            (Space::Private, _) => Operation::PrivateBytes,
        };
        self.work_at(region, position)[operation] += bytes as f64;
        let Base::Buffer(buffer, _) = base else { return None };

        let (offset, start) = match self.arena.node(offset) {
            Node::Integer(start) => (ZERO, start),
            Node::Binary(BinaryOp::Add, variable, constant) => match self.arena.node(constant) {
                Node::Integer(start) => (variable, start),
                _ => (offset, 0),
            },
            _ => (offset, 0),
        };
        let end = start.saturating_add_unsigned(bytes);
        let summary = &mut self.summary;
        let key = (region, buffer, offset, start.div_euclid(NEIGHBOURHOOD_BYTES));
        let index = *self.accesses.entry(key).or_insert_with(|| {
            summary.regions[region].accesses.push(summary.accesses.len());
            summary.accesses.push(Access {
                position,
                buffer,
                region,
                offset,
                span: start..end,
                instructions: 0,
                read_bytes: 0,
                write_bytes: 0,
                is_image,
            });
            summary.accesses.len() - 1
        });
        let access = &mut summary.accesses[index];
        access.span = access.span.start.min(start)..access.span.end.max(end);
        access.instructions += 1;
        let total = if writes { &mut access.write_bytes } else { &mut access.read_bytes };
        *total = total.saturating_add(bytes);
        Some(index)
    }

    /// Takes an image to be as wide and as high as the launch.
    fn pixel_offset(&mut self, coordinates: Symbol, ty: Type) -> NodeId {
        let mut pixel = ZERO;
        let mut pitch = self.arena.integer(1);
        for dimension in 0..ty.lanes.min(3) as usize {
            let coordinate = coordinates.lanes[dimension];
            let coordinate = match ty.kind {
                Kind::Float => self.arena.add(Node::ToInteger(coordinate)),
                _ => self.arena.read(coordinate, ty.bits, false),
            };
            let scaled = self.arena.binary(BinaryOp::Mul, coordinate, pitch);
            let size = self.arena.add(Node::GlobalSize(dimension as u8));
            pixel = self.arena.binary(BinaryOp::Add, pixel, scaled);
            pitch = self.arena.binary(BinaryOp::Mul, size, pitch);
        }
        self.offset_by(ZERO, pixel, PIXEL_BYTES as i64)
    }
}

impl Move {
    /// No bytes yet, at the place that a pointer of this type points to.
    pub fn at(pointer: Symbol, ty: Type, writes: bool) -> Move {
        // A pointer that was itself loaded has no known buffer, but its type has a space.
        let base = pointer.base.unwrap_or(Base::Scratch(ty.space().unwrap_or(Space::Global), 0));
        Move { base, offset: pointer.node(), bytes: 0, writes, is_image: ty.kind == Kind::Image }
    }

    pub fn is_local(&self) -> bool {
        matches!(self.base, Base::Scratch(Space::Local, _))
    }
}
