//! The README's commands, the examples, and replicas behind nginx, each run as its page says.

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::server::{Server, send_signal};
use crate::support::{Outcome, SAXPY, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn run(mut command: Command, arguments: &[&str]) -> Outcome {
    command.args(arguments).output().unwrap().into()
}

/// A `console` block holds commands after `$ `, each with what it prints. `...` stands for any lines.
#[test]
fn the_manual_shows_what_its_commands_print() {
    let sandbox = Sandbox::with(&[]);
    let mut commands = 0;
    std::os::unix::fs::symlink(format!("{ROOT}/examples"), sandbox.path("examples")).unwrap();
    let server = Server::start(&sandbox, &[]);
    let pages = std::fs::read_dir(format!("{ROOT}/docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([format!("{ROOT}/README.md").into()]);
    for page in pages.filter_map(|path| std::fs::read_to_string(path).ok()) {
        let blocks = page.split("```console").skip(1).map(|block| block.split("```").next().unwrap());
        for (command, shown) in
            blocks.flat_map(|block| block.split("\n$ ").skip(1)).map(|run| run.split_once('\n').unwrap_or((run, "")))
        {
            let line = command.replace("scripts/kerncast", "kerncast").replace("localhost:8080", &server.address);
            let printed = run(sandbox.program("bash"), &["-o", "pipefail", "-c", &line]).success();
            let mut rest = &printed[..];
            for part in shown.split("...").map(str::trim) {
                rest = rest.split_once(part).unwrap_or_else(|| panic!("`{command}` prints:\n{printed}")).1;
            }
            assert!(shown.trim().ends_with("...") || rest.trim().is_empty(), "`{command}` prints:\n{printed}");
            commands += 1;
        }
    }
    assert!(commands >= 5);
}

#[test]
fn curl_uses_the_service() {
    let sandbox = Sandbox::with(&[("saxpy.cl", SAXPY)]);
    let server = Server::start(&sandbox, &[]);
    let printed = run(sandbox.program(&format!("{ROOT}/examples/curl.sh")), &["saxpy.cl", &server.address]).success();
    assert_eq!(printed, "saxpy over [256]: cpu\nsaxpy over [67108864]: gpu\n");
}

/// `scripts/test-wheel` runs the same tests on the installed wheel, and those that need Kernel Tuner.
#[test]
fn the_python_package_passes_its_tests_and_serves_a_host() {
    let sandbox = Sandbox::with(&[]);
    let python = |arguments: &[&str]| {
        let mut command = sandbox.program("/usr/bin/python3");
        command.env("PYTHONPATH", format!("{ROOT}/python:{ROOT}/python/tests")).env("PYTHONDONTWRITEBYTECODE", "1");
        run(command, arguments).success()
    };
    python(&["-m", "unittest", "test_package"]);
    let printed = python(&[&format!("{ROOT}/examples/pick_device.py")]);
    let saxpy = format!("{ROOT}/examples/kernels/saxpy.cl");
    let answer = sandbox.json(&["predict", &saxpy, "--global=1048576", "--arg=n=1048576"]);
    let advised = answer["kernels"][0]["mapping"]["device"].as_str().unwrap();
    assert!(printed.starts_with(&format!("kerncast says {advised}.")) && printed.ends_with("= 3.0\n"), "{printed}");
}

#[test]
fn the_manual_pages_and_completions_know_every_command() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run(&["shell-files", "share"]).success();
    assert!(sandbox.read("share/man/man1/kerncast-balance.1").contains("matrix"));
    let complete = "source share/bash-completion/completions/*; COMP_WORDS=(kerncast pla); COMP_CWORD=1; _kerncast kerncast pla kerncast; echo ${COMPREPLY[@]}";
    assert_eq!(run(sandbox.program("bash"), &["-c", complete]).success(), "plan platforms\n");
}

#[test]
fn a_replica_behind_nginx_stops_under_load_with_no_failed_request() {
    let sandbox = Sandbox::with(&[]);
    let mut first = Server::start(&sandbox, &[]);
    let second = Server::start(&sandbox, &[]);
    let front = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let site = include_str!("../../deploy/nginx.conf")
        .replace("127.0.0.1:8080", &front)
        .replace("127.0.0.1:8081", &first.address)
        .replace("127.0.0.1:8082", &second.address);
    let folders: String =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};")).concat();
    sandbox.write(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders}\n{site} }}"
        ),
    );
    let mut nginx =
        sandbox.program("/usr/sbin/nginx").args(["-p", ".", "-c", "nginx.conf", "-e", "error.log"]).spawn().unwrap();
    let wait_until =
        |holds: &dyn Fn() -> bool| (0..6000).any(|_| (std::thread::sleep(Duration::from_millis(10)), holds()).1);
    let is_up = wait_until(&|| TcpStream::connect(&front).is_ok());

    let sent = AtomicUsize::new(0);
    let failed = AtomicUsize::new(0);
    let client = || {
        for number in std::iter::repeat_with(|| sent.fetch_add(1, Ordering::Relaxed)).take_while(|&number| number < 600)
        {
            let reply = second.agent.post(format!("http://{front}/predict")).send(format!("{SAXPY}// {number}"));
            failed.fetch_add(usize::from(!reply.is_ok_and(|reply| reply.status() == 200)), Ordering::Relaxed);
        }
    };
    let sent_before = std::thread::scope(|scope| {
        (0..6).for_each(|_| drop(scope.spawn(client)));
        wait_until(&|| first.metric("kerncast_cache_misses_total") >= 20.0);
        first.signal("TERM");
        sent.load(Ordering::Relaxed)
    });
    send_signal("TERM", nginx.id());
    nginx.wait().unwrap();
    assert!(is_up && first.wait().success() && sent_before < 600, "{}", sandbox.read("error.log"));
    assert_eq!(failed.into_inner(), 0, "{}", sandbox.read("error.log"));
}
