//! Checks the table against clang's own declarations.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::*;

const BASE_HEADER: &str = env!("OPENCL_BASE_HEADER");

/// The folder that LLVM is installed in. The header is in its `lib/clang/19/include`.
fn llvm_folder() -> PathBuf {
    Path::new(BASE_HEADER).ancestors().nth(5).unwrap().to_owned()
}

/// The name and the parameters of each function that a header declares, in any version of OpenCL C.
fn declarations(header: &Path) -> BTreeSet<(String, Vec<String>)> {
    let mut declared = BTreeSet::new();
    for version in ["1.0", "1.2", "2.0", "3.0"] {
        let output = Command::new(llvm_folder().join("bin/clang"))
            .args(["-E", "-P", "-x", "cl", "--target=spir64", "-cl-no-stdinc", &format!("-cl-std=CL{version}")])
            .arg(header)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout).unwrap();
        for statement in text.split(';').filter(|statement| statement.contains("overloadable")) {
            let (start, parameters) = statement.trim_end_matches(')').rsplit_once('(').unwrap();
            let name = start.trim_end().rsplit([' ', ')', '*', '\n']).next().unwrap();
            declared.insert((name.to_owned(), parameters.split(',').map(String::from).collect()));
        }
    }
    // The front end does not declare Intel's video motion estimation.
    declared.retain(|(name, _)| !name.starts_with("intel_sub_group_avc_") && !name.starts_with("intel_sub_group_ime_"));
    declared
}

fn opencl_declarations() -> BTreeSet<(String, Vec<String>)> {
    let mut declared = declarations(&Path::new(BASE_HEADER).with_file_name("opencl-c.h"));
    declared.extend(declarations(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/frontend/vendor.h")));
    declared
}

#[test]
fn every_declared_function_is_known_with_all_of_its_pointers() {
    let declared = opencl_declarations();
    assert!(declared.len() > 10_000, "only {} declarations were read", declared.len());
    let mut faults = BTreeSet::new();
    for (name, parameters) in &declared {
        let Some(builtin) = find(name) else {
            faults.insert(format!("`{name}` is missing"));
            continue;
        };
        // These two look only at the address.
        if name == "get_fence" || name == "prefetch" {
            continue;
        }
        for (argument, parameter) in parameters.iter().enumerate() {
            let is_pointer = parameter.contains(['*', '[']);
            let is_const = parameter.split_whitespace().any(|word| word == "const");
            let uses = builtin.pointers.iter().filter(|pointer| pointer.argument == argument);
            let reads = uses.clone().any(|pointer| pointer.reads);
            let writes = uses.clone().any(|pointer| pointer.writes);
            let is_touched = reads || writes;
            let only_loads = name.starts_with("atomic_load") || name == "wait_group_events";
            let is_right = match (is_pointer, is_const || only_loads) {
                (true, true) => reads && !writes,
                (true, false) => writes,
                (false, _) => !is_touched || parameter.contains("image") || parameter.contains("counter"),
            };
            if !is_right {
                faults.insert(format!("`{name}` is wrong about `{}`", parameter.trim()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn clangs_atomics_and_opencl_builtins_are_known_and_no_name_is_made_up() {
    let folder = llvm_folder().join("include/clang/Basic");
    let list = std::fs::read_to_string(folder.join("Builtins.inc")).unwrap();
    let mut clangs_names = BTreeSet::new();
    for line in list.lines().filter(|line| !line.starts_with('#')) {
        let Some((_, rest)) = line.split_once("BUILTIN(") else { continue };
        let name = rest.split(',').next().unwrap();
        let is_needed = line.starts_with("ATOMIC_BUILTIN") || line.contains("OCL_") || name.starts_with("__sync_");
        assert!(!is_needed || find(name).is_some(), "`{name}` is missing");
        clangs_names.insert(name);
    }
    // The parser itself knows this one.
    clangs_names.insert("__builtin_astype");
    for (patterns, _) in clang::ROWS {
        patterns::for_each_name(patterns, &mut |name| assert!(clangs_names.contains(name), "clang has no `{name}`"));
    }
}

#[test]
fn no_name_is_in_two_rows() {
    let mut names = BTreeSet::new();
    for (patterns, _) in TABLES.into_iter().flatten() {
        patterns::for_each_name(patterns, &mut |name| {
            assert!(names.insert(name.to_owned()), "`{name}` is there twice")
        });
    }
}

#[test]
fn a_name_that_only_looks_like_a_builtin_is_unknown() {
    for name in ["atomic_add_float", "get_global", "convert_colour", "vload5", "native_shade", "sub_group_sort", ""] {
        assert_eq!(find(name), None, "{name}");
    }
}
