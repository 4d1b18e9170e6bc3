//! Options as nvcc and hipcc take them. They are parsed into a known set: no text of the caller's reaches clang as a flag.

use crate::frontend::CompileError;
use crate::frontend::options::{BuildOptions, split};

/// Each option that takes a value, in all its spellings.
const VALUED: [(&[&str], Valued); 8] = [
    (&["-D", "--define-macro"], Valued::Plain("-D")),
    (&["-U", "--undefine-macro"], Valued::Plain("-U")),
    (&["-I", "--include-path", "-isystem", "--system-include", "-iquote"], Valued::Plain("-I")),
    (&["-include", "--pre-include"], Valued::Prelude),
    (&["-std", "--std"], Valued::Standard),
    (&["-arch", "--gpu-architecture", "-gencode", "--generate-code", "--cuda-gpu-arch"], Valued::Architecture),
    (&["-fmad", "--fmad"], Valued::Contraction),
    (&IGNORED_WITH_VALUE, Valued::Ignored),
];

#[rustfmt::skip]
const IGNORED_WITH_VALUE: [&str; 43] = [
    "-o", "--output-file", "-x", "--x", "-L", "-l", "-MF", "-MT", "-ccbin", "--compiler-bindir", "-code", "--gpu-code",
    "-Xcompiler", "--compiler-options", "-Xptxas", "--ptxas-options", "-Xlinker", "-Xcudafe", "-Xfatbin", "-Xnvlink",
    "-maxrregcount", "--maxrregcount", "-rdc", "--relocatable-device-code", "-cudart", "--cudart", "--default-stream",
    "-default-stream", "--offload-arch", "--amdgpu-target", "-mllvm", "-t", "--threads", "-diag-suppress",
    "--diag-suppress", "-Werror", "--Werror", "-ftz", "--ftz", "-prec-div", "--prec-div", "-prec-sqrt", "--prec-sqrt",
];

/// These are for warnings, debugging, linking and rounding, and do not change what is counted.
#[rustfmt::skip]
const IGNORED_STARTS: [&str; 30] = [
    "-O", "-g", "-G", "-W", "-w", "-f", "-m", "-M", "-c", "-dc", "-dw", "-dlto", "-v", "-pthread", "-lineinfo", "-src-in-ptx",
    "-expt-", "-extended-lambda", "-extra-device-vectorization", "-restrict", "-res-usage", "-resource-usage",
    "-device-", "-debug", "-keep", "-save-temps", "-shared", "-rocm-path", "-hip-", "-no-",
];

#[derive(Clone, Copy)]
enum Valued {
    /// OpenCL has the same option, with this spelling.
    Plain(&'static str),
    Prelude,
    Standard,
    Architecture,
    Contraction,
    Ignored,
}

pub struct CppOptions {
    /// The macros and the folders.
    pub plain: BuildOptions,
    pub preludes: Vec<String>,
    /// As clang spells it.
    pub standard: &'static str,
    /// The compute capability as `__CUDA_ARCH__` has it, if the options name one.
    pub architecture: Option<u32>,
    pub has_fast_math: bool,
    /// Whether a multiplication and an addition may be fused.
    pub contracts: bool,
}

impl CppOptions {
    pub fn parse(text: &str) -> Result<CppOptions, CompileError> {
        let mut options = CppOptions {
            plain: BuildOptions::default(),
            preludes: Vec::new(),
            standard: "c++17",
            architecture: None,
            has_fast_math: false,
            contracts: true,
        };
        let mut words = split(text)?.into_iter().peekable();
        while let Some(word) = words.next() {
            // gcc's `-Werror` takes no value, and nvcc's takes a word.
            let lacks_value = word == "-Werror" && words.peek().is_none_or(|next| next.starts_with('-'));
            match find_valued(&word).filter(|_| !lacks_value) {
                Some((option, Some(value))) => options.add_valued(option, value.into())?,
                Some((option, None)) => options.add_valued(option, words.next().unwrap_or_default())?,
                None => options.add_switch(&word)?,
            }
        }
        Ok(options)
    }

    fn add_valued(&mut self, option: Valued, value: String) -> Result<(), CompileError> {
        match option {
            // nvcc takes a list, as in `-DA=1,B=2`.
            Valued::Plain("-D") if value.split(',').all(is_simple_definition) => {
                value.split(',').try_for_each(|definition| self.plain.add_valued("-D", definition.into()))?;
            }
            Valued::Plain(flag) => self.plain.add_valued(flag, value)?,
            Valued::Prelude => self.preludes.push(value),
            Valued::Standard => self.standard = standard(&value)?,
            Valued::Architecture => self.architecture = self.architecture.max(architecture(&value)),
            Valued::Contraction => self.contracts = value != "false",
            Valued::Ignored => {}
        }
        Ok(())
    }

    fn add_switch(&mut self, word: &str) -> Result<(), CompileError> {
        // nvcc takes most options with one dash or with two.
        let short = if word.starts_with("--") { &word[1..] } else { word };
        match short {
            "-use_fast_math" | "-ffast-math" | "-fgpu-approx-transcendentals" => self.has_fast_math = true,
            "-ffp-contract=off" => self.contracts = false,
            _ if !short.starts_with("-cl-") && IGNORED_STARTS.iter().any(|start| short.starts_with(start)) => {}
            _ => {
                return Err(CompileError::Options(format!(
                    "`{word}` is not an option of nvcc or hipcc that kerncast knows"
                )));
            }
        }
        Ok(())
    }
}

/// The option that a word is, with its value if that is attached.
fn find_valued(word: &str) -> Option<(Valued, Option<&str>)> {
    let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
    if let Some((_, option)) = VALUED.iter().find(|(spellings, _)| spellings.contains(&name)) {
        return Some((*option, attached));
    }
    let start = ["-D", "-U", "-I", "-L", "-l", "-isystem"].into_iter().find(|start| word.starts_with(start))?;
    let (_, option) = VALUED.iter().find(|(spellings, _)| spellings.contains(&start))?;
    Some((*option, Some(&word[start.len()..])))
}

fn is_simple_definition(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|letter| letter.is_alphanumeric() || "_=.-".contains(letter))
}

/// C++17 takes what real kernels in the older standards have.
fn standard(value: &str) -> Result<&'static str, CompileError> {
    match value.split_once("++").map(|(_, year)| year) {
        Some("98" | "03" | "0x" | "11" | "1y" | "14" | "1z" | "17") => Ok("c++17"),
        Some("2a" | "20") => Ok("c++20"),
        Some("2b" | "23") => Ok("c++23"),
        _ => Err(CompileError::Options(format!("-std={value}: the standards are c++03 to c++23"))),
    }
}

/// Reads `sm_86` or `arch=compute_86,code=sm_86`. There is none for `native` or `all`.
fn architecture(value: &str) -> Option<u32> {
    let after_prefixes = value.split('_').skip(1);
    let numbers =
        after_prefixes.filter_map(|rest| rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok());
    numbers.max().map(|number: u32| number.saturating_mul(10))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_options_as_build_files_write_them() {
        let given = "-std=c++14 -O3 -Xcompiler -Wall -gencode arch=compute_70,code=sm_70 --generate-code=arch=compute_90a,code=[sm_90a] \
                     --ftz true -DN=4,M --define-macro=K=2 -isystem a -Ib --use_fast_math -lineinfo -lcublas --expt-relaxed-constexpr \
                     -Werror -c -o main.o --fmad=false --offload-arch=gfx90a -include c.h -maxrregcount 32";
        let options = CppOptions::parse(given).unwrap();
        assert_eq!(Vec::from_iter(options.plain.clang_flags()), ["-DN=4", "-DM", "-DK=2", "-I", "a", "-I", "b"]);
        assert_eq!((options.standard, options.architecture), ("c++17", Some(900)));
        assert!(options.has_fast_math && !options.contracts && options.preludes == ["c.h"]);
    }

    #[test]
    fn refusals_name_the_cause() {
        for (options, cause) in [
            ("@flags", "`@flags`"),
            ("-cl-std=CL2.0", "`-cl-std=CL2.0`"),
            ("-std=c99", "c++23"),
            ("-Xclang -load", "`-Xclang`"),
        ] {
            let message = CppOptions::parse(options).err().unwrap().to_string();
            assert!(message.contains(cause), "{options}: {message}");
        }
    }
}
