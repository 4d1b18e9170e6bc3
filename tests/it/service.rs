//! The HTTP API, over real sockets.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::hostile::exponential_macro;
use crate::server::{Reply, Server};
use crate::support::{MATMUL, SAXPY, Sandbox};

#[test]
fn the_service_answers_as_the_command_line_does() {
    let sandbox = Sandbox::with(&[("saxpy.cl", SAXPY)]);
    let server = Server::start(&sandbox, &[]);
    assert_eq!(server.get("/health").status, 200);
    assert_eq!(server.post_source("/predict", SAXPY).success(), sandbox.json(&["predict", "saxpy.cl"]));
    assert_eq!(server.post_source("/explain", SAXPY).success(), sandbox.json(&["explain", "saxpy.cl"]));
    assert_eq!(
        server.post_source("/graph?view=ir", SAXPY).success(),
        sandbox.json(&["graph", "saxpy.cl", "--view", "ir"])
    );
    let coarsened = sandbox.json(&["coarsen", "saxpy.cl", "--factor", "4", "--global", "4096"]);
    assert_eq!(server.post_source("/coarsen?factor=4&global=4096", SAXPY).success(), coarsened);
    assert_eq!(server.get("/platforms").success(), sandbox.json(&["platforms"]));

    let expected = sandbox.json(&[
        "predict",
        "saxpy.cl",
        "--platform",
        "a100+xeon-e5-2670",
        "--global",
        "4096",
        "--arg",
        "n=4000",
        "--resident",
    ]);
    assert_eq!(
        server.post_source("/predict?platform=a100+xeon-e5-2670&global=4096&arg=n=4000&resident=true", SAXPY).success(),
        expected
    );
    let launch = json!({ "global": [4096], "args": { "n": 4000 }, "resident": true });
    assert_eq!(
        server
            .post_json("/predict", json!({ "source": SAXPY, "platform": "a100+xeon-e5-2670", "launch": launch }))
            .success(),
        expected
    );
}

#[test]
fn the_kernels_are_listed_whatever_launch_they_need() {
    let source = "__attribute__((reqd_work_group_size(64, 1, 1)))\n\
        kernel void first(global int *x) {}\nkernel void second(global int *x) {}";
    let server = Server::start(&Sandbox::with(&[]), &[]);
    server.post_source("/predict?local=32", source).refused(422, "requires the local size 64");
    let expected = json!([{ "name": "first", "line": 2 }, { "name": "second", "line": 3 }]);
    assert_eq!(server.post_source("/kernels?local=32", source).success()["kernels"], expected);
}

#[test]
fn a_typed_launch_is_read_as_a_query_string_and_its_fault_names_the_field() {
    let server = Server::start(&Sandbox::with(&[]), &[]);
    let ask = |typed: Value| server.post_json("/predict", json!({ "source": MATMUL, "typed_launch": typed }));
    let expected = server.post_source("/predict?global=1920,1080&arg=n=64", MATMUL).success();
    assert_eq!(ask(json!({ "global": "1920x1080", "arg": "n=64" })).success(), expected);
    ask(json!({ "globe": "4" })).refused(400, "unknown key `globe`");
    let faults =
        [("local", "many"), ("global", "0"), ("block", "0"), ("arg", "m=1"), ("trips", "1=4"), ("shares", "1=1")];
    for (field, text) in faults {
        let failure: Value = serde_json::from_str(&ask(json!({ field: text })).text).unwrap();
        assert_eq!(failure["error"]["field"], field, "{failure}");
    }
}

#[test]
fn the_committed_openapi_file_is_current() {
    let generated = Sandbox::with(&[]).run(&["serve", "--openapi"]).success();
    assert!(generated == include_str!("../../api/openapi.json"), "run: kerncast serve --openapi > api/openapi.json");
}

#[test]
fn each_failure_has_its_status_and_names_its_cause() {
    let server = Server::start(&Sandbox::with(&[]), &["--body-limit", "1"]);
    server.post("/predict", "application/json", "{").refused(400, "bad JSON");
    server
        .post_json("/predict", json!({ "source": SAXPY, "launch": { "globl": [1] } }))
        .refused(400, "unknown field `globl`");
    server.post_source("/predict?colour=red", SAXPY).refused(400, "`colour`");
    server.post_source("/predict?options=-load", SAXPY).refused(400, "`-load`");
    server.post_source("/predict", " ".repeat(30 << 20)).refused(413, "1 MiB");
    server.post_source("/predict", "kernel void k() { x; }").refused(422, "source.cl:1:19");
    server.post_source("/predict", "").refused(422, "no kernel");
    server.post_source("/predict?global=0", SAXPY).refused(422, "zero");
    server.get("/nothing").refused(404, "no such route");
    server.get("/predict").refused(405, "method");
}

#[test]
fn a_request_reaches_only_its_own_headers() {
    let sandbox =
        Sandbox::with(&[("secret.h", "#error leaked-word\n"), ("mine.toml", &kerncast::Platform::default().to_toml())]);
    let server = Server::start(&sandbox, &[]);
    let secret = sandbox.path("secret.h");
    let folder = sandbox.path("");
    for path in [secret.to_str().unwrap(), "secret.h", "./x/../secret.h"] {
        for attempt in [
            "#include \"P\"",
            "#include <P>",
            "constant char text[] = {\n#embed \"P\"\n};",
            "#pragma GCC dependency \"P\"",
        ] {
            let request = json!({ "source": format!("{}\n{SAXPY}", attempt.replace('P', path)), "options": format!("-I {}", folder.display()) });
            server.post_json("/predict", request).refused(422, "file not found");
        }
        let probe = format!("#if __has_include(\"{path}\") || __has_embed(\"{path}\")\n#error found\n#endif\n{SAXPY}");
        server.post_source("/predict", probe).success();
        assert!(!server.post_source("/predict", format!("#line 1 \"{path}\"\nwrong")).text.contains("leaked-word"));
    }
    server.post_source("/predict?platform=mine.toml", SAXPY).refused(400, "unknown platform");
    let headers = json!({ "lib/a.h": "#include \"../b.h\"", "b.h": "#define T float" });
    let sources = ["#include \"lib/a.h\"", "kernel void k(global T *y) { y[0] *= y[1]; }"];
    server.post_json("/predict", json!({ "source": sources, "headers": headers })).success();
}

#[test]
fn the_cache_tells_apart_everything_that_matters() {
    let server = Server::start(&Sandbox::with(&[]), &[]);
    let trips = |header: &str, options: &str| {
        let source =
            "#include \"n.h\"\nkernel void k(global volatile int *y) { for (int i = 0; i < N * M; i++) y[i] = 0; }";
        let request = json!({ "source": source, "headers": { "n.h": header }, "options": options });
        server.post_json("/predict", request).success()["kernels"][0]["workload"]["loops"][0]["trips"].take()
    };
    let answers =
        [("#define N 2", "-DM=5"), ("#define N 3", "-DM=5"), ("#define N 2", "-DM=7"), ("#define N 2", "-DM=5")];
    assert_eq!(answers.map(|(header, options)| trips(header, options)), [10, 15, 14, 10]);
    assert_eq!((server.metric("kerncast_cache_hits_total"), server.metric("kerncast_cache_misses_total")), (1.0, 3.0));
}

#[test]
fn each_item_of_a_batch_or_a_sweep_fails_alone() {
    let server = Server::start(&Sandbox::with(&[]), &[]);
    let each = |results: &Value, pointer| {
        results["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item.pointer(pointer).cloned().unwrap_or_default())
            .collect::<Value>()
    };
    let batch = server
        .post_json("/batch", json!({ "requests": [{ "source": "x" }, { "source": MATMUL }, { "sauce": 1 }] }))
        .success();
    assert_eq!(
        (each(&batch, "/status"), each(&batch, "/kernels/0/name")),
        (json!([422, 200, 400]), json!([null, "matmul", null]))
    );
    let request = json!({ "source": SAXPY, "launch": { "args": { "n": 100 } } });
    let sweep = server
        .post_json(
            "/sweep",
            json!({ "request": request, "launches": [{ "global": [64] }, { "global": [0] }, { "global": [512] }] }),
        )
        .success();
    assert_eq!(each(&sweep, "/kernels/0/workload/flops"), json!([128, null, 200]));
}

#[test]
fn a_token_guards_everything_but_health_and_source_is_never_logged() {
    let server = Server::start(&Sandbox::with(&[]), &["--token", "sesame"]);
    let with = |token: &str| {
        let request = server
            .agent
            .post(server.url("/predict?options=-Dprivate_macro"))
            .header("Authorization", format!("Bearer {token}"));
        Reply::from(request.send("kernel void k() { private_name; }").unwrap())
    };
    assert_eq!(
        [server.get("/health"), server.get("/metrics"), with("sesam"), with("sesame")].map(|reply| reply.status),
        [200, 401, 401, 422]
    );
    server.signal("TERM");
    let log = json!(server.log_until("stopping")).to_string();
    assert!(log.contains("422") && !log.contains("private_") && !log.contains("sesam"), "{log}");
}

#[test]
fn a_slow_client_is_cut_off() {
    let server = Server::start(&Sandbox::with(&[]), &["--client-seconds", "1"]);
    let answer_to = |sent: &str| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        let mut answer = String::new();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    };
    assert!(!answer_to("POST /predict HTTP/1.1\r\nHo").contains("200"));
    assert!(
        answer_to("POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\nker").starts_with("HTTP/1.1 408")
    );
}

#[test]
fn a_full_queue_says_when_to_retry_and_a_shutdown_finishes_what_began() {
    let mut server = Server::start(&Sandbox::with(&[]), &["--workers", "1", "--queue", "0", "--compile-seconds", "4"]);
    server.post_source("/predict", SAXPY).success();
    std::thread::scope(|scope| {
        let slow = scope.spawn(|| server.post_source("/predict", exponential_macro()));
        server.await_queued(1.0);
        let refusal = server.post_source("/predict", MATMUL);
        refusal.refused(429, "queue is full");
        assert_eq!(refusal.headers["retry-after"], "1");
        server.post_source("/predict?global=64", SAXPY).success();
        server.signal("TERM");
        slow.join().unwrap().refused(422, "limit");
    });
    assert!(server.wait().success());
}
