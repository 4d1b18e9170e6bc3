//! Work stops when its time is up, and when nobody waits for it.

use std::io::Write;
use std::net::TcpStream;
use std::process::Stdio;

use kerncast::internals::system::deadline::{Deadline, Stopped};
use kerncast::internals::workload::FullLaunch;
use lsp_server::ErrorCode;
use serde_json::{Value, json};

use crate::editor::{Editor, uri};
use crate::hostile::exponential_macro;
use crate::server::{Server, children_of, wait_until};
use crate::support::{SAXPY, Sandbox, kernel};
use crate::task_graphs::{KINDS, generate};

const SLOW_TO_COUNT: &str = include_str!("../cases/answers/slow-hover.cl");
/// With these limits, only the client's leaving can end the work within a test's patience.
const NO_HURRY: [&str; 4] = ["--compile-seconds", "3000", "--request-seconds", "3000"];

/// The most launches that a sweep may have. Counting them all takes minutes.
fn long_sweep() -> Value {
    let launches: Vec<Value> = (0..10_000).map(|number| json!({ "global": [1_000_000 + number] })).collect();
    json!({ "request": { "source": SLOW_TO_COUNT }, "launches": launches })
}

/// Sends a request, and waits for it until the connection is dropped.
fn send(server: &Server, route: &str, body: &Value) -> TcpStream {
    let body = body.to_string();
    let mut connection = TcpStream::connect(&server.address).unwrap();
    let head =
        format!("POST {route} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
    connection.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    connection
}

#[test]
fn a_count_and_a_plan_past_their_deadline_give_no_result() {
    let deadline = Deadline::after(std::time::Duration::MAX);
    deadline.cancel();
    let summary = kernel(SLOW_TO_COUNT).summary;
    let launch = FullLaunch::new(&summary, &kerncast::Launch::default());
    assert_eq!(summary.count_within(&launch, &deadline).err(), Some(Stopped::Cancelled));
    let problem = generate(KINDS[0], 200, 1).problem().unwrap();
    assert_eq!(problem.plan([], &deadline).err(), Some(Stopped::Cancelled));
}

#[test]
fn a_request_ends_at_its_deadline_with_what_it_has() {
    let server = Server::start(&Sandbox::with(&[]), &["--compile-seconds", "3000", "--request-seconds", "3"]);
    let reply = server.post_source("/predict", exponential_macro());
    reply.refused(422, "longer than the limit of 3 s");
    assert_eq!(server.metric("kerncast_worker_losses_total"), 0.0);

    let results = server.post_json("/sweep", long_sweep()).success()["results"].take();
    assert_eq!(results[0]["status"], 200);
    assert_eq!(results[9_999]["error"]["code"], "time_limit");
}

#[test]
fn the_command_line_has_the_same_deadline() {
    let sandbox = Sandbox::with(&[("k.cl", &exponential_macro())]);
    sandbox.run(&["predict", "k.cl", "--request-seconds", "1"]).refused("longer than the limit of 1 s");
}

#[test]
fn long_work_is_queued_leaves_room_for_a_known_source_and_stops_with_its_client() {
    let mut server = Server::start(&Sandbox::with(&[]), &[&["--workers", "1", "--queue", "3"], &NO_HURRY[..]].concat());
    server.post_source("/predict", SAXPY).success();
    let mut clients: Vec<_> = (0..3).map(|_| send(&server, "/sweep", &long_sweep())).collect();
    server.await_queued(3.0);
    clients.push(send(&server, "/predict", &json!({ "source": exponential_macro() })));
    server.await_queued(4.0);

    server.post_json("/sweep", long_sweep()).refused(429, "queue is full");
    server.post_source("/predict?global=64", SAXPY).success();

    drop(clients);
    server.await_queued(0.0);
    wait_until("no request is in progress", || server.metric("kerncast_in_progress") == 0.0);
    server.signal("TERM");
    assert!(server.wait().success());
}

#[test]
fn a_client_that_leaves_does_not_fail_another_that_shares_its_compilation() {
    let server = Server::start(&Sandbox::with(&[]), &["--compile-seconds", "4", "--request-seconds", "3000"]);
    let request = json!({ "source": exponential_macro() });
    let leaving = send(&server, "/predict", &request);
    server.await_queued(1.0);
    std::thread::scope(|scope| {
        let staying = scope.spawn(|| server.post_json("/predict", request));
        server.await_queued(2.0);
        drop(leaving);
        staying.join().unwrap().refused(422, "compiling");
    });
}

#[test]
fn a_worker_ends_with_its_command() {
    let sandbox = Sandbox::with(&[("k.cl", &exponential_macro())]);
    // With so much memory, only the time limit would end the compilation.
    let arguments = [&["predict", "k.cl", "--compile-memory", "8000"], &NO_HURRY[..]].concat();
    let mut command = sandbox.command(&arguments).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the worker has started", || !children_of(command.id()).is_empty());
    let status_file = format!("/proc/{}/status", children_of(command.id())[0]);
    command.kill().unwrap();
    command.wait().unwrap();
    wait_until("the worker has ended", || {
        std::fs::read_to_string(&status_file).map_or(true, |status| status.contains("zombie"))
    });
}

#[test]
fn a_cancelled_hover_is_answered_as_such_and_the_others_agree() {
    let sandbox = Sandbox::with(&[]);
    let document = uri(&sandbox.path("k.cl"));
    let mut editor = Editor::start(sandbox.command(&["lsp"]), json!({}));
    editor.open(&document, "opencl", SLOW_TO_COUNT);
    editor.hints(&document);
    let hover = json!({ "textDocument": { "uri": document }, "position": { "line": 4, "character": 2 } });
    let ids: Vec<_> = (0..6).map(|_| editor.send("textDocument/hover", hover.clone())).collect();
    for id in &ids[..5] {
        editor.tell("$/cancelRequest", json!({ "id": id }));
    }
    for id in &ids[..5] {
        assert_eq!(editor.answer_to(id).unwrap_err().code, ErrorCode::RequestCanceled as i32);
    }
    let first = editor.answer_to(&ids[5]).unwrap();
    assert!(first["contents"]["value"].as_str().unwrap().contains("break-even"));
    assert_eq!(editor.ask("textDocument/hover", hover).unwrap(), first);
}

#[test]
fn a_slow_count_of_a_known_source_takes_a_place_in_the_queue() {
    let server = Server::start(&Sandbox::with(&[]), &[&["--workers", "1", "--queue", "1"], &NO_HURRY[..]].concat());
    for source in [SAXPY, SLOW_TO_COUNT] {
        server.post_source("/predict?global=64", source).success();
    }
    let clients: Vec<_> = (0..2).map(|_| send(&server, "/sweep", &long_sweep())).collect();
    server.await_queued(2.0);
    server.post_source("/predict?global=1000000", SLOW_TO_COUNT).refused(429, "queue is full");
    server.post_source("/predict?global=128", SAXPY).success();

    drop(clients);
    server.await_queued(0.0);
    server.post_source("/predict?global=1000000", SLOW_TO_COUNT).success();
    assert_eq!(server.metric("kerncast_queued"), 0.0);
}

#[test]
fn no_matrix_is_read_past_the_deadline() {
    let server = Server::start(&Sandbox::with(&[]), &["--request-seconds", "1"]);
    let matrix = "%%MatrixMarket matrix coordinate pattern general\n16000000 16000000 1\n1 1\n";
    let mut requests = vec![json!({ "source": SAXPY, "matrix": matrix }); 255];
    // If this one were read, its fault would be named.
    requests.push(json!({ "source": SAXPY, "matrix": "1 2\n3\n" }));
    let results = server.post_json("/batch", json!({ "requests": requests })).success()["results"].take();
    assert_eq!(results[255]["error"]["code"], "time_limit");
}

#[test]
fn each_of_several_files_is_compiled_within_its_deadline() {
    let sandbox = Sandbox::with(&[("hang.cl", &exponential_macro()), ("saxpy.cl", SAXPY)]);
    let outcome =
        sandbox.run(&["predict", "hang.cl", "saxpy.cl", "--request-seconds", "3", "--compile-memory", "8000"]);
    outcome.refused("hang.cl: the answer took longer than the limit of 3 s");
    assert!(outcome.stdout.contains("saxpy"), "{}", outcome.stderr);
}
