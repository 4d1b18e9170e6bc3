//! A kernel is the same work in OpenCL, CUDA and HIP, however it is named and laid out.

use kerncast::advisor::Operation;
use kerncast::internals::train::dataset::corpus::families;
use kerncast::internals::wire::KernelPrediction;
use kerncast::{Advice, Advisor, Language, Launch, Platform, Source};
use serde_json::Value;

/// Each file has the name of the corpus's file that its kernels are ported from.
const PORTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/cpp/ports");
const TIME_TOLERANCE: f64 = 0.05;
const COUNTED: [Operation; 9] = [
    Operation::Single,
    Operation::Double,
    Operation::GlobalReadBytes,
    Operation::GlobalWriteBytes,
    Operation::ConstantReadBytes,
    Operation::LocalReadBytes,
    Operation::LocalWriteBytes,
    Operation::Barrier,
    Operation::Atomic,
];

const ORIGINAL: &str = "
struct Cell { float weight; int x; };
namespace tools { template <typename Real> __device__ Real blend(Real left, Real right) { return 0.25f * left + right; } }
__global__ void smooth(const Cell *input, float *output, int count) {
    __shared__ float tile[64];
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    tile[item % 64] = input[item].weight;
    __syncthreads();
    float total = 0;
    for (int step = 0; step < 16; step++) total = tools::blend(total, tile[step] + input[step].x);
    if (item < count) output[item] = total;
}";

fn count_differences(original: &Advice, port: &Advice) -> Vec<String> {
    let mut differences = Vec::new();
    for operation in COUNTED {
        let [expected, found] = [original, port].map(|advice| advice.workload.counts.total[operation].round());
        if expected != found {
            differences.push(format!("{operation:?} is {found}, not {expected}"));
        }
    }
    differences
}

fn time_differences(original: &Advice, port: &Advice) -> Vec<String> {
    let mut differences = Vec::new();
    let [expected, found] = [original, port].map(|advice| {
        let estimate = &advice.workload.estimate;
        [estimate.cpu.total(), estimate.gpu.unwrap().total(), estimate.transfer]
    });
    for (index, part) in ["CPU", "GPU", "copy"].into_iter().enumerate() {
        if (found[index] - expected[index]).abs() > TIME_TOLERANCE * expected[index] {
            differences.push(format!("the {part} time is {:.3e}, not {:.3e}", found[index], expected[index]));
        }
    }
    differences
}

/// `differences` names each way in which a port's answer differs from the original's.
#[track_caller]
fn check_ports(differences: fn(&Advice, &Advice) -> Vec<String>) {
    let advisor = Advisor::default();
    let platform = Platform::named("gtx970").unwrap();
    let mut faults = Vec::new();
    let mut compared = 0;
    for family in families() {
        let Ok(port) = Source::open(format!("{PORTS}/{}", family.source.name.replace(".cl", ".cu"))) else { continue };
        let originals = advisor.analyze(&family.source).unwrap();
        let as_hip = Source { text: format!("#include <hip/hip_runtime.h>\n{}", port.text), ..port.clone() };
        for (language, source) in [(Language::Cuda, port), (Language::Hip, as_hip)] {
            for kernel in &advisor.analyze(&source).unwrap().kernels {
                assert_eq!(kernel.summary.language, language);
                let original = originals.kernels.iter().find(|original| original.name == kernel.name).unwrap();
                let listed = family.kernels.iter().find(|listed| listed.name == kernel.name).unwrap();
                for launch in listed.launches.iter().map(|entry| entry.launch()) {
                    let [expected, found] =
                        [original, kernel].map(|kernel| advisor.advise_kernel(kernel, &launch, &platform).unwrap());
                    let place = format!("{} in {language} at {:?}", kernel.name, launch.global);
                    faults.extend(differences(&expected, &found).iter().map(|fault| format!("{place}: {fault}")));
                }
                compared += 1;
            }
        }
    }
    assert_eq!(compared, 2 * 12);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn ports_of_the_corpus_have_its_counts() {
    check_ports(count_differences);
}

#[test]
fn ports_of_the_corpus_have_its_times() {
    check_ports(time_differences);
}

/// The vector of the last kernel, and every number and decision of its answer but the positions.
fn answer(text: &str) -> (Vec<f32>, Value) {
    let advisor = Advisor::default();
    let analysis = advisor.analyze(&Source { name: "k.cu".into(), ..Source::new(text) }).unwrap();
    let kernel = analysis.kernels.last().unwrap();
    let platform = Platform::named("gtx970").unwrap();
    let advice = advisor.advise_kernel(kernel, &Launch::default(), &platform).unwrap();
    let review = advisor.review(kernel, &advice, &platform);
    let mut answer = serde_json::to_value(KernelPrediction::new(&analysis, kernel, &advice, &review)).unwrap();
    for spelled in ["/name", "/line", "/assumptions", "/workload/loops/0/line"] {
        answer.pointer_mut(spelled).unwrap().take();
    }
    (kernel.embedding.vector.clone(), answer)
}

#[track_caller]
fn check_same(text: &str) {
    assert_ne!(text, ORIGINAL);
    assert_eq!(answer(text), answer(ORIGINAL));
}

#[test]
fn renaming_changes_nothing() {
    let mut text = ORIGINAL.to_owned();
    for (old, new) in [
        ("smooth", "kernel"),
        ("blend", "zz"),
        ("tools", "a"),
        ("Real", "T"),
        ("Cell", "constant"),
        ("weight", "y"),
        ("input", "global"),
        ("output", "local"),
        ("count", "barrier"),
        ("item", "length"),
        ("total", "i"),
        ("step", "n"),
        ("tile", "shared"),
    ] {
        text = text.replace(old, new);
    }
    check_same(&text);
}

#[test]
fn layout_and_comments_change_nothing() {
    check_same(&ORIGINAL.replace('\n', " "));
    check_same(&ORIGINAL.replace(' ', "\n\t").replace(';', " /* __global__ void x() { */ ; // 1 + 1\n"));
    check_same(&ORIGINAL.replace('\n', "\r\n"));
}

#[test]
fn macros_other_kernels_and_host_code_change_nothing() {
    check_same(&format!("#define TILE 64\n{}", ORIGINAL.replace("64", "TILE")));
    check_same(&format!("__global__ void other(float *y) {{ y[threadIdx.x] *= 2; }}{ORIGINAL}"));
    check_same(&format!(
        "#include <vector>\n{ORIGINAL}\nint main() {{ std::vector<int> v; smooth<<<1, 2>>>(0, 0, 3); }}"
    ));
}

#[test]
fn a_real_change_does_change_the_vector() {
    assert_ne!(answer(&ORIGINAL.replace("+ right", "/ right")).0, answer(ORIGINAL).0);
}
