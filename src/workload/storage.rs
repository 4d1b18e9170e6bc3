//! The local and the private memory that a kernel needs, whatever its launch.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::frontend::ir::{Function, Instruction, Module, Op, Space, Value};

/// The `__local` or `__shared__` variables that the kernel reaches, laid out in the order of the source.
pub fn local_bytes(module: &Module, kernel: usize) -> u64 {
    let mut end: u64 = 0;
    for index in reached_globals(module, kernel) {
        let variable = &module.globals[index];
        // An `extern __shared__` array has no bytes of its own, since the launch gives them.
        if variable.space == Space::Local && variable.bytes > 0 {
            let start = end.checked_next_multiple_of(variable.alignment.max(1)).unwrap_or(u64::MAX);
            end = start.saturating_add(variable.bytes);
        }
    }
    end
}

/// The most bytes of private variables that one work-item keeps in memory at a time.
pub fn private_bytes(module: &Module, kernel: usize) -> u64 {
    deepest_stack(module, kernel, &mut FxHashMap::default())
}

/// Those that the code names, and those whose address stands in a table that it names.
fn reached_globals(module: &Module, kernel: usize) -> BTreeSet<usize> {
    let mut pending = Vec::new();
    for function in module.reached_from(kernel) {
        for operand in module.functions[function].instructions.iter().flat_map(|instruction| &instruction.operands) {
            if let Value::Global(index) = operand.value {
                pending.push(index);
            }
        }
    }
    let mut reached = BTreeSet::new();
    while let Some(index) = pending.pop() {
        if reached.insert(index) {
            pending.extend(&module.globals[index].points_to);
        }
    }
    reached
}

/// A function's own variables, and those of the costliest function that it calls.
fn deepest_stack(module: &Module, index: usize, known: &mut FxHashMap<usize, u64>) -> u64 {
    if let Some(&bytes) = known.get(&index) {
        return bytes;
    }
    let function = &module.functions[index];
    let mut deepest_call = 0;
    for instruction in &function.instructions {
        if let Op::Call(callee) = instruction.op {
            deepest_call = deepest_call.max(deepest_stack(module, callee, known));
        }
    }
    let bytes = frame_bytes(function).saturating_add(deepest_call);
    known.insert(index, bytes);
    bytes
}

/// The variables of an inlined helper live only while it runs, so two calls of it share their room.
fn frame_bytes(function: &Function) -> u64 {
    let mut lasting = function.variable_bytes.clone();
    let mut living = FxHashMap::default();
    let mut living_bytes: u64 = 0;
    let mut peak = 0;
    for (variable, starts) in function.instructions.iter().filter_map(lifetime_marker) {
        let Some(&bytes) = function.variable_bytes.get(&variable) else { continue };
        lasting.remove(&variable);
        if starts && living.insert(variable, bytes).is_none() {
            living_bytes = living_bytes.saturating_add(bytes);
            peak = peak.max(living_bytes);
        } else if !starts && living.remove(&variable).is_some() {
            living_bytes = living_bytes.saturating_sub(bytes);
        }
    }
    lasting.into_values().fold(peak, u64::saturating_add)
}

/// The variable that an instruction marks, and whether its life starts there or ends.
fn lifetime_marker(instruction: &Instruction) -> Option<(usize, bool)> {
    let Op::Builtin { callee, .. } = &instruction.op else { return None };
    let event = callee.spelling.strip_prefix("llvm.lifetime.")?;
    let Value::Instruction(variable) = instruction.operands.last()?.value else { return None };
    Some((variable, event.starts_with("start")))
}
