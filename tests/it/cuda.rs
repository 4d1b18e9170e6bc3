//! CUDA and HIP are read from whole files, with no toolkit and whatever their host code is like.

use kerncast::internals::analysis::{ExtractedKernel, extract};
use kerncast::internals::graph::View;
use kerncast::internals::workload::{Operation, Pattern};
use kerncast::{Advisor, CompileError, Language, Launch, Platform, Source};
use serde_json::json;

use crate::server::Server;
use crate::support::{Sandbox, count, launch};

const ID: &str = "int i = blockIdx.x * blockDim.x + threadIdx.x;";
const SCALE: &str = "template <typename T, int N = 1> __global__ void scale(T *y, T by) {
    for (int j = 0; j < N; j++) y[threadIdx.x * N + j] *= by; }";

fn cuda(text: &str) -> Source {
    Source { language: Some(Language::Cuda), ..Source::new(text) }
}

#[track_caller]
fn kernels(source: &Source) -> Vec<ExtractedKernel> {
    extract(source).unwrap_or_else(|error| panic!("{error}\n{}", source.text)).kernels
}

#[track_caller]
fn check_names(text: &str, asked: Option<&str>, expected: &[&str]) {
    let found = kernels(&Source { kernel: asked.map(String::from), ..cuda(text) });
    let mut names: Vec<_> = found.iter().map(|kernel| kernel.name.as_str()).collect();
    names.sort_unstable();
    assert_eq!(names, expected, "{text}");
}

#[track_caller]
fn check_refused(source: &Source, cause: &str) {
    let error = extract(source).err().unwrap();
    let message = format!("{error} {:?}", error.diagnostics());
    assert!(message.contains(cause), "{message}");
}

/// Checks one count of a launch of 1024 threads in blocks of 64.
#[track_caller]
fn check_count(text: &str, args: &[(&str, f64)], operation: Operation, expected: f64) {
    let kernel = kernels(&cuda(text)).remove(0);
    let launch = launch(&[1024], &[64], args);
    launch.check("k", &kernel.summary).unwrap();
    assert_eq!(count(&kernel, &launch).total[operation], expected, "{text}");
}

#[test]
fn host_code_need_not_compile_and_its_headers_may_be_missing() {
    let hosts = [
        "#include <boost/none.hpp>\n#include \"absent.h\"\nint main() { boost::thing<3> t; t.go(]; }",
        "static std::map<std::string, Unknown> y; const Unknown n = make(); typedef Unknown i;",
        "TEST(Suite, Case) { EXPECT_EQ(1, 2); }\nDEFINE_FLAG(size, 4)\nBEGIN_HOST\nnamespace host { void f(Unknown); }",
        "class Timer : public Unknown { public: Timer() : t{0}, u(1) {} ~Timer(); Unknown y() const { return {}; } };",
        "template <class T, int N = (3 > 2)> typename std::enable_if<N < 4, T>::type run(T t) try { } catch (...) { }",
        "using namespace absent; using absent::y; std::ostream &operator<<(std::ostream &o, float2 v) { return o; }",
        "#if ABSENT_VERSION(1, 2)\nwhat\n#endif\nauto y = [](int a) { return a; }; void (*n)(int) = nullptr;",
    ];
    for host in hosts {
        let kernel = format!("__global__ void k(float *y, int n) {{ {ID} if (i < n) y[i] += 1; }}");
        for text in [format!("{host}\n{kernel}"), format!("{kernel}\n{host}")] {
            check_count(&text, &[("n", 1000.0)], Operation::Single, 1000.0);
        }
    }
}

#[test]
fn device_code_reaches_what_it_needs_wherever_that_stands() {
    let text = "
        namespace outer { inline namespace v1 { constexpr int TRIPS = 3; enum Mode { FAST = 2, SLOW }; } }
        namespace short_name = outer;
        static const int TIMES(2);
        struct Pair {
            float a, b;
            Pair(const std::string &name);
            __device__ Pair(float a) : a{a}, b(a) {}
            __device__ float sum() const;
            void print() const { std::cout << a; }
            __device__ float unused() const { return absent(); }
        };
        __device__ float Pair::sum() const { return a + b; }
        __device__ Pair operator*(Pair p, float by) { p.a *= by; return p; }
        template <class T> struct Steps { static constexpr int value = 1; };
        template <> struct Steps<float> { static constexpr int value = short_name::SLOW; };
        using namespace outer;
        extern \"C\" { __global__ void k(float *y) {
            auto step = [=](float v) { return (Pair(v) * y[1024]).sum(); };
            for (int j = 0; j < TRIPS * TIMES * Steps<float>::value; j++) y[threadIdx.x] = step(y[threadIdx.x]);
        } }";
    check_count(text, &[], Operation::Single, 1024.0 * 18.0 * 2.0);
}

#[test]
fn what_nvcc_takes_beyond_clang_is_taken() {
    for declarations in [
        "struct A { float v; __device__ float f() const; }; float A::f() const { return v * v; }
         __device__ float twice(float v) { return A{v}.f(); }",
        "__device__ float twice(float, int n = 1); float twice(double v) { return host(v); } float twice(float v, int n) { return v * v; }",
        "template <class T> __device__ T twice(T v) { return v; } template <> float twice<float>(float v) { return v * v; }",
        "const int M = 1; const int N(M), L(sizeof(int)); __device__ float (twice)(float v) { return N + L == 5 ? v * v : v; }",
        "__device__ float twice(float v) { __shared__ alignas(16) float s[4]; s[0] = v; return v * v; }",
        r#"__device__ float twice(float v) { int l; asm volatile("mov.u32 %0, %laneid;" : "=v"(l) : "f"(v) "l"(&l) : "vcc"); return v * v; }"#,
        "#define F \"%d\"\n__device__ float twice(float v) { return v * v; } int main() { printf(\"a\"F\"b\", 1); }",
    ] {
        let kernel = "__global__ void k(float *); void k(float *y) { y[threadIdx.x] = twice(y[threadIdx.x]); }";
        check_count(&format!("{declarations}\n{kernel}"), &[], Operation::Single, 1024.0);
    }
}

#[test]
fn a_declaration_that_fails_is_never_replaced_by_a_namesake() {
    for text in [
        "template <class T> struct A { enum { n = 1 }; }; template <> struct A<float> { enum { n = 9 }; Missing m; };
         __global__ void k(int *y) { *y = A<float>::n; }",
        "const int N = 1; namespace inner { const int N = Missing * 9; __global__ void k(int *y) { *y = N; } }",
        "__device__ int f(double) { return 1; } __device__ int f(float, int n = Missing) { return n; }
         __global__ void k(int *y) { *y = f(1.f); }",
    ] {
        check_refused(&cuda(text), "'Missing'");
    }
    let unrelated = "__device__ int f(float) { return 1; } __device__ int f(Missing m) { return 2; }";
    check_names(&format!("{unrelated} __global__ void k(int *y) {{ *y = f(1.f); }}"), None, &["k"]);
}

#[test]
fn shared_memory_stays_shared_behind_a_table_or_an_integer() {
    for pointer in [
        "float *both[2] = {a, b}; float *p = both[n & 1];",
        "float *both[2] = {a + n, b + n}; float *p = both[n & 1];",
        "float *p = (float *)(((size_t)(a + n) + 15) & ~15ul);",
    ] {
        let text = format!(
            "__global__ void k(int n) {{ __shared__ float a[99], b[99]; {pointer} ((volatile float *)p)[threadIdx.x] = 1; }}"
        );
        check_count(&text, &[], Operation::LocalWriteBytes, 4096.0);
        check_count(&text, &[], Operation::GlobalReadBytes, 0.0);
    }
}

#[test]
fn an_error_in_device_code_is_reported_at_its_place() {
    let error = extract(&cuda("#include \"lost.h\"\n__global__ void k(float *y) {\n  y[0] = WIDTH;\n}")).err().unwrap();
    let [first, note] = error.diagnostics() else { panic!("{error:?}") };
    assert_eq!((first.line, first.column, first.excerpt.as_deref()), (3, 10, Some("  y[0] = WIDTH;")));
    assert!(first.message.contains("-D WIDTH") && note.message.contains("`lost.h` was not found"), "{error:?}");

    check_refused(&cuda("struct S { Unknown u; };\n__global__ void k(S *s) {}"), "1:12: unknown type name 'Unknown'");
    check_refused(
        &cuda("__device__ int f(int n) { return n ? f(n - 1) : 0; } __global__ void k(int *y) { *y = f(*y); }"),
        "`f(int)` is recursive",
    );
    check_refused(&cuda("__global__ void a() {} __global__ void b() { a<<<1, 1>>>(); }"), "launches kernels");
    check_refused(&cuda("int main() {}"), "defines no kernel");
    // Leaving out the specialisation that fails would compile another program.
    let traits =
        "template <class T> struct A { enum { n = 1 }; }; template <class T> struct A<T *> { enum { n = T::n }; };";
    check_refused(&cuda(&format!("{traits} __global__ void k(int *y) {{ *y = A<int *>::n; }}")), "no members");
}

#[test]
fn a_template_is_instantiated_from_its_name_or_its_symbol() {
    for asked in
        ["scale<float, 4>", "scale< float,4 >", "_Z5scaleIfLi4EEvPT_S0_", "void scale<float, 4>(float*, float)"]
    {
        check_names(
            &format!("{SCALE} template __global__ void scale<int>(int *, int);"),
            Some(asked),
            &["scale<float, 4>"],
        );
    }
    let nested = format!("namespace a {{ typedef double real; namespace {{ {SCALE} }} }}");
    check_names(&nested, Some("scale<real>"), &["a::scale<double, 1>"]);
    check_names(&nested, Some("a::scale<int>"), &["a::scale<int, 1>"]);

    let asking = |name: &str| Source { kernel: Some(name.into()), ..cuda(SCALE) };
    check_refused(&asking("scale"), "--kernel 'scale<…>'");
    check_refused(&asking("scale<4>"), "`scale<4>` names no instance");
    check_refused(&asking("b::scale<int>"), "the kernels are scale");
    check_refused(&asking("_Z5scaleIZ4mainEUlfE_EvT_"), "lambda");
}

#[test]
fn a_template_is_instantiated_from_the_launches_in_its_file() {
    let host = "#include <vector>
        template <class T> void run(int n) { absent::Timer t; std::vector<T> h(n); T *d; cudaMalloc(&d, n); scale<T, 2><<<1, n>>>(d, T(2)); }
        int main() {
            float *f;
            scale<<<dim3(1), dim3(32), 0>>>(f, 2.f);
            scale<short, 8><<<absent(), 1>>>(unknown, 1);
            run<double>(4);
            constexpr int width = 4;
            scale<long, width><<<1, 1, 0, unknownStream>>>(unknown, 1);
        }
        template void scale<int, 3>(int *, int);";
    let all = ["scale<double, 2>", "scale<float, 1>", "scale<int, 3>", "scale<long, 4>", "scale<short, 8>"];
    check_names(&format!("{SCALE}\n{host}"), None, &all);
    check_names(&format!("{SCALE}\n__global__ void other() {{}}\n{host}"), Some("scale"), &all);

    let beside = extract(&cuda(&format!("{SCALE}\n__global__ void other() {{}}"))).unwrap();
    assert!(beside.kernels.len() == 1 && beside.diagnostics[0].message.contains("`scale` is a template"));
}

#[test]
fn overloads_are_told_apart_by_their_parameters() {
    let text = "static __global__ void k(float *y) { *y = 1; } __global__ void k(const int *x, int *y) { *y = *x; }";
    check_names(text, Some("k"), &["k(const int *, int *)", "k(float *)"]);
    check_names(text, Some("k(float *)"), &["k(float *)"]);
    check_names("__global__ void k(float *y, size_t n) {}", Some("k(float*, size_t)"), &["k"]);
    check_refused(
        &Source { kernel: Some("k(int *)".into()), ..cuda("__global__ void k(double *y) {}") },
        "`k(int *)` names no",
    );
    check_names("__global__ void k(int *); __global__ void k(float *y) {}", Some("_Z1kPf"), &["k"]);
    check_names(text, Some("_Z1kPKiPi"), &["k(const int *, int *)"]);
}

#[test]
fn the_fields_of_a_structure_are_arguments_and_buffers() {
    let text = format!(
        "struct Inner {{ short low, high; }}; struct View {{ float *data; Inner range; unsigned flags; double unused[2]; }};
         __device__ int length(Inner range) {{ return range.high - range.low; }}
         __global__ void k(View view, const float *bias) {{
             {ID} View copy = view;
             if (i < length(copy.range) && bias != nullptr) copy.data[i] = 1; }}"
    );
    let args = [("view@8", -10.0), ("view@10", 90.0), ("view@12", 4e9), ("view@24", 0.5)];
    check_count(&text, &args, Operation::GlobalWriteBytes, 400.0);
    let kernel = kernels(&cuda(&text)).remove(0);
    assert!(kernel.summary.buffers.contains(&Some("view@0".into())));
}

#[test]
fn each_kind_of_memory_is_counted_as_itself() {
    let text = format!(
        "__constant__ int trips; __constant__ int fixed = 2; __constant__ float weights[8]; __device__ float total[1024];
         __device__ void put(float *to, float value) {{ to[threadIdx.x] = value; }}
         __global__ void k(float **rows) {{
             {ID} extern __shared__ float tile[]; __shared__ float other[64];
             put(tile, weights[i & 7]); put(other, 1); __syncthreads();
             for (int j = 0; j < trips * fixed; j++) ((volatile float *)rows[0])[i] = 1;
             total[i] = tile[63 - threadIdx.x] + other[0]; }}"
    );
    let args = [("trips", 5.0)];
    check_count(&text, &args, Operation::LocalWriteBytes, 1024.0 * 8.0);
    check_count(&text, &args, Operation::LocalReadBytes, 1024.0 * 8.0);
    check_count(&text, &args, Operation::GlobalWriteBytes, 1024.0 * 44.0);
    check_count(&text, &args, Operation::Barrier, 1024.0);

    let kernel = kernels(&cuda(&text)).remove(0);
    let counts = count(&kernel, &launch(&[1024], &[64], &args));
    let mut stores = kernel.summary.accesses.iter().zip(&counts.accesses).filter(|(access, _)| access.write_bytes > 0);
    assert_eq!(stores.clone().count(), 2);
    assert!(stores.all(|(_, count)| count.pattern == Pattern::Coalesced));
}

#[test]
fn launch_bounds_limit_the_block() {
    let advisor = Advisor::default();
    let text = format!("template <int N> __global__ void __launch_bounds__(2 * N) k(float *y) {{ {ID} y[i] = 1; }}");
    let analysis = advisor.analyze(&Source { kernel: Some("k<32>".into()), ..cuda(&text) }).unwrap();
    let advise = |launch: Launch| advisor.advise(&analysis, &launch, &Platform::default());
    assert_eq!(advise(Launch::default()).unwrap()[0].workload.launch.local[0], 64);
    assert!(advise(launch(&[1024], &[128], &[])).unwrap_err().to_string().contains("at most 64"));
}

#[test]
fn options_and_the_device_choose_the_branch() {
    let stored = |source: Source, platform: &str| {
        let (advisor, platform) = (Advisor::default(), Platform::named(platform).unwrap());
        let advice = advisor.advise(&advisor.analyze(&source).unwrap(), &launch(&[1], &[], &[]), &platform).unwrap();
        advice[0].workload.counts.total.global_bytes()
    };
    let storing =
        |bytes: &str| format!("__global__ void k(volatile char *y) {{ for (int j = 0; j < {bytes}; j++) y[j] = 1; }}");
    assert_eq!(stored(Source { options: "-arch=sm_75".into(), ..cuda(&storing("__CUDA_ARCH__")) }, "a100"), 750.0);
    for (card, arch) in [("gtx-970", 520.0), ("a100", 800.0), ("rtx-3080", 860.0), ("h100", 900.0), ("mi50", 800.0)] {
        assert_eq!(stored(cuda(&storing("__CUDA_ARCH__")), card), arch, "{card}");
    }
    assert_eq!(stored(Source { options: "-arch=native".into(), ..cuda(&storing("__CUDA_ARCH__")) }, "4090"), 890.0);
    assert_eq!(stored(cuda(&storing("warpSize")), "radeon-mi50"), 32.0);
    let hip = Source::new(format!("#include <hip/hip_runtime.h>\n{}", storing("warpSize")));
    assert_eq!([stored(hip.clone(), "radeon-mi50"), stored(hip, "a100")], [64.0, 32.0]);

    let sine = "__global__ void k(float *y) { *y = sinf(*y); }";
    let fast = kernels(&Source { options: "--use_fast_math".into(), ..cuda(sine) }).remove(0);
    assert_eq!(count(&fast, &launch(&[1], &[], &[])).total[Operation::NativeMath], 1.0);
    check_count(sine, &[], Operation::Math, 1024.0);
}

#[test]
fn a_programs_own_function_takes_the_place_of_ours() {
    let text = "__host__ __device__ inline float rsqrtf(float v) { return v * v; } __global__ void k(float *y) { *y = rsqrtf(*y); }";
    check_count(text, &[], Operation::Single, 1024.0);
}

#[test]
fn the_work_of_our_headers_stands_at_the_users_line() {
    let kernel =
        kernels(&cuda("__global__ void k(float *y) {\n  float v = y[threadIdx.x];\n  atomicAdd(y, expf(v));\n}"))
            .remove(0);
    let atomic = kernel.summary.lines.iter().find(|line| line.work[Operation::Atomic] > 0.0).unwrap();
    assert_eq!((atomic.file, atomic.line, atomic.work[Operation::Math]), (0, 3, 1.0));
    assert!(View::ALL.iter().all(|&view| kernel.graph(view).nodes.iter().all(|node| node.position.file == 0)));
}

/// Between them, these files call every family of functions that the headers have.
#[test]
fn every_header_compiles_to_known_builtins() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/cpp");
    let files: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
    assert!(!files.is_empty());
    for (path, language) in itertools::iproduct!(files, [Language::Cuda, Language::Hip]) {
        let source = Source { language: Some(language), ..Source::open(&path).unwrap() };
        let found = match extract(&source) {
            Err(CompileError::NoKernel) => continue,
            outcome => outcome.unwrap_or_else(|error| panic!("{} as {language}: {error}", path.display())),
        };
        assert_eq!(found.diagnostics, [], "{} as {language}", path.display());
        for kernel in found.kernels {
            assert_eq!(
                kernel.name.starts_with("rough_"),
                format!("{:?}", kernel.summary.uncounted_calls).contains("Rough"),
                "{}",
                kernel.name
            );
            let omissions = format!("{:?}", kernel.summary.uncounted_calls);
            assert!(!omissions.contains("UnknownFunction"), "{} as {language}: {omissions}", kernel.name);
            assert!(!format!("{:?}", kernel.ast).contains("ERROR"), "{} as {language}", kernel.name);
        }
    }
}

#[test]
fn hostile_templates_and_constants_fail_alone_and_read_no_file() {
    let sandbox = Sandbox::with(&[("secret.h", "#error the secret was read")]);
    let server = Server::start(&sandbox, &["--compile-seconds", "600", "--compile-memory", "100"]);
    let using = |declarations: &str, value: &str| {
        format!("{declarations}\n__global__ void k(long *y) {{ constexpr long v = {value}; *y = v; }}")
    };
    let doubling =
        "template <int N, class T> struct B { static constexpr long v = B<N - 1, T *>::v + B<N - 1, T[1]>::v; };
                    template <class T> struct B<0, T> { static constexpr long v = 1; };";
    for (text, cause) in [
        (using("template <int N> struct A { static constexpr long v = A<N + 1>::v; };", "A<0>::v"), "depth"),
        (using("constexpr long f() { for (long n = 0;; n ^= 1) if (n > 1) return n; }", "f()"), "constant expression"),
        (using(doubling, "B<60, int>::v"), "memory"),
    ] {
        server.post_source("/predict", text).refused(422, cause);
    }
    let secret = sandbox.path("secret.h").display().to_string();
    let including =
        format!("#include \"{secret}\"\n#include <secret.h>\n#include \"/<cuda>/../{secret}\"\n{}", using("", "1"));
    let answer = server.post_json("/predict", json!({ "source": including, "options": "-I ." })).success();
    assert!(answer["diagnostics"].to_string().contains("was not found"), "{answer}");
    let preluding = json!({ "source": using("", "1"), "options": format!("-include {secret}") });
    server.post_json("/predict", preluding).refused(400, "not found");
    let embedding = using(&format!("constexpr char s[] = {{\n#embed \"{secret}\"\n}};"), "s[0]");
    server.post_source("/predict", embedding).refused(422, "does not compile");
}
