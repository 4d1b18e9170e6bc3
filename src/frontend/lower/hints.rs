//! What the source promises or asks for, which LLVM keeps in attributes and metadata.

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::{LLVMGetMetadataKind, LLVMMetadataKind};
use inkwell::llvm_sys::prelude::*;

use super::raw::{metadata_items, metadata_text};
use crate::frontend::ir::Unroll;

/// `items` are those of a loop's metadata.
pub(super) fn unroll(items: &[LLVMValueRef]) -> Unroll {
    // The first item is the list itself.
    for &item in items.iter().skip(1) {
        let kind = unsafe { LLVMGetMetadataKind(LLVMValueAsMetadata(item)) };
        if !matches!(kind, LLVMMetadataKind::LLVMMDTupleMetadataKind) {
            continue;
        }
        let words = metadata_items(item);
        let Some(&name) = words.first() else { continue };
        match (metadata_text(name).as_str(), words.get(1)) {
            ("llvm.loop.unroll.disable", _) => return Unroll::Never,
            ("llvm.loop.unroll.enable" | "llvm.loop.unroll.full", _) => return Unroll::Whole,
            ("llvm.loop.unroll.count", Some(&count)) => return Unroll::By(unsafe { LLVMConstIntGetZExtValue(count) }),
            _ => {}
        }
    }
    Unroll::Unstated
}

pub(super) fn is_restricted(function: LLVMValueRef, parameter: usize) -> bool {
    let kind = Attribute::get_named_enum_kind_id("noalias");
    !unsafe { LLVMGetEnumAttributeAtIndex(function, parameter as u32 + 1, kind) }.is_null()
}

/// Of a load, a store, or the first pointer of a `memcpy` or its like.
pub(super) fn alignment(instruction: LLVMValueRef) -> u32 {
    unsafe {
        if !LLVMIsALoadInst(instruction).is_null() || !LLVMIsAStoreInst(instruction).is_null() {
            return LLVMGetAlignment(instruction);
        }
        if LLVMIsAMemIntrinsic(instruction).is_null() {
            return 0;
        }
        let attribute = LLVMGetCallSiteEnumAttribute(instruction, 1, Attribute::get_named_enum_kind_id("align"));
        if attribute.is_null() { 1 } else { LLVMGetEnumAttributeValue(attribute) as u32 }
    }
}
