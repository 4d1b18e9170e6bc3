//! The plain names behind the symbols of builtins and intrinsics.

use super::clang;
use super::ir::{Callee, Op};
use crate::builtins::{self, Builtin};

/// Our C++ headers call OpenCL's builtins by their names after this.
pub const BUILTIN_PREFIX: &str = "__cl_";
/// They call a function with this start where they only approximate a feature, which the rest of the name tells.
pub const ROUGH_PREFIX: &str = "__kerncast_rough_";

/// The same as [`external_call`], for C++. There, a function with a builtin's plain name is the user's own.
pub fn external_cpp_call(symbol: &str) -> Op {
    let (name, parameters) = demangle(symbol).unwrap_or((symbol, ""));
    if let Some(builtin) = name.strip_prefix(BUILTIN_PREFIX) {
        return overloaded_call(builtin, parameters);
    }
    match symbol {
        "printf" | "vprintf" => external_call("printf"),
        _ if symbol.starts_with("llvm.") => intrinsic_call(symbol),
        _ => {
            let spelling = clang::demangle(symbol).unwrap_or_else(|| symbol.into());
            Op::Builtin { name: "external".into(), unsigned: false, callee: Callee::new(&spelling, None) }
        }
    }
}

fn overloaded_call(name: &str, parameters: &str) -> Op {
    let (_, element) = split_vector(parameters);
    let callee = Callee { pointee_bytes: pointee_bytes(parameters), ..Callee::new(name, builtins::find(name)) };
    Op::Builtin { name: name.into(), unsigned: element.starts_with(['h', 't', 'j', 'm', 'y']), callee }
}

/// The call of a function that the program does not define. Inline assembly has an empty symbol.
pub fn external_call(symbol: &str) -> Op {
    if symbol.starts_with("llvm.") {
        return intrinsic_call(symbol);
    }
    if let Some((name, parameters)) = demangle(symbol) {
        return overloaded_call(name, parameters);
    }
    // OpenCL's other builtins are all mangled, so a plain `step` is the user's own.
    let is_reserved = symbol.starts_with("__") || symbol == "printf";
    let builtin = if is_reserved { builtins::find(symbol) } else { None };
    let name = match symbol {
        "__translate_sampler_initializer" => "annotation",
        "printf" => "printf",
        _ => "external",
    };
    let spelling = if builtin.is_some() { symbol.trim_start_matches('_') } else { symbol };
    Op::Builtin { name: name.into(), unsigned: false, callee: Callee::new(spelling, builtin) }
}

/// An instruction that does what this builtin does.
pub fn equivalent_call(name: &str) -> Op {
    Op::Builtin { name: name.into(), unsigned: false, callee: Callee::new(name, builtins::find(name)) }
}

fn intrinsic_call(symbol: &str) -> Op {
    let family = symbol.split('.').nth(1).unwrap_or(symbol);
    let name = match family {
        "smin" | "umin" => "min",
        "smax" | "umax" => "max",
        "fmuladd" => "fma",
        "fshl" | "fshr" => "rotate",
        "memmove" => "memcpy",
        "experimental" | "lifetime" | "assume" | "dbg" => "annotation",
        name => name,
    };
    let unsigned = matches!(family, "umin" | "umax" | "usub" | "uadd" | "fshl" | "fshr");
    Op::Builtin { name: name.into(), unsigned, callee: Callee::new(symbol, find_intrinsic(symbol)) }
}

/// An intrinsic's symbol ends with its types, as in `llvm.usub.sat.i32`, and the table has none.
fn find_intrinsic(mut symbol: &str) -> Option<&'static Builtin> {
    loop {
        if let Some(builtin) = builtins::find(symbol) {
            return Some(builtin);
        }
        (symbol, _) = symbol.rsplit_once('.')?;
    }
}

/// The name and the parameter list of an Itanium symbol such as `_Z3maxjj`.
pub fn demangle(symbol: &str) -> Option<(&str, &str)> {
    split_name(symbol.strip_prefix("_Z")?)
}

/// A name that follows its length, as in `3max`, and the text after it.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// The lanes of the type that `text` starts with, and the text from its element on.
fn split_vector(text: &str) -> (u64, &str) {
    match text.strip_prefix("Dv").and_then(|vector| vector.split_once('_')) {
        Some((lanes, element)) => (lanes.parse().unwrap_or(1), element),
        None => (1, text),
    }
}

/// The size of what the first parameter points to. IR's pointers have no such type, so only the symbol tells.
fn pointee_bytes(parameters: &str) -> Option<u64> {
    let mut rest = parameters.strip_prefix('P')?;
    loop {
        rest = rest.trim_start_matches(['r', 'V', 'K']);
        let Some(qualifier) = rest.strip_prefix('U') else { break };
        (_, rest) = split_name(qualifier)?;
    }
    let (lanes, element) = split_vector(rest);
    let element_bytes = match element.as_bytes() {
        [b'a' | b'c' | b'h', ..] => 1,
        [b's' | b't', ..] | [b'D', b'h', ..] => 2,
        [b'i' | b'j' | b'f', ..] => 4,
        [b'l' | b'm' | b'x' | b'y' | b'd', ..] => 8,
        _ => return None,
    };
    // A vector of three takes the room of four.
    Some(element_bytes * lanes.checked_next_power_of_two()?)
}
