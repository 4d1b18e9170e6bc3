//! Types and constants, and the fields of a structure that is passed by value.

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::*;
use inkwell::llvm_sys::{LLVMTypeKind, LLVMValueKind};

use super::Lowering;
use crate::frontend::ir::{Field, Kind, Operand, Space, Type, Value};

/// CUDA allows no more bytes of parameters than this.
const MAX_FIELDS: usize = 32_764;

impl Lowering<'_, '_> {
    pub(super) fn operand(&mut self, raw: LLVMValueRef) -> Operand {
        let mut operand = Operand { value: self.value(raw), ty: self.type_of(raw), wide: None };
        let is_listed =
            || unsafe { !LLVMIsAConstantDataVector(raw).is_null() || !LLVMIsAConstantVector(raw).is_null() };
        if operand.ty.lanes > 4 && is_listed() {
            let lanes = (0..operand.ty.lanes).map(|lane| self.value(unsafe { LLVMGetAggregateElement(raw, lane) }));
            let lanes = lanes.collect();
            operand.wide = Some(self.wide_constants.len() as u32);
            self.wide_constants.push(lanes);
        }
        operand
    }

    pub(super) fn value(&self, raw: LLVMValueRef) -> Value {
        use LLVMValueKind::*;
        if let Some(&value) = self.values.get(&raw) {
            return value;
        }
        let ty = self.type_of(raw);
        unsafe {
            match LLVMGetValueKind(raw) {
                LLVMConstantIntValueKind if ty.bits <= 64 => Value::Integer([LLVMConstIntGetSExtValue(raw); 4]),
                LLVMConstantFPValueKind => Value::Float([LLVMConstRealGetDouble(raw, &mut 0); 4]),
                LLVMConstantPointerNullValueKind => Value::Integer([0; 4]),
                // An element of a global array stands for the array.
                LLVMConstantExprValueKind => self.value(LLVMGetOperand(raw, 0)),
                LLVMConstantAggregateZeroValueKind | LLVMConstantDataVectorValueKind | LLVMConstantVectorValueKind
                    if ty.kind != Kind::Other =>
                {
                    let lane = |lane: usize| self.value(LLVMGetAggregateElement(raw, (lane as u32).min(ty.lanes - 1)));
                    match ty.kind {
                        Kind::Float if lane(0) == Value::Undefined => Value::Undefined,
                        Kind::Float => Value::Float(std::array::from_fn(|index| match lane(index) {
                            Value::Float(lanes) => lanes[0],
                            _ => 0.0,
                        })),
                        _ => Value::Integer(std::array::from_fn(|index| match lane(index) {
                            Value::Integer(lanes) => lanes[0],
                            _ => 0,
                        })),
                    }
                }
                _ => Value::Undefined,
            }
        }
    }

    pub(super) fn type_of(&self, value: LLVMValueRef) -> Type {
        self.plain_type(unsafe { LLVMTypeOf(value) })
    }

    pub(super) fn plain_type(&self, ty: LLVMTypeRef) -> Type {
        use LLVMTypeKind::*;
        let scalar = |kind, bits| Type { kind, bits, lanes: 1 };
        unsafe {
            match LLVMGetTypeKind(ty) {
                LLVMIntegerTypeKind => scalar(Kind::Integer, LLVMGetIntTypeWidth(ty)),
                LLVMHalfTypeKind | LLVMBFloatTypeKind => scalar(Kind::Float, 16),
                LLVMFloatTypeKind => scalar(Kind::Float, 32),
                LLVMDoubleTypeKind => scalar(Kind::Float, 64),
                LLVMPointerTypeKind => {
                    let space = if self.language.is_cpp() { Space::with_ptx_number } else { Space::with_number };
                    scalar(Kind::Pointer(space(LLVMGetPointerAddressSpace(ty))), 64)
                }
                LLVMVectorTypeKind => Type { lanes: LLVMGetVectorSize(ty), ..self.plain_type(LLVMGetElementType(ty)) },
                LLVMTargetExtTypeKind if std::ffi::CStr::from_ptr(LLVMGetTargetExtTypeName(ty)) == c"spirv.Image" => {
                    scalar(Kind::Image, 64)
                }
                LLVMTargetExtTypeKind if std::ffi::CStr::from_ptr(LLVMGetTargetExtTypeName(ty)) == c"spirv.Pipe" => {
                    scalar(Kind::Pipe, 64)
                }
                LLVMStructTypeKind | LLVMArrayTypeKind => {
                    scalar(Kind::Other, u32::try_from(self.bytes(ty).saturating_mul(8)).unwrap_or(u32::MAX))
                }
                LLVMVoidTypeKind => scalar(Kind::Void, 0),
                _ => scalar(Kind::Other, 64),
            }
        }
    }

    pub(super) fn bytes(&self, ty: LLVMTypeRef) -> u64 {
        unsafe { if LLVMTypeIsSized(ty) == 0 { 0 } else { LLVMABISizeOfType(self.layout, ty) } }
    }

    /// The structure behind a parameter of C++ that is passed by value.
    pub(super) fn passed_structure(&self, function: LLVMValueRef, index: usize) -> Option<LLVMTypeRef> {
        let by_value = Attribute::get_named_enum_kind_id("byval");
        let attribute = unsafe { LLVMGetEnumAttributeAtIndex(function, index as u32 + 1, by_value) };
        (self.language.is_cpp() && !attribute.is_null()).then(|| unsafe { LLVMGetTypeAttributeValue(attribute) })
    }

    pub(super) fn add_fields(&self, ty: LLVMTypeRef, offset: u64, fields: &mut Vec<Field>) {
        unsafe {
            match LLVMGetTypeKind(ty) {
                LLVMTypeKind::LLVMStructTypeKind => {
                    for field in 0..LLVMCountStructElementTypes(ty) {
                        let start = offset + LLVMOffsetOfElement(self.layout, ty, field);
                        self.add_fields(LLVMStructGetTypeAtIndex(ty, field), start, fields);
                    }
                }
                LLVMTypeKind::LLVMArrayTypeKind | LLVMTypeKind::LLVMVectorTypeKind => {
                    let element = LLVMGetElementType(ty);
                    let step = self.bytes(element).max(1);
                    for start in (0..self.bytes(ty).min(MAX_FIELDS as u64)).step_by(step as usize) {
                        if fields.len() < MAX_FIELDS {
                            self.add_fields(element, offset + start, fields);
                        }
                    }
                }
                _ => fields.push(Field { offset, ty: self.plain_type(ty) }),
            }
        }
    }
}
