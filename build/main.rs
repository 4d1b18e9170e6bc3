//! Builds the clang shim and the recorder, links clang and LLVM statically, and gathers the notices of bundled code.

mod crates;
mod notices;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// In link order: each library comes before those that it uses.
const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Parse Serialization Sema APINotes Analysis \
                               ASTMatchers Edit AST Lex Basic Support";

/// A wheel may not count on these being installed, so they are linked in wherever the system has their archives.
const UNCOMMON_LIBRARIES: [&str; 2] = ["zstd", "ffi"];

const MISSING_LLVM: &str = "kerncast needs LLVM and clang 19. On Debian or Ubuntu: apt-get install \
    llvm-19-dev libclang-19-dev libpolly-19-dev libzstd-dev zlib1g-dev libxml2-dev libffi-dev g++";

fn main() {
    let [includes, libraries] = ["--includedir", "--libdir"].map(|flag| PathBuf::from(llvm_config(flag)));
    let header = libraries.join("clang/19/include/opencl-c-base.h");
    if !header.exists() || !libraries.join("libclangCodeGen.a").exists() {
        missing_llvm();
    }
    println!("cargo::rustc-env=OPENCL_BASE_HEADER={}", header.display());

    for file in ["shim.cpp", "shim_kernels.h", "shim_tree.h"] {
        println!("cargo::rerun-if-changed=src/frontend/{file}");
    }
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-rtti")
        .flag("-fno-exceptions")
        .flag(format!("-isystem{}", includes.display()))
        .file("src/frontend/shim.cpp")
        .compile("kerncast_shim");
    println!("cargo::rustc-link-search=native={}", libraries.display());
    // llvm-sys could link LLVM, but where that is missing it fails first, with a message that names no package.
    let of_llvm = |flag| {
        llvm_config(flag)
            .split_whitespace()
            .filter_map(|word| Some(word.strip_prefix("-l")?.to_owned()))
            .collect::<Vec<_>>()
    };
    for library in CLANG_LIBRARIES.split_whitespace().map(|name| format!("clang{name}")).chain(of_llvm("--libs")) {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    let system_libraries = of_llvm("--system-libs");
    let mut static_libraries = Vec::new();
    for library in system_libraries.iter().map(String::as_str).chain(["ffi"]) {
        if UNCOMMON_LIBRARIES.contains(&library) && has_archive(library) {
            println!("cargo::rustc-link-lib=static:-bundle={library}");
            static_libraries.push(library);
        } else {
            println!("cargo::rustc-link-lib={library}");
        }
    }

    build_recorder();
    notices::write_notices(&includes, &static_libraries);

    // `include_dir!` cannot tell cargo that a file was added to one of its folders.
    for folder in ["hardware", "datasets/corpus", "examples/kernels", "web/page", "src/frontend/cpp/include"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}

/// The binary embeds this library, so it comes with every way of installing kerncast.
fn build_recorder() {
    println!("cargo::rerun-if-changed=recorder");
    let library = Path::new(&variable("OUT_DIR")).join("recorder.so");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["recorder/lib.rs", "--edition=2024", "--crate-type=cdylib", "--crate-name=kerncast_recorder"]);
    // A loader may close its layers at exit, while the handler for forks still points into this one.
    rustc.args(["-Copt-level=2", "-Clto", "-Ccodegen-units=1", "-Cstrip=symbols", "-Clink-arg=-Wl,-z,nodelete"]);
    rustc.arg("--target").arg(variable("TARGET")).arg("-o").arg(&library);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    assert!(rustc.status().is_ok_and(|status| status.success()), "the recorder does not compile");
    println!("cargo::rustc-env=RECORDER_LIBRARY={}", library.display());
}

fn variable(name: &str) -> OsString {
    env::var_os(name).expect("cargo sets this for a build script")
}

fn llvm_config(flag: &str) -> String {
    println!("cargo::rerun-if-env-changed=LLVM_SYS_191_PREFIX");
    let program = match env::var_os("LLVM_SYS_191_PREFIX") {
        Some(prefix) => Path::new(&prefix).join("bin/llvm-config"),
        None => PathBuf::from("llvm-config-19"),
    };
    match Command::new(program).args(["--link-static", flag]).output() {
        Ok(output) if output.status.success() => String::from_utf8_lossy(&output.stdout).trim().into(),
        _ => missing_llvm(),
    }
}

fn has_archive(library: &str) -> bool {
    let mut compiler = cc::Build::new().get_compiler().to_command();
    let output = compiler.arg(format!("-print-file-name=lib{library}.a")).output();
    // The compiler prints the bare name of a file that it does not find.
    output.is_ok_and(|output| output.stdout.starts_with(b"/"))
}

fn missing_llvm() -> ! {
    println!("cargo::error={MISSING_LLVM}");
    std::process::exit(0)
}
