//! The variables that stand outside any function.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::values::{AsValueRef, GlobalValue};

use super::Lowering;
use super::raw::name_of;
use crate::frontend::clang;
use crate::frontend::ir::{Global, Kind, Space, Value};

/// Whether a variable starts as anything but zeros.
pub fn has_own_value(global: GlobalValue) -> bool {
    unsafe {
        let value = LLVMGetInitializer(global.as_value_ref());
        !value.is_null() && LLVMIsNull(value) == 0 && LLVMIsUndef(value) == 0
    }
}

impl Lowering<'_, '_> {
    pub(super) fn global(&mut self, index: usize, global: LLVMValueRef) -> Global {
        self.values.insert(global, Value::Global(index));
        let space = match self.type_of(global).space().unwrap_or(Space::Global) {
            // These are the tables that clang makes for the initialisers of a C++ function's arrays.
            Space::Generic => Space::Constant,
            space => space,
        };
        let ty = unsafe { LLVMGlobalGetValueType(global) };
        let is_number = matches!(self.plain_type(ty).kind, Kind::Integer | Kind::Float);
        let is_setting = is_number && space == Space::Constant && unsafe { LLVMIsExternallyInitialized(global) } != 0;
        let setting = is_setting.then(|| {
            let symbol = name_of(global);
            let name = clang::demangle(&symbol).unwrap_or_else(|| symbol.into());
            name.rsplit("::").next().unwrap_or(&name).to_owned()
        });
        Global { space, bytes: self.bytes(ty), setting, holds_shared_pointers: self.starts_with_local_address(global) }
    }

    fn starts_with_local_address(&self, global: LLVMValueRef) -> bool {
        unsafe {
            let mut value = LLVMGetInitializer(global);
            while !value.is_null() && LLVMIsAGlobalValue(value).is_null() {
                value = if LLVMGetNumOperands(value) > 0 { LLVMGetOperand(value, 0) } else { std::ptr::null_mut() };
            }
            !value.is_null() && self.type_of(value).space() == Some(Space::Local)
        }
    }
}
