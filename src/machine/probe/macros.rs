//! Asks a device's compiler for the values of macros, by running a kernel that stores them.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::job::{Argument, Collective, Variant};
use super::opencl::Session;
use crate::frontend::DeviceMacros;

/// No macro has this value.
const UNDEFINED: i32 = i32::MIN;

/// Gives those of `names` that are defined.
pub fn read(session: &mut Session, names: &[String], options: &str) -> Result<BTreeMap<String, String>, String> {
    let mut source = "__kernel void macros(__global int *values) {\n".to_owned();
    for (index, name) in names.iter().enumerate() {
        let value = if DeviceMacros::chooses_value(name) { name } else { "1" };
        _ = writeln!(source, "#ifdef {name}\nvalues[{index}] = {value} + 0;\n#endif");
    }
    source += "}\n";
    let variant = Variant { source, options: options.into(), kernel: "macros".into(), global: vec![1], local: vec![1] };

    let mut values = UNDEFINED.to_ne_bytes().repeat(names.len());
    let mut memory = session.allocate(values.len() as u64, None)?;
    session.copy(&mut memory, &mut values, Collective::Broadcast)?;
    // An argument that has memory is bound by that alone.
    let kernel = session.build(&variant, [(&Argument::Value(Vec::new()), Some(&memory))].into_iter())?;
    session.launch(&kernel, &variant)?;
    session.copy(&mut memory, &mut values, Collective::Gather)?;

    let values = values.as_chunks().0.iter().map(|&bytes| i32::from_ne_bytes(bytes));
    let defined = names.iter().zip(values).filter(|(_, value)| *value != UNDEFINED);
    Ok(defined.map(|(name, value)| (name.clone(), value.to_string())).collect())
}
