//! Copies an LLVM module into the plain [`ir`](super::ir) form.
//!
//! inkwell walks the functions, blocks and instructions. Operands and types go through the C API
//! beneath it, because its wrappers panic on image types and constant expressions.
//!
//! Every `unsafe` block here reads values that belong to the borrowed module, and asks each only
//! what its kind or opcode allows.

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::*;
use inkwell::llvm_sys::{
    LLVMAtomicOrdering, LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate, LLVMTypeKind, LLVMValueKind,
};
use inkwell::values::{AsValueRef, FunctionValue, GlobalValue};
use rustc_hash::FxHashMap;

use super::files::Files;
use super::ir::*;
use super::source::Position;
use super::{Language, clang, mangling, optimise};

/// Gives the position for a file, a line and a column of clang's. Without one, that of the call it was inlined at is tried.
pub type Locator<'a> = &'a mut dyn FnMut(&str, u32, u32) -> Option<Position>;

/// CUDA allows no more bytes of parameters than this.
const MAX_FIELDS: usize = 32_764;

pub fn lower(module: &inkwell::module::Module, files: &mut Files) -> Module {
    lower_with(module, Language::OpenCl, &mut |file, line, column| Some(files.position(file, line, column)))
}

/// Whether a variable starts as anything but zeros.
pub fn has_own_value(global: GlobalValue) -> bool {
    unsafe {
        let value = LLVMGetInitializer(global.as_value_ref());
        !value.is_null() && LLVMIsNull(value) == 0 && LLVMIsUndef(value) == 0
    }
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
    };
    let globals = module.get_globals().enumerate().map(|(index, global)| lowering.global(index, global.as_value_ref()));
    let globals = globals.collect();
    Module { language, functions: defined.into_iter().map(|function| lowering.function(function)).collect(), globals }
}

struct Lowering<'a, 'locator> {
    layout: LLVMTargetDataRef,
    context: inkwell::context::ContextRef<'a>,
    language: Language,
    locate: Locator<'locator>,
    functions: FxHashMap<LLVMValueRef, usize>,
    values: FxHashMap<LLVMValueRef, Value>,
    blocks: FxHashMap<LLVMBasicBlockRef, usize>,
}

impl Lowering<'_, '_> {
    fn global(&mut self, index: usize, global: LLVMValueRef) -> Global {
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
            let mut length = 0;
            let symbol = unsafe { text(LLVMGetValueName2(global, &mut length), length) };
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

    /// The structure behind a parameter of C++ that is passed by value.
    fn passed_structure(&self, function: LLVMValueRef, index: usize) -> Option<LLVMTypeRef> {
        let by_value = Attribute::get_named_enum_kind_id("byval");
        let attribute = unsafe { LLVMGetEnumAttributeAtIndex(function, index as u32 + 1, by_value) };
        (self.language.is_cpp() && !attribute.is_null()).then(|| unsafe { LLVMGetTypeAttributeValue(attribute) })
    }

    fn add_fields(&self, ty: LLVMTypeRef, offset: u64, fields: &mut Vec<Field>) {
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
            Parameter { name: text(&names), is_unsigned: type_name.starts_with('u'), type_name, ty, fields }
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
            value_names: value_names(&raw_instructions),
        }
    }

    fn block(&mut self, terminator: LLVMValueRef, instructions: std::ops::Range<usize>) -> Block {
        unsafe {
            let successors =
                (0..LLVMGetNumSuccessors(terminator)).map(|i| self.blocks[&LLVMGetSuccessor(terminator, i)]);
            let successors = successors.collect();
            let about_loop = LLVMGetMetadata(terminator, self.context.get_kind_id("llvm.loop"));
            let items = if about_loop.is_null() { Vec::new() } else { metadata_items(about_loop) };
            let start = items
                .into_iter()
                .map(|item| LLVMValueAsMetadata(item))
                .find(|&item| matches!(LLVMGetMetadataKind(item), LLVMMetadataKind::LLVMDILocationMetadataKind));
            Block { instructions, successors, loop_start: start.map(|start| self.position(start)) }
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
        Instruction {
            op,
            ty: self.type_of(raw),
            operands: inputs.into_iter().map(|raw| Operand { value: self.value(raw), ty: self.type_of(raw) }).collect(),
            position: if location.is_null() { Position::default() } else { self.position(location) },
            ordering: if matches!(opcode, LLVMLoad | LLVMStore) { ordering(raw) } else { Ordering::Plain },
        }
    }

    fn callee(&self, callee: LLVMValueRef) -> Op {
        if let Some(&index) = self.functions.get(&callee) {
            return Op::Call(index);
        }
        let mut length = 0;
        let symbol = unsafe { text(LLVMGetValueName2(callee, &mut length), length) };
        let mut call = if self.language.is_cpp() {
            mangling::external_cpp_call(&symbol)
        } else {
            mangling::external_call(&symbol)
        };
        if let Op::Builtin { callee: about, .. } = &mut call
            && !unsafe { LLVMIsAInlineAsm(callee) }.is_null()
        {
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

    fn value(&self, raw: LLVMValueRef) -> Value {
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

    fn type_of(&self, value: LLVMValueRef) -> Type {
        self.plain_type(unsafe { LLVMTypeOf(value) })
    }

    fn plain_type(&self, ty: LLVMTypeRef) -> Type {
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

    fn bytes(&self, ty: LLVMTypeRef) -> u64 {
        unsafe { if LLVMTypeIsSized(ty) == 0 { 0 } else { LLVMABISizeOfType(self.layout, ty) } }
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

fn ordering(access: LLVMValueRef) -> Ordering {
    if unsafe { LLVMGetOrdering(access) } != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic {
        Ordering::Atomic
    } else if unsafe { LLVMGetVolatile(access) } != 0 {
        Ordering::Volatile
    } else {
        Ordering::Plain
    }
}

fn value_names(instructions: &[LLVMValueRef]) -> FxHashMap<usize, String> {
    let mut names = FxHashMap::default();
    for (index, &raw) in instructions.iter().enumerate() {
        if matches!(unsafe { LLVMGetInstructionOpcode(raw) }, LLVMOpcode::LLVMPHI | LLVMOpcode::LLVMAlloca) {
            let mut length = 0;
            let name = unsafe { text(LLVMGetValueName2(raw, &mut length), length) };
            if !name.is_empty() {
                names.insert(index, name.into());
            }
        }
    }
    names
}

/// The operands that are values: no block and no metadata.
fn operands(instruction: LLVMValueRef) -> Vec<LLVMValueRef> {
    use LLVMValueKind::*;
    unsafe {
        let all = (0..LLVMGetNumOperands(instruction) as u32).map(|index| LLVMGetOperand(instruction, index));
        all.filter(|&raw| !matches!(LLVMGetValueKind(raw), LLVMBasicBlockValueKind | LLVMMetadataAsValueValueKind))
            .collect()
    }
}

fn metadata_items(node: LLVMValueRef) -> Vec<LLVMValueRef> {
    let mut items = vec![std::ptr::null_mut(); unsafe { LLVMGetMDNodeNumOperands(node) } as usize];
    unsafe { LLVMGetMDNodeOperands(node, items.as_mut_ptr()) };
    items.retain(|item| !item.is_null());
    items
}

fn metadata_text(item: LLVMValueRef) -> String {
    let mut length = 0;
    unsafe { text(LLVMGetMDString(item, &mut length), length as usize) }.into_owned()
}

/// # Safety
/// `data` is null, or holds `length` bytes for as long as the result is used.
unsafe fn text<'a>(data: *const std::ffi::c_char, length: usize) -> std::borrow::Cow<'a, str> {
    String::from_utf8_lossy(if data.is_null() {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(data.cast(), length) }
    })
}

fn binary(opcode: LLVMOpcode) -> Option<BinaryOp> {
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

fn cast(opcode: LLVMOpcode) -> Option<Cast> {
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

fn integer_comparison(predicate: LLVMIntPredicate) -> Comparison {
    use LLVMIntPredicate::*;
    let relation = match predicate {
        LLVMIntEQ => Relation::Equal,
        LLVMIntNE => Relation::NotEqual,
        LLVMIntULT | LLVMIntSLT => Relation::Less,
        LLVMIntULE | LLVMIntSLE => Relation::LessOrEqual,
        LLVMIntUGT | LLVMIntSGT => Relation::Greater,
        LLVMIntUGE | LLVMIntSGE => Relation::GreaterOrEqual,
    };
    Comparison { relation, unsigned: matches!(predicate, LLVMIntULT | LLVMIntULE | LLVMIntUGT | LLVMIntUGE) }
}

fn float_comparison(predicate: LLVMRealPredicate) -> Comparison {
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
    Comparison { relation, unsigned: false }
}
