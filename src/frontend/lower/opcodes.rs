//! The plain IR's names for LLVM's opcodes, predicates and orderings.

use inkwell::llvm_sys::core::{LLVMGetOrdering, LLVMGetVolatile};
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate};

use crate::frontend::ir::{BinaryOp, Cast, Comparison, Ordering, Relation};

pub(super) fn ordering(access: LLVMValueRef) -> Ordering {
    if unsafe { LLVMGetOrdering(access) } != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic {
        Ordering::Atomic
    } else if unsafe { LLVMGetVolatile(access) } != 0 {
        Ordering::Volatile
    } else {
        Ordering::Plain
    }
}

pub(super) fn binary(opcode: LLVMOpcode) -> Option<BinaryOp> {
    use LLVMOpcode::*;
    Some(match opcode {
        LLVMAdd => BinaryOp::Add,
        LLVMSub => BinaryOp::Sub,
        LLVMMul => BinaryOp::Mul,
        LLVMSDiv => BinaryOp::SDiv,
        LLVMUDiv => BinaryOp::UDiv,
        LLVMSRem => BinaryOp::SRem,
        LLVMURem => BinaryOp::URem,
        LLVMShl => BinaryOp::Shl,
        LLVMLShr => BinaryOp::LShr,
        LLVMAShr => BinaryOp::AShr,
        LLVMAnd => BinaryOp::And,
        LLVMOr => BinaryOp::Or,
        LLVMXor => BinaryOp::Xor,
        LLVMFAdd => BinaryOp::FAdd,
        LLVMFSub => BinaryOp::FSub,
        LLVMFMul => BinaryOp::FMul,
        LLVMFDiv => BinaryOp::FDiv,
        _ => return None,
    })
}

pub(super) fn cast(opcode: LLVMOpcode) -> Option<Cast> {
    use LLVMOpcode::*;
    Some(match opcode {
        LLVMTrunc => Cast::Truncate,
        LLVMZExt => Cast::ZeroExtend,
        LLVMSExt => Cast::SignExtend,
        LLVMSIToFP => Cast::SignedToFloat,
        LLVMUIToFP => Cast::UnsignedToFloat,
        LLVMFPToSI | LLVMFPToUI => Cast::FloatToInteger,
        LLVMFPExt | LLVMFPTrunc => Cast::FloatToFloat,
        LLVMBitCast | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr | LLVMFreeze => Cast::Reinterpret,
        _ => return None,
    })
}

pub(super) fn integer_comparison(predicate: LLVMIntPredicate) -> Comparison {
    use LLVMIntPredicate::*;
    let relation = match predicate {
        LLVMIntEQ => Relation::Equal,
        LLVMIntNE => Relation::NotEqual,
        LLVMIntULT | LLVMIntSLT => Relation::Less,
        LLVMIntULE | LLVMIntSLE => Relation::LessOrEqual,
        LLVMIntUGT | LLVMIntSGT => Relation::Greater,
        LLVMIntUGE | LLVMIntSGE => Relation::GreaterOrEqual,
    };
    let unsigned = matches!(predicate, LLVMIntULT | LLVMIntULE | LLVMIntUGT | LLVMIntUGE);
    Comparison { relation, unsigned, holds_for_nan: false }
}

pub(super) fn float_comparison(predicate: LLVMRealPredicate) -> Comparison {
    use LLVMRealPredicate::*;
    let relation = match predicate {
        LLVMRealOEQ | LLVMRealUEQ => Relation::Equal,
        LLVMRealONE | LLVMRealUNE => Relation::NotEqual,
        LLVMRealOLT | LLVMRealULT => Relation::Less,
        LLVMRealOLE | LLVMRealULE => Relation::LessOrEqual,
        LLVMRealOGT | LLVMRealUGT => Relation::Greater,
        LLVMRealOGE | LLVMRealUGE => Relation::GreaterOrEqual,
        _ => Relation::Other,
    };
    let holds_for_nan = matches!(
        predicate,
        LLVMRealUEQ | LLVMRealUNE | LLVMRealULT | LLVMRealULE | LLVMRealUGT | LLVMRealUGE | LLVMRealUNO
    );
    Comparison { relation, unsigned: false, holds_for_nan }
}
