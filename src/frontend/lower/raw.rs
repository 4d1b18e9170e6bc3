//! Reads lists and texts through LLVM's C API.

use inkwell::llvm_sys::LLVMValueKind;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;

/// The name lives as long as the module does.
pub(super) fn name_of<'module>(value: LLVMValueRef) -> std::borrow::Cow<'module, str> {
    let mut length = 0;
    unsafe { text(LLVMGetValueName2(value, &mut length), length) }
}

/// The operands that are values: no block and no metadata.
pub(super) fn operands(instruction: LLVMValueRef) -> Vec<LLVMValueRef> {
    use LLVMValueKind::*;
    unsafe {
        let all = (0..LLVMGetNumOperands(instruction) as u32).map(|index| LLVMGetOperand(instruction, index));
        all.filter(|&raw| !matches!(LLVMGetValueKind(raw), LLVMBasicBlockValueKind | LLVMMetadataAsValueValueKind))
            .collect()
    }
}

pub(super) fn metadata_items(node: LLVMValueRef) -> Vec<LLVMValueRef> {
    let mut items = vec![std::ptr::null_mut(); unsafe { LLVMGetMDNodeNumOperands(node) } as usize];
    unsafe { LLVMGetMDNodeOperands(node, items.as_mut_ptr()) };
    items.retain(|item| !item.is_null());
    items
}

pub(super) fn metadata_text(item: LLVMValueRef) -> String {
    let mut length = 0;
    unsafe { text(LLVMGetMDString(item, &mut length), length as usize) }.into_owned()
}

/// # Safety
/// `data` is null, or holds `length` bytes for as long as the result is used.
pub(super) unsafe fn text<'a>(data: *const std::ffi::c_char, length: usize) -> std::borrow::Cow<'a, str> {
    String::from_utf8_lossy(if data.is_null() {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(data.cast(), length) }
    })
}
