//! The kernels that clang has found in a C++ program.

use std::ffi::c_uint;

use indexmap::IndexMap;

use super::request::KernelName;
use crate::frontend::clang::Text;

#[derive(Clone, Debug)]
pub struct Kernel {
    /// With its namespaces and template arguments.
    pub name: String,
    /// Its parameters' types in brackets.
    pub signature: String,
    /// There is none in a program that was only parsed.
    pub symbol: String,
    /// A line within its definition.
    pub line: u32,
    /// From `__launch_bounds__`.
    pub most_threads: Option<u64>,
    pub is_instance: bool,
    pub is_referenced: bool,
    pub parameters: Vec<KernelParameter>,
}

#[derive(Clone, Debug)]
pub struct KernelParameter {
    pub name: String,
    pub type_name: String,
    pub is_unsigned: bool,
}

/// A kernel comes once for each of its declarations.
#[derive(Default)]
pub struct Kernels(Vec<Kernel>);

#[repr(C)]
struct KernelFacts {
    name: Text,
    function_type: Text,
    symbol: Text,
    line: c_uint,
    most_threads: c_uint,
    is_instance: bool,
    is_referenced: bool,
}

#[repr(C)]
pub struct KernelHost<'a> {
    state: &'a mut Kernels,
    kernel: extern "C" fn(&mut Kernels, &KernelFacts),
    parameter: extern "C" fn(&mut Kernels, Text, Text, bool),
}

impl Kernels {
    pub fn host(&mut self) -> KernelHost<'_> {
        KernelHost { state: self, kernel, parameter }
    }

    pub fn into_distinct(self) -> Vec<Kernel> {
        let by_identity = self.0.into_iter().map(|kernel| ((kernel.name.clone(), kernel.signature.clone()), kernel));
        by_identity.collect::<IndexMap<_, _>>().into_values().collect()
    }
}

impl Kernel {
    pub fn to_name(&self) -> Option<KernelName> {
        KernelName::parse(&format!("{}{}", self.name, self.signature))
    }
}

extern "C" fn kernel(kernels: &mut Kernels, facts: &KernelFacts) {
    let function_type = facts.function_type.read();
    let brackets = function_type.find('(').zip(function_type.rfind(')'));
    kernels.0.push(Kernel {
        name: facts.name.read().into(),
        signature: brackets
            .map_or("()", |(opening, closing)| &function_type[opening..=closing])
            .replace("__restrict", ""),
        symbol: facts.symbol.read().into(),
        line: facts.line,
        most_threads: Some(facts.most_threads.into()).filter(|&threads| threads > 0),
        is_instance: facts.is_instance,
        is_referenced: facts.is_referenced,
        parameters: Vec::new(),
    });
}

extern "C" fn parameter(kernels: &mut Kernels, name: Text, type_name: Text, is_unsigned: bool) {
    let parameter = KernelParameter { name: name.read().into(), type_name: type_name.read().into(), is_unsigned };
    kernels.0.last_mut().expect("a kernel comes before its parameters").parameters.push(parameter);
}
