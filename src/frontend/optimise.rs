//! Runs the optimisations that any driver would, so that the counts are those of real code.
//!
//! LLVM's inliner weighs how many callers a helper has, which would let one kernel change the answer
//! for another. Here each call is judged by the caller and what it reaches, and nothing else.

use std::ffi::CStr;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::comdat::LLVMSetComdat;
use inkwell::llvm_sys::error::LLVMConsumeError;
use inkwell::llvm_sys::transforms::pass_builder::LLVMRunPasses;
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::values::{AsValueRef, CallSiteValue, FunctionValue};
use rustc_hash::FxHashMap;

use super::CompileError;

const SPIR_KERNEL: u32 = 76;
/// A function takes in all of its callees while the result stays below this many instructions.
const MAX_INLINED_INSTRUCTIONS: u64 = 12_000;
/// Callees this small are inlined anyway.
const TINY_INSTRUCTIONS: u64 = 24;
/// The most instructions that a kernel may have with every call followed.
pub const MAX_EXPANDED_INSTRUCTIONS: u64 = 8_000_000;

const PREPARE: &CStr = c"globaldce,function(sroa)";
const INLINE: &CStr = c"always-inline,globaldce,function(sroa)";
// Plain `instcombine` aborts the process when one round does not reach a fixed point.
const OPTIMISE: &CStr = c"always-inline,globaldce,function(sroa,early-cse,simplifycfg,\
    instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),gvn,simplifycfg,adce,loop-simplify,lcssa)";

pub fn is_kernel(function: FunctionValue) -> bool {
    // clang makes a kernel of each block that is given to `enqueue_kernel`, and no host can launch that.
    let is_block = || name(function).starts_with("__") && name(function).contains("_block_invoke");
    function.get_call_conventions() == SPIR_KERNEL && function.count_basic_blocks() > 0 && !is_block()
}

/// Makes a function of C++ a kernel as OpenCL has them, under the name that users know.
pub fn make_kernel(function: FunctionValue, name: &str) {
    function.set_call_conventions(SPIR_KERNEL);
    function.as_global_value().set_name(name);
}

/// Keeps `kernel`, or every kernel, with what it reaches, and takes the variables out of memory.
pub fn prepare(module: &Module, kernel: Option<&str>) {
    let is_wanted = |function| is_kernel(function) && kernel.is_none_or(|kernel| name(function) == kernel);
    for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
        // LLVM keeps or drops the members of a C++ comdat only together.
        // SAFETY: the function is live, and null stands for no comdat.
        unsafe { LLVMSetComdat(function.as_value_ref(), std::ptr::null_mut()) };
        function.set_linkage(if is_wanted(function) { Linkage::External } else { Linkage::Internal });
        for attribute in ["noinline", "optnone", "alwaysinline"] {
            function.remove_enum_attribute(AttributeLoc::Function, Attribute::get_named_enum_kind_id(attribute));
        }
    }
    run(module, PREPARE);
}

/// The module has been prepared.
pub fn optimise(module: &Module) -> Result<(), CompileError> {
    mark_calls_of_kernels(module)?;
    run(module, OPTIMISE);
    Ok(())
}

/// Takes the helpers into their kernels, and leaves every operation and branch as the source has it.
pub fn inline(module: &Module) -> Result<(), CompileError> {
    mark_calls_of_kernels(module)?;
    run(module, INLINE);
    Ok(())
}

fn mark_calls_of_kernels(module: &Module) -> Result<(), CompileError> {
    let is_wanted = |function: FunctionValue| is_kernel(function) && function.get_linkage() == Linkage::External;
    let always = module.get_context().create_enum_attribute(Attribute::get_named_enum_kind_id("alwaysinline"), 0);
    let mut sizes = FxHashMap::default();
    for kernel in module.get_functions().filter(|&function| is_wanted(function)) {
        if mark_calls(kernel, always, &mut sizes)?.expanded > MAX_EXPANDED_INSTRUCTIONS {
            return Err(CompileError::Limit(format!(
                "kernel `{}` has more than {MAX_EXPANDED_INSTRUCTIONS} instructions with its calls followed",
                name(kernel)
            )));
        }
    }
    Ok(())
}

pub fn name(function: FunctionValue) -> String {
    function.get_name().to_string_lossy().into_owned()
}

#[derive(Clone, Copy)]
struct Size {
    inlined: u64,
    expanded: u64,
}

/// Marks the calls to inline, callees first. A function without a size is still being visited.
fn mark_calls<'context>(
    function: FunctionValue<'context>,
    always: Attribute,
    sizes: &mut FxHashMap<FunctionValue<'context>, Option<Size>>,
) -> Result<Size, CompileError> {
    if let Some(size) = sizes.get(&function) {
        return size.ok_or_else(|| CompileError::Recursion(name(function)));
    }
    sizes.insert(function, None);
    let mut own = 0;
    let mut calls = Vec::new();
    for instruction in function.get_basic_block_iter().flat_map(|block| block.get_instructions()) {
        own += 1;
        if let Ok(call) = CallSiteValue::try_from(instruction)
            && let Some(callee) = call.get_called_fn_value()
            && callee.count_basic_blocks() > 0
        {
            calls.push((call, mark_calls(callee, always, sizes)?));
        }
    }
    let fits = own + calls.iter().map(|(_, callee)| callee.inlined).sum::<u64>() <= MAX_INLINED_INSTRUCTIONS;
    let mut size = Size { inlined: own, expanded: own };
    for (call, callee) in calls {
        size.expanded = size.expanded.saturating_add(callee.expanded);
        if fits || callee.inlined <= TINY_INSTRUCTIONS {
            call.add_attribute(AttributeLoc::Function, always);
            size.inlined += callee.inlined;
        }
    }
    sizes.insert(function, Some(size));
    Ok(size)
}

fn run(module: &Module, passes: &CStr) {
    let options = PassBuilderOptions::create();
    // SAFETY: the module and the options are live. SPIR has no target machine, and LLVM accepts none.
    unsafe {
        let error = LLVMRunPasses(module.as_mut_ptr(), passes.as_ptr(), std::ptr::null_mut(), options.as_mut_ptr());
        if !error.is_null() {
            LLVMConsumeError(error);
            unreachable!("the pass list is fixed and valid");
        }
    }
}
