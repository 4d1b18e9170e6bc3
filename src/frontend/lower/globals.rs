//! The variables that stand outside any function.

use inkwell::llvm_sys::LLVMTypeKind;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::LLVMPreferredAlignmentOfGlobal;
use inkwell::values::{AsValueRef, GlobalValue};
use rustc_hash::FxHashSet;

use super::Lowering;
use super::raw::{name_of, operands};
use crate::frontend::clang;
use crate::frontend::ir::{Global, Kind, Space, Value};

/// Whether a variable starts as anything but zeros.
pub fn has_own_value(global: GlobalValue) -> bool {
    unsafe {
        let value = LLVMGetInitializer(global.as_value_ref());
        !value.is_null() && LLVMIsNull(value) == 0 && LLVMIsUndef(value) == 0
    }
}

/// Without the function or the namespace in front of it, and without the number that tells namesakes apart.
fn source_name(global: LLVMValueRef) -> String {
    let symbol = name_of(global);
    let name = clang::demangle(&symbol).unwrap_or_else(|| symbol.into());
    let is_name = |part: &&str| part.starts_with(|letter: char| !letter.is_ascii_digit());
    name.rsplit([':', '.']).find(is_name).unwrap_or_default().to_owned()
}

fn sides(mut ty: LLVMTypeRef) -> Vec<u64> {
    let mut sides = Vec::new();
    unsafe {
        while LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMArrayTypeKind {
            sides.push(LLVMGetArrayLength2(ty));
            ty = LLVMGetElementType(ty);
        }
    }
    sides
}

impl Lowering<'_, '_> {
    /// Every global has its number already.
    pub(super) fn global(&self, global: LLVMValueRef) -> Global {
        let space = match self.type_of(global).space().unwrap_or(Space::Global) {
            // These are the tables that clang makes for the initialisers of a C++ function's arrays.
            Space::Generic => Space::Constant,
            space => space,
        };
        let ty = unsafe { LLVMGlobalGetValueType(global) };
        let is_number = matches!(self.plain_type(ty).kind, Kind::Integer | Kind::Float);
        let is_setting = is_number && space == Space::Constant && unsafe { LLVMIsExternallyInitialized(global) } != 0;
        Global {
            name: if space == Space::Local { source_name(global) } else { String::new() },
            space,
            bytes: self.bytes(ty),
            sides: sides(ty),
            alignment: unsafe { LLVMPreferredAlignmentOfGlobal(self.layout, global) }.into(),
            points_to: self.addresses_in(global),
            setting: is_setting.then(|| source_name(global)),
        }
    }

    /// The globals that stand in a variable's initial value.
    fn addresses_in(&self, global: LLVMValueRef) -> Vec<usize> {
        let mut addresses = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![unsafe { LLVMGetInitializer(global) }];
        while let Some(value) = pending.pop() {
            if value.is_null() || !seen.insert(value) {
                continue;
            }
            if let Some(&Value::Global(index)) = self.values.get(&value) {
                addresses.push(index);
            } else if unsafe { LLVMIsAGlobalValue(value) }.is_null() {
                pending.extend(operands(value));
            }
        }
        addresses
    }
}
