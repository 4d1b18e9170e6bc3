//! Whether a kernel needs double or half precision of its device.

use crate::frontend::ir::{Instruction, Kind, Module, Op, Space, Type};
use crate::frontend::syntax::Syntax;

/// A literal such as `1.0` makes doubles too, but a compiler without them reads it as a float. So the kernel must also
/// name the type, or share such values with the host.
pub fn needs_doubles(module: &Module, kernel: usize, syntax: &Syntax) -> bool {
    let function = &module.functions[kernel];
    if function.parameters.iter().any(|parameter| is_float(parameter.ty, 64)) {
        return true;
    }
    let mut with_doubles = instructions(module, kernel).filter(|instruction| has_float(instruction, 64)).peekable();
    // OpenCL refuses the name even in code that is optimised away. C++ may name it in an overload that nothing calls.
    if module.language.is_cpp() && with_doubles.peek().is_none() {
        return false;
    }
    with_doubles.any(uses_shared_memory) || names_doubles(syntax, &function.name)
}

/// Whether it keeps doubles in memory that others can read, which shows that its author wants them.
pub fn has_double_data(module: &Module, kernel: usize) -> bool {
    instructions(module, kernel).any(|instruction| has_float(instruction, 64) && uses_shared_memory(instruction))
}

/// `vload_half` and `vstore_half` take and give floats, so they need no extension. CUDA and HIP always have halves.
pub fn needs_half(module: &Module, kernel: usize) -> bool {
    !module.language.is_cpp() && instructions(module, kernel).any(|instruction| has_float(instruction, 16))
}

fn instructions(module: &Module, kernel: usize) -> impl Iterator<Item = &Instruction> {
    module.reached_from(kernel).into_iter().flat_map(|function| &module.functions[function].instructions)
}

fn is_float(ty: Type, bits: u32) -> bool {
    ty.kind == Kind::Float && ty.bits == bits
}

fn has_float(instruction: &Instruction, bits: u32) -> bool {
    is_float(instruction.ty, bits) || instruction.operands.iter().any(|operand| is_float(operand.ty, bits))
}

/// Private memory does not count, since CUDA's `printf` puts each float there as a double.
fn uses_shared_memory(instruction: &Instruction) -> bool {
    let space = instruction.operands.last().and_then(|pointer| pointer.ty.space());
    matches!(instruction.op, Op::Load | Op::Store)
        && matches!(space, Some(Space::Global | Space::Constant | Space::Local))
}

/// Looks at the kernel's template arguments, its text, and that of the functions that it names.
fn names_doubles(syntax: &Syntax, kernel: &str) -> bool {
    if kernel.split(['<', '>', ',', ' ', '*']).skip(1).any(is_double) {
        return true;
    }
    let mut words = syntax.reached_from(kernel).into_iter().flatten().map(|token| syntax.tokens.text(token));
    words.any(|word| is_double(syntax.outline.types.get(word).unwrap_or(word)))
}

/// The type, a vector of it, or a builtin such as `convert_double4_rte` that gives one.
fn is_double(word: &str) -> bool {
    let converted = ["convert_", "as_", "make_"].iter().find_map(|start| word.strip_prefix(start));
    let ty = converted.map_or(word, |rest| rest.split('_').next().unwrap_or(rest));
    ty.strip_prefix("double").is_some_and(|lanes| lanes.bytes().all(|digit| digit.is_ascii_digit()))
}
