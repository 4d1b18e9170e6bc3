//! A rewrite takes the branch that a compiler would have taken in the source, or stops that compiler with `#error`.

use kerncast::rewrite::coarsen::Request;
use kerncast::{Advisor, Launch, Platform, Source};

use crate::device::{Data, Device, Driver, with_driver};

/// Stores 8 bytes where `condition` holds, and else 4.
fn source(definitions: &str, condition: &str) -> String {
    format!(
        "{definitions}\nkernel void k(global int *o) {{ int i = get_global_id(0); o[i] = 1;
         #if {condition}\no[i + 64] = 2;\n#endif\n}}"
    )
}

fn coarsened(text: &str, options: &str) -> String {
    let request = Request { factor: 2, dimension: 0, stride: None, global: vec![64], local: vec![16] };
    let source = Source { options: options.into(), ..Source::new(text) };
    Advisor::default().coarsen(&source, &request).unwrap_or_else(|error| panic!("{error}\n{text}")).program.source
}

/// The bytes that a program stores on a compiler that starts with these directives. There are none after an `#error`.
fn stored_bytes(compiler: &str, text: &str, items: u64) -> Option<f64> {
    let advisor = Advisor::default();
    let analysis = match advisor.analyze(&Source::new(format!("{compiler}\n{text}"))) {
        Ok(analysis) => analysis,
        Err(error) if error.to_string().contains("does not suit the macros") => return None,
        Err(error) => panic!("{error}\n{text}"),
    };
    let launch = Launch { global: vec![items], ..Launch::default() };
    let advice = advisor.advise(&analysis, &launch, &Platform::named("a100").unwrap()).unwrap();
    Some(advice[0].workload.counts.total.global_bytes())
}

/// `followed` are the compilers that the rewrite must serve. On the `others` it may also stop.
#[track_caller]
fn check(definitions: &str, condition: &str, followed: &[&str], others: &[&str]) {
    let text = source(definitions, condition);
    let rewritten = coarsened(&text, "");
    let mut outcomes = Vec::new();
    for compiler in [&[""], followed, others].concat() {
        let expected = stored_bytes(compiler, &text, 64);
        let found = stored_bytes(compiler, &rewritten, 32);
        assert!(found == expected || found.is_none() && others.contains(&compiler), "{compiler}\n{rewritten}");
        outcomes.push(expected);
    }
    assert!(outcomes.iter().any(|outcome| *outcome != outcomes[0]), "no compiler differs on {condition}");
}

#[test]
fn constants_that_some_devices_lack_are_tested_again() {
    check("", "defined(HALF_MAX)", &["#undef HALF_MAX\n#define HALF_MAX 1", "#undef HALF_MAX"], &[]);
    check("", "defined DBL_MAX /* here */ && \\\n 1 // too", &["#undef DBL_MAX"], &[]);
    check("#ifndef CL_VERSION_2_0\n#define OLD\n#endif", "defined(OLD)", &["#undef CL_VERSION_2_0"], &[]);
    check("", "FP_ILOGB0 == INT_MIN", &[], &["#undef FP_ILOGB0\n#define FP_ILOGB0 (-INT_MAX)"]);
}

#[test]
fn any_macro_of_a_compiler_is_tested_again() {
    check("", "defined(__clang__)", &["#undef __clang__"], &[]);
    check("", "__clang_major__ > 15", &["#undef __clang__", "#undef __clang_major__\n#define __clang_major__ 9"], &[]);
    let drivers =
        [120, 200, 300].map(|version| format!("#undef __NV_CL_C_VERSION\n#define __NV_CL_C_VERSION {version}"));
    let drivers = drivers.each_ref().map(String::as_str);
    check("", "__NV_CL_C_VERSION >= 200", &drivers, &[]);
    check("#define LEAST 200", "__NV_CL_C_VERSION >= LEAST", &[], &drivers);
    check("", "0\n#elif __NEW_GPU__ == 3", &["#define __NEW_GPU__ 3", "#define __NEW_GPU__ 7"], &[]);
    check("#define PASTE(a, b) a##b", "PASTE(__NEW, _GPU__)", &["#define __NEW_GPU__ 1"], &["#define __NEW_GPU__ 2"]);
    let default = |name: &str| format!("#ifndef {name}\n#define {name} 0\n#endif");
    check(&default("__NEW_GPU__"), "__NEW_GPU__", &["#define __NEW_GPU__ 1"], &[]);
    check("#ifndef __clang__\n#define __clang__\n#define OLD\n#endif", "defined(OLD)", &["#undef __clang__"], &[]);
    check("", "defined(POCL_DEVICE)", &[], &["#define POCL_DEVICE"]);
}

#[test]
fn questions_to_the_compiler_are_asked_again() {
    let denying = |name: &str| format!("#undef {name}\n#define {name}(x) 0");
    check("", "__has_builtin(__builtin_expect)", &[], &[&denying("__has_builtin")]);
    check("#define HAS(x) __has_extension(x)", "HAS(c_static_assert)", &[], &[&denying("__has_extension")]);
}

#[test]
fn the_sources_own_macros_leave_no_test() {
    let definitions = "#ifndef __OWN_H__\n#define __OWN_H__\n#endif\n#ifndef TILE\n#define TILE 4\n#endif";
    let condition =
        "TILE > 2 && GIVEN && !defined(WITHDRAWN) && __LINE__ && !__has_include(\"none.h\") && !__has_include(<no.h>)";
    let rewritten = coarsened(&source(definitions, condition), "-D GIVEN -U WITHDRAWN");
    assert!(!rewritten.contains("#if"), "{rewritten}");
}

#[test]
fn a_real_compiler_takes_its_own_branch() {
    with_driver(Driver::Pocl, || {
        let device = Device::open();
        let data = Data { buffers: vec![vec![0; 128]], integers: Vec::new() };
        for condition in ["defined(HALF_MAX)", "__clang_major__ < 19", "defined(__SPIR__)", "defined(CL_VERSION_3_0)"] {
            let text = source("", condition);
            let expected = device.run(&device.build(&text, ""), "k", &data, &[64], &[16]);
            let found = device.run(&device.build(&coarsened(&text, ""), ""), "k", &data, &[32], &[16]);
            assert!(found == expected, "{condition}");
        }
    });
}
