//! Copies an LLVM module into the plain [`ir`](super::ir) form.
//!
//! inkwell walks the functions, blocks and instructions. Operands and types go through the C API
//! beneath it, because its wrappers panic on image types and constant expressions.
//!
//! Every `unsafe` block in this module reads values that belong to the borrowed module, and asks each only
//! what its kind or opcode allows.

mod globals;
mod hints;
mod opcodes;
mod raw;
mod values;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::*;
use inkwell::llvm_sys::{LLVMOpcode, LLVMTypeKind};
use inkwell::values::{AsValueRef, FunctionValue};
use rustc_hash::FxHashMap;

pub use self::globals::has_own_value;
use self::opcodes::{binary, cast, float_comparison, integer_comparison, ordering};
use self::raw::{metadata_items, metadata_text, name_of, operands, text};
use super::files::Files;
use super::ir::*;
use super::source::Position;
use super::{Language, mangling, optimise};

/// Gives the position for a file, a line and a column of clang's. Without one, that of the call it was inlined at is tried.
pub type Locator<'a> = &'a mut dyn FnMut(&str, u32, u32) -> Option<Position>;

pub fn lower(module: &inkwell::module::Module, files: &mut Files) -> Module {
    lower_with(module, Language::OpenCl, &mut |file, line, column| Some(files.position(file, line, column)))
}

pub fn lower_with(module: &inkwell::module::Module, language: Language, locate: Locator) -> Module {
    let defined: Vec<_> = module.get_functions().filter(|function| function.count_basic_blocks() > 0).collect();
    let mut lowering = Lowering {
        layout: unsafe { LLVMGetModuleDataLayout(module.as_mut_ptr()) },
        context: module.get_context(),
        language,
        locate,
        functions: defined.iter().enumerate().map(|(index, function)| (function.as_value_ref(), index)).collect(),
        values: FxHashMap::default(),
        blocks: FxHashMap::default(),
        wide_constants: Vec::new(),
    };
    for (index, global) in module.get_globals().enumerate() {
        lowering.values.insert(global.as_value_ref(), Value::Global(index));
    }
    let globals = module.get_globals().map(|global| lowering.global(global.as_value_ref())).collect();
    let functions = defined.into_iter().map(|function| lowering.function(function)).collect();
    Module { language, functions, globals, has_exact_division: false, has_global_offset: false }
}

struct Lowering<'a, 'locator> {
    layout: LLVMTargetDataRef,
    context: inkwell::context::ContextRef<'a>,
    language: Language,
    locate: Locator<'locator>,
    functions: FxHashMap<LLVMValueRef, usize>,
    values: FxHashMap<LLVMValueRef, Value>,
    blocks: FxHashMap<LLVMBasicBlockRef, usize>,
    /// Those of the current function.
    wide_constants: Vec<Vec<Value>>,
}

impl Lowering<'_, '_> {
    fn function(&mut self, function: FunctionValue) -> Function {
        let raw = function.as_value_ref();
        let names = self.function_metadata(raw, "kernel_arg_name");
        let type_names = self.function_metadata(raw, "kernel_arg_base_type");
        let parameters = (0..function.count_params() as usize).map(|index| {
            let parameter = unsafe { LLVMGetParam(raw, index as u32) };
            self.values.insert(parameter, Value::Parameter(index));
            let text = |list: &[LLVMValueRef]| list.get(index).map(|&item| metadata_text(item)).unwrap_or_default();
            let type_name = text(&type_names);
            let mut ty = self.type_of(parameter);
            let mut fields = Vec::new();
            if let Some(structure) = self.passed_structure(raw, index) {
                ty.kind = Kind::Pointer(Space::Private);
                self.add_fields(structure, 0, &mut fields);
            }
            let is_unsigned = type_name.starts_with('u');
            let is_restricted = hints::is_restricted(raw, index);
            Parameter { name: text(&names), is_unsigned, is_restricted, type_name, ty, fields }
        });
        let parameters = parameters.collect();

        let (mut raw_instructions, mut ranges) = (Vec::new(), Vec::new());
        for (index, block) in function.get_basic_block_iter().enumerate() {
            self.blocks.insert(block.as_mut_ptr(), index);
            let start = raw_instructions.len();
            for instruction in block.get_instructions() {
                self.values.insert(instruction.as_value_ref(), Value::Instruction(raw_instructions.len()));
                raw_instructions.push(instruction.as_value_ref());
            }
            ranges.push(start..raw_instructions.len());
        }
        let blocks = ranges.into_iter().map(|range| self.block(raw_instructions[range.end - 1], range)).collect();
        let required = self.function_metadata(raw, "reqd_work_group_size");
        let required: Vec<u64> = required.iter().map(|&size| unsafe { LLVMConstIntGetZExtValue(size) }).collect();
        let sub_group = self.function_metadata(raw, "intel_reqd_sub_group_size");
        Function {
            name: optimise::name(function),
            is_kernel: optimise::is_kernel(function) && function.get_linkage() == inkwell::module::Linkage::External,
            parameters,
            blocks,
            instructions: raw_instructions.iter().map(|&raw| self.instruction(raw)).collect(),
            required_group: required.try_into().ok(),
            most_group_items: None,
            required_sub_group: sub_group.first().map(|&size| unsafe { LLVMConstIntGetZExtValue(size) }),
            variable_bytes: self.variable_bytes(&raw_instructions),
            value_names: value_names(&raw_instructions),
            wide_constants: std::mem::take(&mut self.wide_constants),
        }
    }

    fn variable_bytes(&self, instructions: &[LLVMValueRef]) -> FxHashMap<usize, u64> {
        let mut sizes = FxHashMap::default();
        for (index, &raw) in instructions.iter().enumerate() {
            if unsafe { LLVMGetInstructionOpcode(raw) } == LLVMOpcode::LLVMAlloca {
                sizes.insert(index, self.bytes(unsafe { LLVMGetAllocatedType(raw) }));
            }
        }
        sizes
    }

    fn block(&mut self, terminator: LLVMValueRef, instructions: std::ops::Range<usize>) -> Block {
        unsafe {
            let successors =
                (0..LLVMGetNumSuccessors(terminator)).map(|i| self.blocks[&LLVMGetSuccessor(terminator, i)]);
            let successors = successors.collect();
            let about_loop = LLVMGetMetadata(terminator, self.context.get_kind_id("llvm.loop"));
            let items = if about_loop.is_null() { Vec::new() } else { metadata_items(about_loop) };
            let unroll = hints::unroll(&items);
            let start = items
                .into_iter()
                .map(|item| LLVMValueAsMetadata(item))
                .find(|&item| matches!(LLVMGetMetadataKind(item), LLVMMetadataKind::LLVMDILocationMetadataKind));
            Block { instructions, successors, loop_start: start.map(|start| self.position(start)), unroll }
        }
    }

    fn instruction(&mut self, raw: LLVMValueRef) -> Instruction {
        use LLVMOpcode::*;
        let opcode = unsafe { LLVMGetInstructionOpcode(raw) };
        let mut inputs = operands(raw);
        let op = match opcode {
            LLVMFNeg => Op::Negate,
            LLVMICmp => Op::Compare(integer_comparison(unsafe { LLVMGetICmpPredicate(raw) })),
            LLVMFCmp => Op::Compare(float_comparison(unsafe { LLVMGetFCmpPredicate(raw) })),
            LLVMSelect => Op::Select,
            LLVMPHI => Op::Phi(
                (0..inputs.len() as u32).map(|i| self.blocks[&unsafe { LLVMGetIncomingBlock(raw, i) }]).collect(),
            ),
            LLVMAlloca => {
                inputs.clear();
                Op::Alloca
            }
            LLVMLoad => Op::Load,
            LLVMStore => Op::Store,
            LLVMGetElementPtr => self.address(raw, &mut inputs),
            LLVMCall => self.callee(inputs.pop().expect("a call has a callee")),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => mangling::equivalent_call("atomic_xchg"),
            LLVMFRem => mangling::equivalent_call("fmod"),
            LLVMExtractElement => Op::Extract,
            LLVMInsertElement => Op::Insert,
            LLVMShuffleVector => unsafe {
                Op::Shuffle((0..LLVMGetNumMaskElements(raw)).map(|lane| LLVMGetMaskValue(raw, lane)).collect())
            },
            LLVMBr => Op::Branch,
            LLVMSwitch => Op::Switch,
            LLVMRet => Op::Return,
            LLVMOr if unsafe { LLVMGetIsDisjoint(raw) } != 0 && self.type_of(raw).bits > 1 => Op::Binary(BinaryOp::Add),
            _ => binary(opcode).map(Op::Binary).or(cast(opcode).map(Op::Cast)).unwrap_or(Op::Other),
        };
        let location = unsafe { LLVMInstructionGetDebugLoc(raw) };
        let ty = self.type_of(raw);
        let may_be_int = ty.bits == 32 && matches!(opcode, LLVMAdd | LLVMSub | LLVMMul | LLVMShl);
        Instruction {
            op,
            ty,
            operands: inputs.into_iter().map(|raw| self.operand(raw)).collect(),
            int_multiple: (may_be_int && unsafe { LLVMGetNSW(raw) } != 0).then_some(1),
            position: if location.is_null() { Position::default() } else { self.position(location) },
            ordering: if matches!(opcode, LLVMLoad | LLVMStore) { ordering(raw) } else { Ordering::Plain },
            alignment: hints::alignment(raw),
            cannot_wrap: opcode == LLVMAdd && unsafe { LLVMGetNSW(raw) != 0 || LLVMGetNUW(raw) != 0 },
        }
    }

    fn callee(&self, callee: LLVMValueRef) -> Op {
        if let Some(&index) = self.functions.get(&callee) {
            return Op::Call(index);
        }
        let symbol = name_of(callee);
        let mut call = if self.language.is_cpp() {
            mangling::external_cpp_call(&symbol)
        } else {
            mangling::external_call(&symbol)
        };
        if let Op::Builtin { callee: about, .. } = &mut call
            && !unsafe { LLVMIsAInlineAsm(callee) }.is_null()
        {
            let mut length = 0;
            about.assembly = Some(unsafe { text(LLVMGetInlineAsmAsmString(callee, &mut length), length) }.into());
        }
        call
    }

    /// Folds the constant indices into an offset, and leaves the variable ones in `inputs`.
    fn address(&self, raw: LLVMValueRef, inputs: &mut Vec<LLVMValueRef>) -> Op {
        let (mut offset, mut steps) = (0_i64, Vec::new());
        let mut ty = unsafe { LLVMGetGEPSourceElementType(raw) };
        for (depth, index) in inputs.split_off(1).into_iter().enumerate() {
            let constant = match self.value(index) {
                Value::Integer(lanes) => Some(lanes[0]),
                _ => None,
            };
            let kind = unsafe { LLVMGetTypeKind(ty) };
            if depth > 0 && kind == LLVMTypeKind::LLVMStructTypeKind {
                let field = constant.unwrap_or(0) as u32;
                offset = offset.wrapping_add(unsafe { LLVMOffsetOfElement(self.layout, ty, field) } as i64);
                ty = unsafe { LLVMStructGetTypeAtIndex(ty, field) };
                continue;
            }
            let length =
                (depth > 0 && kind == LLVMTypeKind::LLVMArrayTypeKind).then(|| unsafe { LLVMGetArrayLength2(ty) });
            if depth > 0 {
                ty = unsafe { LLVMGetElementType(ty) };
            }
            let bytes = self.bytes(ty) as i64;
            if let Some(constant) = constant {
                offset = offset.wrapping_add(constant.wrapping_mul(bytes));
            } else {
                steps.push(Step { bytes, length });
                inputs.push(index);
            }
        }
        Op::Address { offset, steps }
    }

    fn position(&mut self, mut location: LLVMMetadataRef) -> Position {
        let mut length = 0;
        while !location.is_null() {
            unsafe {
                let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
                let name = text(LLVMDIFileGetFilename(file, &mut length), length as usize);
                let line = LLVMDILocationGetLine(location);
                if let Some(position) = (self.locate)(&name, line, LLVMDILocationGetColumn(location)) {
                    return position;
                }
                location = LLVMDILocationGetInlinedAt(location);
            }
        }
        Position::default()
    }

    fn function_metadata(&self, function: LLVMValueRef, name: &str) -> Vec<LLVMValueRef> {
        let (kind, mut count) = (self.context.get_kind_id(name), 0);
        unsafe {
            let entries = LLVMGlobalCopyAllMetadata(function, &mut count);
            let found = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node = found.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            node.map(|node| metadata_items(LLVMMetadataAsValue(self.context.raw(), node))).unwrap_or_default()
        }
    }
}

fn value_names(instructions: &[LLVMValueRef]) -> FxHashMap<usize, String> {
    let mut names = FxHashMap::default();
    for (index, &raw) in instructions.iter().enumerate() {
        if matches!(unsafe { LLVMGetInstructionOpcode(raw) }, LLVMOpcode::LLVMPHI | LLVMOpcode::LLVMAlloca) {
            let name = name_of(raw);
            if !name.is_empty() {
                names.insert(index, name.into());
            }
        }
    }
    names
}
