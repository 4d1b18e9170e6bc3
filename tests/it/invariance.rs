//! What does not change the program does not change the answer.

use kerncast::internals::wire::KernelPrediction;
use kerncast::{Advisor, Launch, Platform, Source};
use serde_json::Value;

const ORIGINAL: &str = "
typedef struct { float weight; int x; } Cell;
float blend(float left, float right) { return 0.25f * left + right; }
kernel void smooth(global const Cell *input, global float *output, int count) {
    local float tile[64];
    int item = get_global_id(0);
    tile[item % 64] = input[item].weight;
    barrier(CLK_LOCAL_MEM_FENCE);
    float total = 0;
    for (int step = 0; step < 16; step++) total = blend(total, tile[step] + input[step].x);
    if (item < count) output[item] = total;
}";

/// The kernel's vector, and every number and decision of its answer but the positions.
fn answer(text: &str, kernel: &str) -> (Vec<f32>, Value) {
    // The learned heads answer on this platform.
    let advisor = Advisor::default();
    let platform = Platform::named("gtx970").unwrap();
    let analysis = advisor.analyze(&Source::new(text)).unwrap();
    let advice = advisor.advise(&analysis, &Launch::default(), &platform).unwrap();
    let index = analysis.kernels.iter().position(|found| found.name == kernel).unwrap();
    let review = advisor.review(&analysis.kernels[index], &advice[index], &platform);
    let prediction = KernelPrediction::new(&analysis, &analysis.kernels[index], &advice[index], &review);
    let mut answer = serde_json::to_value(prediction).unwrap();
    for spelled in ["/name", "/line", "/assumptions", "/workload/loops/0/line"] {
        answer.pointer_mut(spelled).unwrap().take();
    }
    (analysis.kernels[index].embedding.vector.clone(), answer)
}

#[track_caller]
fn check(text: &str, kernel: &str) {
    assert_ne!(text, ORIGINAL);
    assert_eq!(answer(text, kernel), answer(ORIGINAL, "smooth"));
}

#[test]
fn renaming_changes_nothing() {
    let names = [
        ("smooth", "a"),
        ("blend", "zz"),
        ("Cell", "constexpr"),
        ("weight", "y"),
        ("input", "TRUE"),
        ("output", "offsetof"),
        ("count", "uint32_t"),
        ("item", "length"),
        ("total", "i"),
        ("step", "n"),
        ("tile", "nullptr"),
    ];
    check(&names.iter().fold(ORIGINAL.into(), |text: String, (old, new)| text.replace(old, new)), "a");
}

#[test]
fn layout_and_comments_change_nothing() {
    check(&ORIGINAL.replace('\n', " "), "smooth");
    check(&ORIGINAL.replace(' ', "\n\t").replace(';', " /* kernel void x() { */ ; // 1 + 1\n"), "smooth");
    check(&ORIGINAL.replace("kernel", "__kernel").replace("global ", "__global "), "smooth");
}

#[test]
fn a_macro_for_a_constant_changes_nothing() {
    let text = ORIGINAL.replace("64", "TILE").replace("16", "STEPS").replace("0.25f", "SHARE");
    check(&format!("#define TILE 64\n#define STEPS (16)\n#define SHARE 0.25f\n{text}"), "smooth");
}

#[test]
fn an_unrelated_kernel_changes_nothing() {
    let other = "kernel void other(global float *y) { local int a[9]; a[0] = 1; y[a[y[1] > 0]] = blend(y[1], blend(y[2], 3)); }";
    check(&format!("{ORIGINAL}{other}"), "smooth");
    check(&format!("float blend(float, float); {other}{ORIGINAL}"), "smooth");
}

#[test]
fn a_real_change_does_change_the_vector() {
    assert_ne!(answer(&ORIGINAL.replace("+ right", "/ right"), "smooth").0, answer(ORIGINAL, "smooth").0);
}

#[test]
fn a_compilation_that_starts_ahead_gives_the_same_program() {
    use kerncast::internals::frontend::{Program, compile, compile_ahead};
    let describe = |program: Program| {
        let tokens =
            (0..program.tokens.count()).map(|token| (program.tokens.text(token), program.tokens.position(token)));
        let instructions = program.module.functions.iter().flat_map(|function| &function.instructions);
        let instructions = instructions.map(|one| (&one.op, &one.operands, one.position)).collect::<Vec<_>>();
        format!(
            "{:?}",
            (
                tokens.collect::<Vec<_>>(),
                instructions,
                &program.files,
                &program.diagnostics,
                &program.comments,
                &program.headers
            )
        )
    };
    let text = "#include \"h.h\"\n// kerncast: global=64\nkernel void k(global float *y) { char c = 300; y[0] = F(N) * M_PI_F + c + ON; }";
    let with = |options: &str| Source {
        options: options.into(),
        headers: [("h.h".into(), "#define ON __LINE__".into())].into(),
        ..Source::new(text)
    };
    let corpus = kerncast::internals::train::dataset::corpus::families()
        .into_iter()
        .map(|family| (Source::new(family.source.text), true));
    let options = [
        ("-DN=4 -DF(x)=x*x", true),
        ("-DN -DF= -DM_PI_F=3", false),
        ("-DN -DF= -cl-mad-enable", false),
        ("-DN -DN=2 -DF=", false),
    ];
    for (source, is_taken) in corpus.chain(options.map(|(options, is_taken)| (with(options), is_taken))) {
        let ahead = compile_ahead(&Source::new(""), || Some(&source)).map(|program| describe(program.unwrap()));
        assert_eq!(ahead, is_taken.then(|| describe(compile(&source).unwrap())), "{}", source.options);
    }
}
