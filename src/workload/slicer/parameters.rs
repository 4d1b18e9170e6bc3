//! What the host gives a kernel beside plain parameters: the fields of structures, and numbers in constant memory.

use super::arena::ZERO;
use super::{Base, Slicer, Symbol};
use crate::frontend::ir::{BinaryOp, Field, Kind, Space, Type};
use crate::workload::slice::{Node, NodeId};

impl Slicer<'_> {
    /// The value of a load, where the host gives that.
    pub(super) fn given_value(&mut self, ty: Type, pointer: Symbol) -> Option<Symbol> {
        let Node::Integer(offset) = self.arena.node(pointer.node()) else { return None };
        let is_number = matches!(ty.kind, Kind::Integer | Kind::Float) && ty.lanes == 1 && ty.bits <= 64;
        match pointer.base? {
            Base::Structure(parameter) if ty.space().is_some() => Some(self.pointer_field(parameter, offset)),
            Base::Structure(parameter) if is_number => self.number_field(parameter, offset, ty).map(Symbol::scalar),
            Base::Buffer(_, Space::Constant) if is_number => {
                let (&global, _) = self.arrays.iter().find(|(_, base)| Some(**base) == pointer.base)?;
                let name = self.module.globals[global].setting.clone()?;
                Some(Symbol::scalar(self.argument(name, ty, false)))
            }
            _ => None,
        }
    }

    /// A pointer that was read from global memory leads to a buffer of its own.
    pub(super) fn loaded_pointer(&mut self, pointer: Symbol, data: NodeId) -> Symbol {
        let Some(Base::Buffer(holder, _)) = pointer.base else { return Symbol::scalar(data) };
        // Pointers from one place of a structure are taken for one buffer, and those from an array for rows of one.
        let fixed_place = match self.arena.node(pointer.node()) {
            Node::Integer(offset) => Some(offset),
            _ => None,
        };
        let base = match self.reached_buffers.get(&(holder, fixed_place)) {
            Some(&base) => base,
            None => {
                // The host must copy it, as it does the buffer that holds the pointer.
                let holder = self.summary.buffers[holder].as_ref().filter(|_| self.module.language.is_cpp());
                let name = holder.map(|holder| {
                    fixed_place.map_or_else(|| format!("{holder}[]"), |offset| format!("{holder}@{offset}"))
                });
                self.buffer(name, Space::Global)
            }
        };
        self.reached_buffers.insert((holder, fixed_place), base);
        Symbol { base: Some(base), ..Symbol::scalar(if fixed_place.is_some() { ZERO } else { data }) }
    }

    /// Makes an argument of each field that no load has, so that a launch may give all of them.
    pub(super) fn add_unused_fields(&mut self) {
        for parameter in self.summary.parameters.clone() {
            for field in parameter.fields.iter().filter(|field| matches!(field.ty.kind, Kind::Integer | Kind::Float)) {
                self.argument(format!("{}@{}", parameter.name, field.offset), field.ty, false);
            }
        }
    }

    fn pointer_field(&mut self, parameter: usize, offset: i64) -> Symbol {
        let name = Some(format!("{}@{offset}", self.summary.parameters[parameter].name));
        let base = match self.summary.buffers.iter().position(|known| *known == name) {
            Some(buffer) => Base::Buffer(buffer, Space::Global),
            None => self.buffer(name, Space::Global),
        };
        Symbol { base: Some(base), ..Symbol::NOTHING }
    }

    /// A copy of a structure reads neighbouring fields as one integer, and that is put together from them.
    fn number_field(&mut self, parameter: usize, offset: i64, ty: Type) -> Option<NodeId> {
        let parameter = &self.summary.parameters[parameter];
        let name = parameter.name.clone();
        let start = u64::try_from(offset).ok()?;
        if parameter.fields.is_empty() {
            return Some(self.argument(format!("{name}@{offset}"), ty, false));
        }
        let is_covered = |field: &&Field| (start..start + ty.bytes()).contains(&field.offset);
        let covered: Vec<Field> = parameter.fields.iter().filter(is_covered).copied().collect();
        match covered[..] {
            [] => return None,
            [field] if field.offset == start && field.ty == ty => {
                return Some(self.argument(format!("{name}@{offset}"), ty, false));
            }
            _ if ty.kind != Kind::Integer || covered.iter().any(|field| field.ty.kind != Kind::Integer) => return None,
            _ => {}
        }
        let mut joined = ZERO;
        for field in covered {
            let value = self.argument(format!("{name}@{}", field.offset), field.ty, false);
            let value = self.arena.read(value, field.ty.bits, true);
            let place = self.arena.integer(1 << (8 * (field.offset - start)));
            let placed = self.arena.binary(BinaryOp::Mul, value, place);
            joined = self.arena.binary(BinaryOp::Add, joined, placed);
        }
        Some(joined)
    }
}
