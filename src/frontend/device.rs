//! The macros through which a device's compiler tells a program what the device can do.
//!
//! clang compiles for a target that has every extension, and declares builtins by the same macros. So only the macros
//! that a file names get the device's values. A program that names none is the same program on every device.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::conditionals::TestedMacro;
use super::options::BuildOptions;
use super::words::code_words;

const VERSION: &str = "__OPENCL_VERSION__";
const LANGUAGE_VERSION: &str = "__OPENCL_C_VERSION__";
const IMAGE_SUPPORT: &str = "__IMAGE_SUPPORT__";
/// HIP's macro for the width of a warp, which `warpSize` follows too.
pub(super) const WAVEFRONT_SIZE: &str = "__AMDGCN_WAVEFRONT_SIZE";
/// CUDA's macro for the compute capability.
pub(super) const CUDA_ARCH: &str = "__CUDA_ARCH__";
/// Its value where neither the options nor the device give one.
const DEFAULT_CUDA_ARCH: u32 = 800;
const FEATURE_START: &str = "__opencl_c_";

const EXTENSION_STARTS: [&str; 13] = [
    "cl_khr_",
    "cl_ext_",
    "cles_khr_",
    "cl_amd_",
    "cl_apple_",
    "cl_APPLE_",
    "cl_altera_",
    "cl_arm_",
    "cl_img_",
    "cl_intel_",
    "cl_nv_",
    "cl_pocl_",
    "cl_qcom_",
];

/// What drivers define beside their extensions and features.
const OTHER_MACROS: [&str; 33] = [
    VERSION,
    LANGUAGE_VERSION,
    IMAGE_SUPPORT,
    "__EMBEDDED_PROFILE__",
    "FP_FAST_FMA",
    "FP_FAST_FMAF",
    "FP_FAST_FMA_HALF",
    "__AMD__",
    "__AMDGCN__",
    "__AMDGPU__",
    "__APPLE__",
    "__CPU__",
    "__GPU__",
    "__NV_CL_C_VERSION",
    "__NVPTX__",
    "__Cypress__",
    "__Juniper__",
    "__Cayman__",
    "__Capeverde__",
    "__Pitcairn__",
    "__Tahiti__",
    "__Bonaire__",
    "__Hawaii__",
    "__Tonga__",
    "__Fiji__",
    "__Baffin__",
    "__Ellesmere__",
    "__FMA__",
    "__arm__",
    "__i386__",
    "__riscv",
    "__aarch64__",
    "__x86_64__",
];

/// Families of macros for instruction sets.
const OTHER_STARTS: [&str; 6] = ["__SPIR", "__SSE", "__AVX", "__ARM_", "__gfx", "__GFX"];

/// clang's own target has these beside the common extensions, so a name that is pasted together would find them defined.
const RARER_EXTENSIONS: [&str; 6] = [
    "cl_khr_fp16",
    "cl_khr_subgroups",
    "cl_khr_depth_images",
    "cl_intel_subgroups",
    "cl_amd_media_ops",
    "cl_amd_media_ops2",
];

/// The extension by which a vendor's driver is known, and the macro by which a program knows it.
const VENDOR_MACROS: [(&str, &str, &str); 3] = [
    ("cl_nv_compiler_options", "__NV_CL_C_VERSION", "120"),
    ("cl_amd_device_attribute_query", "__AMD__", "1"),
    ("cl_APPLE_SetMemObjectDestructor", "__APPLE__", "1"),
];

/// The constants of `double` without `DBL_` in their names. With `_H` after them, they are those of `half`.
const MATH_CONSTANTS: [&str; 13] = [
    "M_E",
    "M_LOG2E",
    "M_LOG10E",
    "M_LN2",
    "M_LN10",
    "M_PI",
    "M_PI_2",
    "M_PI_4",
    "M_1_PI",
    "M_2_PI",
    "M_2_SQRTPI",
    "M_SQRT2",
    "M_SQRT1_2",
];

/// What follows `DBL_` or `HALF_` in the names of the limits of a type.
const LIMITS: [&str; 10] =
    ["DIG", "MANT_DIG", "MAX_10_EXP", "MAX_EXP", "MIN_10_EXP", "MIN_EXP", "RADIX", "MAX", "MIN", "EPSILON"];

const VERSIONS: [&str; 7] = ["1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0"];

/// What a device must have for one of OpenCL's own constants to be defined.
enum Requirement {
    Doubles,
    Halves,
    Version(&'static str),
}

/// What nearly every desktop driver has.
const COMMON_EXTENSIONS: [&str; 9] = [
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// The value of each macro, by its name. One that is undefined has none.
pub type MacroValues = BTreeMap<String, Option<String>>;

/// The device macros that a program names, as they were when it was compiled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NamedMacros {
    pub values: MacroValues,
    /// The version of OpenCL C, which some of the values follow.
    pub(super) standard: String,
}

/// The macros that one device defines. The default is a device with the common extensions and no vendor's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeviceMacros {
    defined: Option<BTreeMap<String, String>>,
    /// The width of a warp, for HIP. Without it, that is 32.
    wavefront: Option<u32>,
    /// Only NVIDIA's GPUs have one.
    cuda_arch: Option<u32>,
    /// These hold whatever the rest says, and may be any macros of the compiler's.
    #[serde(default)]
    changes: MacroValues,
}

impl DeviceMacros {
    /// `version` is that of OpenCL, such as `"3.0"`. `flags` are its extensions, its features and the like.
    pub fn new<'a>(version: &str, flags: impl Iterator<Item = &'a String>) -> DeviceMacros {
        let mut defined: BTreeMap<_, _> = flags.map(|name| (name.clone(), "1".to_owned())).collect();
        defined.insert(VERSION.into(), version_number(version));
        defined.insert(IMAGE_SUPPORT.into(), "1".into());
        for (extension, name, value) in VENDOR_MACROS {
            if defined.contains_key(extension) {
                defined.insert(name.into(), value.into());
            }
        }
        DeviceMacros::exactly(defined)
    }

    pub fn with_wavefront(self, width: u32) -> DeviceMacros {
        DeviceMacros { wavefront: Some(width), ..self }
    }

    pub(super) fn wavefront(&self) -> u32 {
        self.wavefront.unwrap_or(32)
    }

    pub fn with_cuda_arch(self, cuda_arch: Option<u32>) -> DeviceMacros {
        DeviceMacros { cuda_arch, ..self }
    }

    pub(super) fn cuda_arch(&self) -> u32 {
        self.cuda_arch.unwrap_or(DEFAULT_CUDA_ARCH)
    }

    /// Every compiler that defines features defines this one, so asking for it tells which kind a compiler is.
    pub const ANY_FEATURE: &str = "__opencl_c_int64";

    /// A device whose compiler has been asked for these macros.
    pub fn exactly(defined: BTreeMap<String, String>) -> DeviceMacros {
        DeviceMacros { defined: Some(defined), ..DeviceMacros::default() }
    }

    /// A device that is like this one but for these macros.
    pub fn but_for(&self, changes: MacroValues) -> DeviceMacros {
        DeviceMacros { changes, ..self.clone() }
    }

    /// Whether the macro is one of those given to [`DeviceMacros::but_for`].
    pub(super) fn changes(&self, name: &str) -> bool {
        self.changes.contains_key(name)
    }

    /// Whether a device chooses the macro's value. Of a constant such as `DBL_MAX`, it only decides whether it is defined.
    pub fn chooses_value(name: &str) -> bool {
        requirement(name).is_none()
    }

    /// Whether this device gives each macro the value that it had, so that the program is the same on it.
    pub fn agrees_with(&self, named: &NamedMacros) -> bool {
        // A device that CUDA does not compile for is timed with the same code as the GPU beside it.
        let takes_any = |name: &str| name == CUDA_ARCH && self.cuda_arch.is_none();
        named.values.iter().all(|(name, value)| takes_any(name) || self.value(name, &named.standard) == *value)
    }

    fn value(&self, name: &str, standard: &str) -> Option<String> {
        if let Some(changed) = self.changes.get(name) {
            return changed.clone();
        }
        if name == WAVEFRONT_SIZE {
            return Some(self.wavefront().to_string());
        }
        if name == CUDA_ARCH {
            return Some(self.cuda_arch().to_string());
        }
        let listed = self.defined.as_ref().and_then(|defined| defined.get(name)).cloned();
        let lists_features =
            self.defined.iter().flat_map(BTreeMap::keys).any(|defined| defined.starts_with(FEATURE_START));
        if let Some(requirement) = requirement(name) {
            return (listed.is_some() || self.meets(requirement, standard)).then(|| "1".into());
        }
        if name == LANGUAGE_VERSION || name == VERSION {
            return listed.or_else(|| Some(version_number(standard)));
        }
        if name.starts_with(FEATURE_START) && !lists_features {
            // Before OpenCL 3.0, a device that takes OpenCL C 2.0 has all of it.
            return (standard >= "2.0").then(|| "1".into());
        }
        if self.defined.is_none() {
            return (name == IMAGE_SUPPORT || COMMON_EXTENSIONS.contains(&name)).then(|| "1".into());
        }
        listed
    }

    fn meets(&self, requirement: Requirement, standard: &str) -> bool {
        let has = |extension| self.value(extension, standard).is_some();
        match requirement {
            Requirement::Doubles => has("cl_khr_fp64") || has("cl_amd_fp64"),
            Requirement::Halves => has("cl_khr_fp16"),
            Requirement::Version(version) => self.value(VERSION, standard) >= Some(version_number(version)),
        }
    }

    /// The values of the device macros that a file or its build options name. The options' own definitions stand.
    pub(super) fn named_in(&self, text: &str, options: &str, standard: &str) -> MacroValues {
        let mut names = device_macros_in(text);
        names.extend(self.changes.keys().map(String::as_str));
        let options = BuildOptions::parse(options).unwrap_or_default();
        for (_, definition) in &options.macros {
            names.extend(device_macros_in(definition));
        }
        for name in options.macro_names() {
            names.remove(name);
        }
        names.into_iter().map(|name| (name.to_owned(), self.value(name, standard))).collect()
    }
}

/// What other devices are likely to make of a macro that a source has tested, as far as the tests can tell values apart.
pub fn other_values(name: &str, tested: &TestedMacro, options: &str) -> Vec<Option<String>> {
    let versions: &[&str] = match name {
        LANGUAGE_VERSION if BuildOptions::parse(options).is_ok_and(|options| options.standard.is_some()) => &[],
        LANGUAGE_VERSION => &["1.0", "1.1", "1.2", "2.0", "3.0"],
        VERSION => &VERSIONS,
        // OpenCL C has `NULL` only from 2.0 on.
        "NULL" => return vec![None],
        _ if name.starts_with("__has_") || name.starts_with("__is_") => &[],
        _ if !name.starts_with('_') && !is_device_macro(name) => &[],
        _ => {
            let of_vendor = VENDOR_MACROS.iter().find(|&&(_, own, _)| own == name);
            let usual = of_vendor.map_or("1", |&(.., value)| value);
            let mut values = vec![(!tested.is_defined).then(|| usual.to_owned())];
            let thresholds = tested.thresholds.iter().filter(|_| DeviceMacros::chooses_value(name));
            values.extend(thresholds.flat_map(|&at| [at, at.saturating_add(1)]).map(|value| Some(value.to_string())));
            return values.into_iter().unique().collect();
        }
    };
    versions.iter().map(|version| Some(version_number(version))).collect()
}

fn requirement(name: &str) -> Option<Requirement> {
    let is_limit = |start| name.strip_prefix(start).is_some_and(|end| LIMITS.contains(&end));
    let is_of_halves = name.strip_suffix("_H").is_some_and(|start| MATH_CONSTANTS.contains(&start));
    if is_limit("DBL_") || MATH_CONSTANTS.contains(&name) || name == "HUGE_VAL" {
        return Some(Requirement::Doubles);
    } else if is_limit("HALF_") || is_of_halves {
        return Some(Requirement::Halves);
    }
    let version = name.strip_prefix("CL_VERSION_")?.replace('_', ".");
    VERSIONS.into_iter().find(|known| *known == version).map(Requirement::Version)
}

/// The lines that stand before a file, to give these macros their values. The file keeps its line numbers.
pub(super) fn directives(named: &MacroValues) -> String {
    let mut text = String::new();
    for (name, value) in named {
        // Only the first file sets a macro, since the program may then change it.
        _ = writeln!(text, "#ifndef KERNCAST_HAS_SET_{name}\n#define KERNCAST_HAS_SET_{name}");
        _ = match (value, requirement(name)) {
            (None, _) => writeln!(text, "#undef {name}"),
            (Some(value), None) => writeln!(text, "#undef {name}\n#define {name} {value}"),
            (Some(_), Some(Requirement::Version(version))) => {
                writeln!(text, "#undef {name}\n#define {name} {}", version_number(version))
            }
            (Some(_), Some(_)) => Ok(()),
        };
        text += "#endif\n";
    }
    if !text.is_empty() {
        text += "#line 1\n";
    }
    text
}

/// The device macros in a text's code. A comment, a string or a pragma that names one does not test it.
pub fn device_macros_in(text: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    let mut pasted_starts = BTreeSet::new();
    let mut previous = "";
    for word in code_words(text) {
        if EXTENSION_STARTS.contains(&word) {
            // As in `cl_khr_##name`.
            let completes =
                |known: &&str| known.strip_prefix(word).is_some_and(|end| code_words(text).any(|other| other == end));
            if pasted_starts.insert(word) {
                names.extend(COMMON_EXTENSIONS.into_iter().chain(RARER_EXTENSIONS).filter(completes));
            }
        } else if is_known_by_name(word) && previous != "EXTENSION" {
            names.insert(word);
        } else if asks_if_defined(previous) && requirement(word).is_some() {
            // Code that only uses such a constant is the same wherever it builds.
            names.insert(word);
        }
        previous = word;
    }
    names
}

/// Much code only asks whether `__CUDA_ARCH__` is defined, to tell the device's side from the host's on any GPU.
pub(super) fn reads_cuda_arch(text: &str) -> bool {
    const SPELLINGS: [&str; 2] = [CUDA_ARCH, "CUB_PTX_ARCH"];
    let reads = |(previous, word): (&str, &str)| SPELLINGS.contains(&word) && !asks_if_defined(previous);
    SPELLINGS.iter().any(|name| text.contains(name)) && code_words(text).tuple_windows().any(reads)
}

fn asks_if_defined(word: &str) -> bool {
    matches!(word, "defined" | "ifdef" | "ifndef" | "elifdef" | "elifndef")
}

/// Whether some devices are known to define it differently from others.
pub fn is_device_macro(name: &str) -> bool {
    is_known_by_name(name) || requirement(name).is_some()
}

fn is_known_by_name(word: &str) -> bool {
    match word.as_bytes() {
        [b'c', b'l', ..] => EXTENSION_STARTS.iter().any(|start| word.starts_with(start)),
        [b'_' | b'F', ..] => {
            let is_of_family = OTHER_STARTS.iter().any(|start| word.starts_with(start));
            is_of_family || word.starts_with(FEATURE_START) || OTHER_MACROS.contains(&word)
        }
        _ => false,
    }
}

/// Turns `"1.2"` into `"120"`.
fn version_number(version: &str) -> String {
    format!("{}0", version.replace('.', ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        assert_eq!(Vec::from_iter(device_macros_in(text)), expected);
    }

    #[test]
    fn code_names_a_macro_in_any_way() {
        check("#ifdef cl_khr_fp64\n#elif cl_amd_fp64\n", &["cl_amd_fp64", "cl_khr_fp64"]);
        check("x = '\"' + __OPENCL_VERSION__; /**/ y = __opencl_c_fp64;", &["__OPENCL_VERSION__", "__opencl_c_fp64"]);
    }

    #[test]
    fn a_family_and_a_pasted_name_count_too() {
        check("#if __SSE2__ || __gfx90a__ || __SPIR64__", &["__SPIR64__", "__SSE2__", "__gfx90a__"]);
        check("#define HAS(x) cl_khr_##x\n#if HAS(fp16)", &["cl_khr_fp16"]);
    }

    #[test]
    fn asking_for_the_side_does_not_read_the_compute_capability() {
        assert!(!reads_cuda_arch("#ifdef __CUDA_ARCH__\n#elif !defined(__CUDA_ARCH__) // __CUDA_ARCH__ > 1"));
        assert!(reads_cuda_arch("#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700"));
    }

    #[test]
    fn comments_strings_and_pragmas_name_none() {
        check("// cl_khr_fp64\n/* é cl_khr_fp16 */ printf(\"\\\" cl_amd_printf\"); my_cl_khr_fp64 cl_mem", &[]);
        check("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n\"\\", &[]);
    }
}
