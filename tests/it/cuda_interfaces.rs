//! Grids, blocks and languages on the command line, in projects and over HTTP.

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::{SAXPY, Sandbox};

const SCALE: &str = "__global__ void scale(float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= 3;
}
";
const PLANE: &str = "__global__ void plane(float *x) {
    x[(blockIdx.y * blockDim.y + threadIdx.y) * 4096 + blockIdx.x * blockDim.x + threadIdx.x] *= 3;
}
";
const TEMPLATE: &str = "namespace ns { template <typename T, int N> __global__ void repeat(T *x) {
    for (int k = 0; k < N; k++) x[blockIdx.x * blockDim.x + threadIdx.x] *= 3;
} }
int main() { ns::repeat<float, 2><<<1, 1>>>(nullptr); ns::repeat<double, 4><<<1, 1>>>(nullptr); }
";
const DENSE: &str = include_str!("../cases/cpp/ports/dense.cu");
const SPMV: &str = include_str!("../cases/cpp/ports/sparse.cu");

fn words(command: &str) -> Vec<&str> {
    command.split_whitespace().collect()
}

#[track_caller]
fn kernel(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.json(&words(&format!("predict {arguments}")))["kernels"][0].take()
}

#[track_caller]
fn check_sizes(kernel: &Value, grid: &[u64], block: &[u64]) {
    let global: Vec<u64> = grid.iter().zip(block).map(|(blocks, threads)| blocks * threads).collect();
    let found = ["grid", "block", "global", "local"].map(|key| &kernel["launch"][key]);
    assert_eq!(json!(found), json!([grid, block, global, block]));
}

#[test]
fn every_spelling_of_a_launch_gives_one_answer() {
    let sandbox = Sandbox::with(&[("k.cu", SCALE), ("k.cl", SAXPY)]);
    for file in ["k.cu", "k.cl"] {
        let expected = kernel(&sandbox, &format!("{file} --global 10240 --local 256"));
        for flags in [
            "--grid 40 --block 256",
            "--grid 40,1,1 --block 256,1,1",
            "--grid 40,1 --local 256",
            "--global 10240 --block 256,1,1",
        ] {
            assert_eq!(kernel(&sandbox, &format!("{file} {flags}")), expected, "{file} {flags}");
        }
    }
}

#[test]
fn only_cuda_and_hip_get_the_new_fields() {
    let sandbox = Sandbox::with(&[("k.cu", SCALE), ("k.hip", SCALE), ("k.cl", SAXPY)]);
    let cuda = kernel(&sandbox, "k.cu --grid 40 --block 256 --shared-bytes 1024");
    check_sizes(&cuda, &[40], &[256]);
    assert_eq!(
        json!([cuda["language"], cuda["launch"]["shared_bytes"], cuda["coarsening"]["by_hand"]]),
        json!(["cuda", 1024, true])
    );
    let hip = kernel(&sandbox, "k.hip");
    assert!(hip["language"] == "hip" && hip["launch"].get("shared_bytes").is_none());
    assert_eq!(kernel(&sandbox, "k.cu --language HIP")["language"], "hip");
    let opencl = kernel(&sandbox, "k.cl --grid 40 --block 256").to_string();
    assert!(!["language", "grid", "block", "by_hand"].iter().any(|key| opencl.contains(key)), "{opencl}");
}

#[test]
fn a_dimension_that_is_left_out_is_one() {
    let sandbox = Sandbox::with(&[("k.cu", PLANE)]);
    check_sizes(&kernel(&sandbox, "k.cu --grid 16,8 --block 256"), &[16, 8], &[256, 1]);
    check_sizes(&kernel(&sandbox, "k.cu --grid 16 --block 32,8"), &[16, 1], &[32, 8]);
    assert_eq!(kernel(&sandbox, "k.cu --block 256")["launch"]["block"], json!([256, 1]));
    let flat = kernel(&sandbox, "k.cu --grid 16 --block 256");
    assert!(flat["workload"]["flops"] == 4096 && !flat["warnings"].to_string().contains("dimension"), "{flat}");
}

#[test]
fn the_grid_and_the_block_may_come_from_different_places() {
    let sandbox = Sandbox::with(&[("k.cu", &format!("// kerncast: grid=40 shared_bytes=64\n{SCALE}"))]);
    let assumed = kernel(&sandbox, "k.cu");
    check_sizes(&assumed, &[40], &[256]);
    assert_eq!(assumed["assumptions"], json!(["block size 256", "argument n = 10240"]));
    assert_eq!(assumed["launch"]["shared_bytes"], 64);

    sandbox.write("kerncast.toml", "[launch]\nblock = [64, 1, 1]");
    check_sizes(&kernel(&sandbox, "k.cu"), &[40], &[64]);
    check_sizes(&kernel(&sandbox, "k.cu --local 128"), &[40], &[128]);
    check_sizes(&kernel(&sandbox, "k.cu --global 640"), &[10], &[64]);

    let bounded = Sandbox::with(&[("k.cu", &SCALE.replace("void", "void __launch_bounds__(128)"))]);
    check_sizes(&kernel(&bounded, "k.cu --grid 40"), &[40], &[128]);
}

#[test]
fn a_bad_launch_is_refused_in_the_language_s_words() {
    let sandbox = Sandbox::with(&[("k.cu", SCALE), ("noted.cu", &format!("// kerncast: grid=4 global=1024\n{SCALE}"))]);
    for (arguments, cause) in [
        ("k.cu --grid 4 --global 1024", "either `grid` or `global`"),
        ("noted.cu", "either `grid` or `global`"),
        ("k.cu --block 32 --local 64", "two names for one size"),
        ("k.cu --grid 0", "the grid size is zero"),
        ("k.cu --block 1,2,3,4", "the block size has 4 dimensions, and CUDA has at most 3"),
        ("k.cu --grid 1e16 --block 1024", "more than 2^56 threads"),
        ("k.cu --global 10 --block 32", "the block size is larger"),
        ("k.cu --grid 65,536 --block 256", "write 65536"),
    ] {
        sandbox.run(&words(&format!("predict {arguments}"))).refused(cause);
    }
}

#[test]
fn an_opencl_comment_still_gives_an_argument_called_block() {
    let opencl = "// kerncast: global=64 block=5 grid=3
kernel void k(global float *x, int block, int grid) { for (int i = 0; i < block * grid; i++) x[get_global_id(0)] *= 3; }";
    let cuda = "// kerncast: grid=2 block=32 arg=block=5
__global__ void k(float *x, int block) { for (int i = 0; i < block; i++) x[threadIdx.x] *= 3; }";
    let sandbox = Sandbox::with(&[
        ("k.cl", opencl),
        ("k.cu", cuda),
        ("plain.cl", &format!("// kerncast: grid=2 block=32\n{SAXPY}")),
    ]);
    assert_eq!(kernel(&sandbox, "k.cl")["workload"]["flops"], 64 * 15);
    assert_eq!(kernel(&sandbox, "k.cu")["workload"]["flops"], 64 * 5);
    assert_eq!(kernel(&sandbox, "plain.cl")["launch"]["global"], json!([64]));
}

#[test]
fn the_text_has_no_word_of_opencl() {
    let shuffle = "__global__ void k(float *x) { x[threadIdx.x] = __shfl_down_sync(~0u, x[threadIdx.x], 1); }";
    let sandbox = Sandbox::with(&[("k.cu", SCALE), ("dense.cu", DENSE), ("shuffle.cu", shuffle), ("spmv.cu", SPMV)]);
    for (command, expected) in [
        ("explain dense.cu --kernel gemm_tiled", "grid size of"),
        ("explain k.cu --global 1000 --block 256", "whole blocks"),
        ("explain k.cu --grid 4,8 --block 32", "threads along it"),
        ("explain shuffle.cu", "block size 256"),
        ("explain spmv.cu", "grid size"),
    ] {
        let text = sandbox.run(&words(command)).success();
        assert!(text.contains(expected), "{text}");
        for word in ["work-item", "local size", "global size", "sub-group", "OpenCL", "kerncast tune"] {
            assert!(!text.contains(word), "{word} in {text}");
        }
    }
}

#[test]
fn a_table_with_the_plain_name_covers_every_instance() {
    let project = "[kernels.repeat]\ndevice = 'gpu'\nlaunch = { grid = [10], block = [32] }
[kernels.'repeat<double,4>']\nlaunch = { grid = [20] }";
    let sandbox = Sandbox::with(&[("k.cu", TEMPLATE), ("kerncast.toml", project)]);
    let answer = sandbox.json(&["predict", "k.cu"]);
    assert_eq!(answer["diagnostics"], json!([]));
    for (name, blocks) in [("ns::repeat<float, 2>", 10), ("ns::repeat<double, 4>", 20)] {
        let instance = answer["kernels"].as_array().unwrap().iter().find(|kernel| kernel["name"] == name).unwrap();
        check_sizes(instance, &[blocks], &[32]);
        assert_eq!(instance["mapping"]["pinned"], true);
    }
    assert_eq!(sandbox.json(&["predict", "k.cu", "--kernel", "repeat<float,2>"])["diagnostics"], json!([]));

    sandbox.write("kerncast.toml", "[kernels.repeat]\nlaunch = { args = { m = 3 } }");
    sandbox.run(&["predict", "k.cu"]).refused("unknown argument `m`");
    sandbox.write("kerncast.toml", "[kernels.repaet]\ndevice = 'gpu'");
    sandbox.run(&["predict", "k.cu"]).refused("did you mean `repeat`?");
}

#[test]
fn a_project_s_opencl_settings_leave_its_cuda_alone() {
    let project = "options = '-cl-std=CL2.0 -include factor.h'\npreludes = ['common.cl']";
    let sandbox = Sandbox::with(&[
        ("kerncast.toml", project),
        ("common.cl", "size_t id(void) { return get_global_id(0); }"),
        ("factor.h", "#define FACTOR 3"),
        ("src/k.cu", &SCALE.replace("*= 3", "*= FACTOR")),
    ]);
    assert_eq!(kernel(&sandbox, "src/k.cu --grid 1 --block 32")["workload"]["flops"], 32);
}

#[test]
fn a_pipeline_names_an_instance_and_gives_a_grid() {
    let pipeline = |name: &str| {
        format!(
            "file = 'k.cu'\n[buffers.x]\nstart = 'host'\n[[steps]]\nkernel = '{name}'\ngrid = [4096]\nblock = [256]"
        )
    };
    let sandbox = Sandbox::with(&[
        ("k.cu", TEMPLATE),
        ("one.toml", &pipeline("repeat<int,7>")),
        ("two.toml", &pipeline("repeat")),
    ]);
    let plan = sandbox.json(&["plan", "one.toml"]).to_string();
    assert!(plan.contains("repeat<int,7>") && !plan.contains("grid size"), "{plan}");
    sandbox.run(&["plan", "two.toml"]).refused("name the kernel");
    sandbox.run(&["plan", "one.toml", "--run"]).refused("k.cu is CUDA");
}

#[test]
fn a_folder_gives_each_kernel_once() {
    let sandbox = Sandbox::with(&[
        ("a.cl", SAXPY),
        ("b.cu", "#include \"included.cuh\""),
        ("c.hip", SCALE),
        ("helpers.cuh", "__device__ Missing helper();"),
        ("host.cu", "int main() {}"),
        ("included.cuh", SCALE),
        ("lone.cuh", PLANE),
    ]);
    let answers = sandbox.json(&["predict", "."]);
    let files: Vec<_> = answers.as_array().unwrap().iter().map(|answer| &answer["file"]).collect();
    assert_eq!(json!(files), json!(["./a.cl", "./b.cu", "./c.hip", "./lone.cuh"]));
}

#[test]
fn rewriting_and_running_are_refused_before_any_compiling() {
    let sandbox = Sandbox::with(&[("cuda/k.cu", "__global__ void k() { oops; }"), ("k.hip", "oops")]);
    for (command, cause) in [
        ("coarsen cuda/k.cu --factor 2", "cannot coarsen: this is CUDA"),
        ("balance k.hip", "cannot balance: this is HIP"),
        ("tune k.hip", "k.hip is HIP"),
        ("measure cuda/k.cu --out times.jsonl", "k.cu is CUDA"),
        ("measure cuda --out times.jsonl", "k.cu is CUDA"),
    ] {
        sandbox.run(&words(command)).refused(cause);
    }
    assert!(!sandbox.path("times.jsonl").exists());

    let advisor = kerncast::Advisor::default();
    let source = kerncast::Source::new(SCALE);
    let request =
        kerncast::rewrite::coarsen::Request { factor: 2, dimension: 0, stride: None, global: vec![], local: vec![] };
    assert!(advisor.coarsen(&source, &request).is_err_and(|error| error.to_string().contains("this is CUDA")));
    assert!(advisor.flatten(&source).is_err_and(|error| error.to_string().contains("this is CUDA")));
}

#[test]
fn schedules_are_still_compared_for_cuda() {
    let lengths = format!("{}100000\n", "1\n".repeat(2000));
    let outcome =
        Sandbox::with(&[("k.cu", SPMV), ("rows.txt", &lengths)]).run(&words("balance k.cu --matrix rows.txt"));
    outcome.refused("this is CUDA");
    assert!(outcome.stdout.contains("warp-per-row"), "{}", outcome.stdout);
}

#[test]
fn the_build_s_options_come_before_the_project_s_and_the_user_s() {
    let source = "#include <trips.h>
__global__ void k(float *x) { for (int i = 0; i < TRIPS * TIMES; i++) x[threadIdx.x] *= 3; }";
    let sandbox = Sandbox::with(&[
        ("src/k.cu", source),
        ("src/k.cl", SAXPY),
        ("my include/trips.h", "#define TIMES 2"),
        ("build/includes.rsp", "-I\"../my include\" -isystem /usr/local/cuda/include\n"),
        ("build/defines.rsp", "-DTRIPS=5"),
    ]);
    let command = "/usr/local/cuda/bin/nvcc -forward-unknown-to-host-compiler @defines.rsp --options-file includes.rsp -O3 \
        -std=c++17 \"--generate-code=arch=compute_80,code=[compute_80,sm_80]\" -Xcompiler=-fPIC -x cu -c ../src/k.cu -o k.o";
    let database = json!([
        { "directory": sandbox.path("build"), "file": "../other/k.cu", "command": "nvcc -DTRIPS=1000" },
        { "directory": sandbox.path("build"), "file": "../src/k.cu", "command": command },
    ]);
    sandbox.write("build/compile_commands.json", database.to_string());
    let flops =
        |flags: &str| kernel(&sandbox, &format!("src/k.cu --grid 1 --block 1 {flags}"))["workload"]["flops"].take();
    assert_eq!(flops(""), 10);
    sandbox.write("kerncast.toml", "options = '-UTRIPS -DTRIPS=6'");
    assert_eq!(flops(""), 12);
    assert_eq!(flops("--options=-UTRIPS -DTRIPS=7"), 14);

    let arguments = ["hipcc", "-x", "hip", "-I", "../my include", "--offload-arch=gfx90a", "k.cu"];
    sandbox.write(
        "src/compile_commands.json",
        json!([{ "directory": ".", "file": "k.cu", "arguments": arguments }]).to_string(),
    );
    assert_eq!(kernel(&sandbox, "src/k.cu")["language"], "hip");

    sandbox.write("src/compile_commands.json", "[{");
    sandbox.run(&["predict", "src/k.cu"]).refused("compile_commands.json");
    sandbox.run(&["predict", "src/k.cl"]).success();
}

#[test]
fn the_service_takes_the_language_and_the_grid() {
    let sandbox = Sandbox::with(&[("k.cu", SCALE)]);
    let server = Server::start(&sandbox, &[]);
    let expected = kernel(&sandbox, "k.cu --grid 40 --block 256 --shared-bytes 8");
    let by_query = server.post_source("/predict?grid=40&block=256&shared_bytes=8", SCALE).success();
    assert_eq!(by_query["kernels"][0], expected);
    let launch = json!({ "grid": [40, 1, 1], "block": [256, 1, 1], "local": null, "shared_bytes": 8 });
    let request = json!({ "source": SCALE, "language": "cuda", "launch": launch });
    assert_eq!(server.post_json("/predict", request).success()["kernels"][0], expected);
    let sweep = json!({ "request": { "source": SCALE, "launch": { "block": [64] } }, "launches": [{ "grid": [3] }] });
    check_sizes(&server.post_json("/sweep", sweep).success()["results"][0]["kernels"][0], &[3], &[64]);
    let several = json!({ "source": [SCALE, "int main() {}"] });
    assert_eq!(server.post_json("/predict", several).success()["kernels"][0]["file"], "source-1.cu");

    assert_eq!(server.post_source("/predict?language=hip", SCALE).success()["kernels"][0]["language"], "hip");
    server.post_source("/predict?language=metal", SCALE).refused(400, "opencl, cuda or hip");
    server.post_source("/predict", "__global__ void k() { oops; }").refused(422, "source.cu:1");
    server.post_source("/coarsen?factor=2", SCALE).refused(422, "this is CUDA");
}

#[test]
fn a_source_that_needs_a_newer_gpu_runs_only_there() {
    let needing = |arch: u32| {
        format!(
            "#if __CUDA_ARCH__ < {arch}\n#error too old\n#endif\n__global__ void k(float *y) {{ y[threadIdx.x] = 1; }}"
        )
    };
    let sandbox = Sandbox::with(&[("volta.cu", &needing(700)), ("hopper.cu", &needing(900))]);
    let ruled_out = |file, card| {
        sandbox.json(&["predict", file, "--platform", card])["kernels"][0]["mapping"]["ruled_out"][0].clone()
    };
    assert_eq!(ruled_out("volta.cu", "gtx-1080")["limit"], "source");
    assert!(ruled_out("volta.cu", "v100").is_null() && ruled_out("hopper.cu", "h100").is_null());
    sandbox.run(&["predict", "hopper.cu", "--platform", "a100"]).refused("too old");
}

#[test]
fn only_opencl_pays_for_copies_on_the_cpu() {
    let in_cuda = "__global__ void k(float *y) { y[blockIdx.x * blockDim.x + threadIdx.x] += 1; }";
    let in_opencl = "kernel void k(global float *y) { y[get_global_id(0)] += 1; }";
    let sandbox = Sandbox::with(&[("k.cu", in_cuda), ("k.hip", in_cuda), ("k.cl", in_opencl)]);
    let pays_on_cpu_and_gpu = |file| {
        let answer = sandbox.json(&["predict", file, "--grid", "4096", "--block", "256"]);
        ["cpu", "gpu"].map(|device| answer["kernels"][0]["time"][device]["copies"].as_f64().unwrap() > 0.0)
    };
    assert_eq!(["k.cu", "k.hip", "k.cl"].map(pays_on_cpu_and_gpu), [[false, true], [false, true], [true, true]]);
}
