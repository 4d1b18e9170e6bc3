//! No command writes over its input, and what stands at a destination stays what it is.

use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::process::Command;

use crate::support::{Outcome, SAXPY, Sandbox};

const SPMV: &str = include_str!("../../examples/kernels/spmv.cl");
const MEASUREMENTS: &str = include_str!("../released/measurements.jsonl");
const SMALL_RECIPE: &str = include_str!("../released/recipe.toml");
const CLPEAK_LOG: &str =
    "Device: Some CPU\nGlobal memory bandwidth (GBPS)\nfloat : 9\nSingle-precision compute (GFLOPS)\nfloat : 80\n";
const PIPELINE: &str = "file = 'saxpy.cl'\nbuffers = { x = {}, y = {} }\n[[steps]]\nkernel = 'saxpy'\nglobal = [64]";

fn sandbox() -> Sandbox {
    Sandbox::with(&[
        ("k.cl", &format!("#include \"k.h\"\n{SPMV}")),
        ("k.h", "// A header.\n"),
        ("saxpy.cl", SAXPY),
        ("rows.txt", "1\n200\n"),
        ("p.toml", PIPELINE),
        ("peak.log", CLPEAK_LOG),
        ("kerncast.toml", "options = '-DA'"),
        ("mine.toml", &kerncast::Platform::default().to_toml()),
        ("times.jsonl", MEASUREMENTS),
        ("recipe.toml", SMALL_RECIPE),
    ])
}

fn run(sandbox: &Sandbox, line: &str) -> Outcome {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

/// Writes a platform file there.
#[track_caller]
fn write_to(sandbox: &Sandbox, destination: &str) {
    sandbox.run(&["calibrate", "--clpeak", "peak.log", "--out", destination]).success();
}

#[test]
fn an_input_is_never_written_over_under_any_name() {
    let sandbox = sandbox();
    for (command, input) in [
        ("balance k.cl --out", "k.cl"),
        ("balance k.cl --out", "k.h"),
        ("balance k.cl --out", "kerncast.toml"),
        ("balance k.cl --platform mine.toml+a100 --out", "mine.toml"),
        ("balance k.cl --matrix rows.txt --plot", "rows.txt"),
        ("balance k.cl --matrix rows.txt --plot", "k.cl"),
        ("plan p.toml --gantt", "p.toml"),
        ("plan p.toml --gantt", "saxpy.cl"),
        ("calibrate --clpeak peak.log --out", "peak.log"),
        ("measure saxpy.cl --out", "saxpy.cl"),
        ("evaluate recipe.toml --measurements times.jsonl --predictions", "times.jsonl"),
    ] {
        let before = sandbox.read(input);
        symlink(input, sandbox.path("soft")).unwrap();
        fs::hard_link(sandbox.path(input), sandbox.path("hard")).unwrap();
        for name in [input, "soft", "hard"] {
            run(&sandbox, &format!("{command} {name}")).refused("would destroy the input");
            assert_eq!(sandbox.read(input), before);
        }
        fs::remove_file(sandbox.path("soft")).unwrap();
        fs::remove_file(sandbox.path("hard")).unwrap();
    }

    let mut redirected = sandbox.command(&["balance", "-", "--out", "k.cl"]);
    redirected.stdin(File::open(sandbox.path("k.cl")).unwrap());
    Outcome::from(redirected.output().unwrap()).refused("would destroy the input standard input");
    run(&sandbox, "balance k.cl --matrix rows.txt --out both --plot ./both").refused("two results");
}

#[test]
fn a_link_is_written_through_and_a_file_keeps_its_mode() {
    let sandbox = sandbox();
    sandbox.write("private.toml", "old");
    fs::set_permissions(sandbox.path("private.toml"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("private.toml", sandbox.path("link")).unwrap();
    symlink("later/new.toml", sandbox.path("dangling")).unwrap();
    sandbox.write("first.toml", "old");
    fs::hard_link(sandbox.path("first.toml"), sandbox.path("second.toml")).unwrap();
    for (destination, real) in [("link", "private.toml"), ("dangling", "later/new.toml"), ("first.toml", "second.toml")]
    {
        write_to(&sandbox, destination);
        assert!(sandbox.read(real).contains("Some CPU"), "{destination}");
    }
    assert!(sandbox.path("link").is_symlink() && sandbox.path("dangling").is_symlink());
    assert_eq!(fs::metadata(sandbox.path("private.toml")).unwrap().mode() & 0o777, 0o600);
}

#[test]
fn a_pipe_and_standard_output_stay_what_they_are() {
    let sandbox = sandbox();
    assert!(Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
    let received = std::thread::scope(|scope| {
        let reader = scope.spawn(|| sandbox.read("pipe"));
        write_to(&sandbox, "pipe");
        reader.join().unwrap()
    });
    assert!(received.contains("Some CPU"));
    assert!(fs::metadata(sandbox.path("pipe")).unwrap().file_type().is_fifo());

    // Standard output is reached through a link of the test's own, so that a fault cannot replace the one in /dev.
    symlink("/proc/self/fd/1", sandbox.path("stdout")).unwrap();
    let line = "(echo earlier; kerncast calibrate --clpeak peak.log --out stdout) >log";
    Outcome::from(sandbox.program("bash").args(["-c", line]).output().unwrap()).success();
    let log = sandbox.read("log");
    assert!(
        log.starts_with("earlier\nversion = 2") && log.contains("[cpu.rates]") && log.contains("| Device"),
        "{log}"
    );
}

#[test]
fn train_checks_its_destination_first() {
    let sandbox = sandbox();
    sandbox.write("app/manifest.json", r#"{"name": "my app"}"#);
    // There is no public data here, so any training would fail for another cause.
    run(&sandbox, "train --out app").refused("not part of a model bundle");
    run(&sandbox, "train --out k.cl").refused("Not a directory");
    run(&sandbox, "train --out /proc/model").refused("no file can be made in /proc");
    run(&sandbox, "evaluate --predictions /proc/answers.csv").refused("no file can be made in /proc");
}

/// A mount point cannot be replaced, and a shell would be left in a deleted folder. So the folder must stay.
#[test]
fn train_fills_the_very_folder_that_it_is_given() {
    let sandbox = sandbox();
    fs::create_dir_all(sandbox.path("volume/lost+found")).unwrap();
    let inode = || fs::metadata(sandbox.path("volume")).unwrap().ino();
    let before = inode();
    for _ in 0..2 {
        let mut train = sandbox.command(&["train", "../recipe.toml", "--measurements", "../times.jsonl", "--out", "."]);
        Outcome::from(train.current_dir(sandbox.path("volume")).output().unwrap()).success();
    }
    assert_eq!(inode(), before);
    assert_eq!(fs::read_dir(sandbox.path("volume")).unwrap().count(), 3);
    run(&sandbox, "predict saxpy.cl --model volume").success();
}

#[test]
fn a_folder_that_does_not_exist_yet_hides_nothing() {
    let sandbox = sandbox();
    symlink("new/../peak.log", sandbox.path("detour")).unwrap();
    symlink(".", sandbox.path("here")).unwrap();
    for (line, cause) in [
        ("balance k.cl --matrix rows.txt --out new/../k.cl", "would destroy the input"),
        ("balance k.cl --matrix rows.txt --out new/deep/../../k.h", "would destroy the input"),
        ("calibrate --clpeak peak.log --out new/../peak.log", "would destroy the input"),
        ("calibrate --clpeak peak.log --out detour", "would destroy the input"),
        ("train --out new/..", "not part of a model bundle"),
        ("balance k.cl --matrix rows.txt --out new/x --plot new/../new/x", "two results"),
        ("balance k.cl --matrix rows.txt --out new/x --plot here/new/x", "two results"),
        ("balance k.cl --matrix rows.txt --out new/x --plot new", "two results"),
    ] {
        run(&sandbox, line).refused(cause);
    }
    write_to(&sandbox, "new/../other/mine.toml");
    assert!(sandbox.read("other/mine.toml").contains("Some CPU") && !sandbox.path("new").exists());
}

#[test]
fn a_dash_is_standard_output_and_holds_only_the_result() {
    let sandbox = sandbox();
    kerncast::Platform::from_toml(&run(&sandbox, "calibrate --clpeak peak.log --out -").success()).unwrap();
    for line in ["plan p.toml --gantt -", "balance --matrix rows.txt --plot -"] {
        let chart = run(&sandbox, line).success();
        assert!(chart.starts_with("<svg") && chart.trim_end().ends_with("</svg>"), "{chart}");
    }
    run(&sandbox, "balance k.cl --matrix rows.txt --out - --plot -").refused("two results");
    run(&sandbox, "plan p.toml --gantt - --json").refused("both go to standard output");
    run(&sandbox, "measure saxpy.cl --out -").refused("need a regular file");
    run(&sandbox, "train --out -").refused("a model is a folder");
    run(&sandbox, "evaluate --predictions -").refused("choose a --split");
    assert!(!sandbox.path("-").exists());
}

#[test]
fn measurements_do_not_go_into_an_empty_input() {
    let sandbox = sandbox();
    sandbox.write("k.h", "");
    sandbox.write("folder/empty.cl", "");
    run(&sandbox, "measure k.cl --out k.h").refused("would destroy the input");
    run(&sandbox, "measure folder --out folder/empty.cl").refused("would destroy the input");
    assert_eq!(sandbox.read("k.h"), "");
}

#[test]
fn adapt_refuses_first_what_would_lose_a_model() {
    let sandbox = sandbox();
    run(&sandbox, "adapt --measurements new/m.jsonl --out new").refused("would be in the way");
    run(&sandbox, "adapt --measurements .config/kerncast/model/m.jsonl").refused("would be in the way");
    kerncast::Model::shipped().save(&sandbox.path("base")).unwrap();
    run(&sandbox, "adapt --model base --out ./base/").refused("would destroy the input");
    assert!(!sandbox.path("new").exists());
}
