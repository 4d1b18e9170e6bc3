//! From clang's module for a C++ program to the same plain IR that OpenCL gives.

use inkwell::AddressSpace;
use inkwell::module::Module;

use super::global_ids::join_global_ids;
use super::kernels::Kernel;
use super::preprocess::Preprocessed;
use super::spaces::infer_spaces;
use crate::frontend::ir::{self, Kind, Space};
use crate::frontend::{CompileError, Tokens, clang, lower, optimise};

/// NVPTX's number for constant memory.
const CONSTANT_SPACE: u16 = 4;

/// Leaves `module` optimised.
pub fn lower(
    module: &Module,
    kernels: &[Kernel],
    tokens: &Tokens,
    preprocessed: &Preprocessed,
) -> Result<ir::Module, CompileError> {
    for kernel in kernels {
        if let Some(function) = module.get_function(&kernel.symbol) {
            optimise::make_kernel(function, &kernel.name);
        }
    }
    fix_initialised_constants(module);
    optimise::prepare(module, None);
    optimise::optimise(module).map_err(|error| match error {
        CompileError::Recursion(symbol) => {
            let name = clang::demangle(&symbol).unwrap_or(symbol);
            CompileError::Limit(format!("`{name}` is recursive, and kerncast cannot count the work of recursion"))
        }
        other => other,
    })?;

    // What comes from our headers stands at the user's call.
    let mut locate = |_: &str, line: u32, _: u32| {
        let token = (line as usize).checked_sub(1).filter(|&token| token < tokens.count())?;
        Some(tokens.position(token)).filter(|&position| !preprocessed.is_ours(position))
    };
    let mut plain = lower::lower_with(module, preprocessed.language, &mut locate);
    for function in plain.functions.iter_mut().filter(|function| function.is_kernel) {
        if let Some(kernel) = kernels.iter().find(|kernel| kernel.name == function.name) {
            describe_kernel(function, kernel);
        }
    }
    plain.functions.iter_mut().for_each(join_global_ids);
    infer_spaces(&mut plain);
    plain.has_exact_division = !preprocessed.options.has_fast_math;
    Ok(plain)
}

/// The host may write any `__constant__` variable, but seldom does where the source gives it a value.
fn fix_initialised_constants(module: &Module) {
    for global in module.get_globals() {
        let is_constant =
            global.as_pointer_value().get_type().get_address_space() == AddressSpace::from(CONSTANT_SPACE);
        if is_constant && lower::has_own_value(global) {
            global.set_externally_initialized(false);
            global.set_constant(true);
        }
    }
}

fn describe_kernel(function: &mut ir::Function, kernel: &Kernel) {
    function.most_group_items = kernel.most_threads;
    for (index, (parameter, declared)) in function.parameters.iter_mut().zip(&kernel.parameters).enumerate() {
        parameter.name = if declared.name.is_empty() { format!("_{index}") } else { declared.name.clone() };
        // The parameters of a pack all have its name.
        if kernel.parameters.iter().filter(|other| other.name == parameter.name).count() > 1 {
            parameter.name += &format!("_{index}");
        }
        parameter.type_name = declared.type_name.clone();
        parameter.is_unsigned = declared.is_unsigned;
        if parameter.ty.space() == Some(Space::Generic) {
            parameter.ty.kind = Kind::Pointer(Space::Global);
        }
    }
}
