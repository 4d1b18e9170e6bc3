//! The types of the typed tree, with every `typedef` resolved.

use super::{TypeId, TypedTree};
use crate::frontend::ir::Space;

pub struct Type {
    pub shape: Shape,
    /// Where a place of this type lies.
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
    /// On a device with 64-bit addresses. No other needs more.
    pub bytes: u64,
    pub alignment: u64,
    /// How the source would declare `@` with this type, less its outermost qualifiers.
    pub(super) declaration: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Void,
    /// An enumeration has the shape of the integer that holds it.
    Number(Number),
    Pointer(TypeId),
    Array(TypeId),
    /// A structure or a union.
    Record {
        has_pointers: bool,
    },
    Event,
    /// An image, a sampler, a pipe and the rest.
    Other,
}

/// A scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    /// As OpenCL spells it, such as `uint`, `bool` or `size_t`.
    pub element: &'static str,
    pub lanes: u64,
}

impl Number {
    pub fn is_float(self) -> bool {
        matches!(self.element, "half" | "float" | "double")
    }

    pub fn is_unsigned(self) -> bool {
        self.element.starts_with('u') || matches!(self.element, "size_t" | "bool")
    }

    pub fn name(self) -> String {
        if self.lanes == 1 { self.element.into() } else { format!("{}{}", self.element, self.lanes) }
    }
}

impl Type {
    pub fn number(&self) -> Option<Number> {
        match self.shape {
            Shape::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.shape, Shape::Pointer(_))
    }

    /// Whether [`Type::declare`] can spell it.
    pub fn has_name(&self) -> bool {
        !self.declaration.contains("(unnamed") && !self.declaration.contains("(anonymous")
    }

    /// Declares `name` with this type, less its outermost qualifiers. An empty name gives the type for a cast.
    pub fn declare(&self, name: &str) -> String {
        let declaration = match self.shape {
            Shape::Void => format!("void {name}"),
            // The builtin name means the same in every scope, which the name of a `typedef` need not.
            Shape::Number(number) => format!("{} {name}", number.name()),
            _ => self.declaration.replacen('@', name, 1),
        };
        declaration.trim_end().into()
    }
}

impl TypedTree {
    /// The type itself, or that of its innermost elements if it is an array.
    pub fn without_arrays<'a>(&'a self, mut ty: &'a Type) -> &'a Type {
        while let Shape::Array(element) = ty.shape {
            ty = &self[element];
        }
        ty
    }

    pub fn pointee(&self, ty: &Type) -> Option<&Type> {
        match ty.shape {
            Shape::Pointer(pointee) => Some(&self[pointee]),
            _ => None,
        }
    }
}
