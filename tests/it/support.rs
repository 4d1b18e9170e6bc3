//! What the tests share.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use kerncast::internals::analysis::{ExtractedKernel, extract};
use kerncast::internals::workload::{Counts, FullLaunch};
use kerncast::{Launch, Source};
use serde_json::Value;

pub fn kernel(text: &str) -> ExtractedKernel {
    extract(&Source::new(text)).unwrap_or_else(|error| panic!("{error}\n{text}")).kernels.remove(0)
}

pub fn launch(global: &[u64], local: &[u64], args: &[(&str, f64)]) -> Launch {
    let args = args.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    Launch { global: global.into(), local: local.into(), args, ..Launch::default() }
}

pub fn count(kernel: &ExtractedKernel, launch: &Launch) -> Counts {
    kernel.summary.count(&FullLaunch::new(&kernel.summary, launch))
}

pub fn relative_error(found: f64, expected: f64) -> f64 {
    if found == expected { 0.0 } else { (found - expected).abs() / expected.max(1.0) }
}

/// Writes past the test harness's capture, for figures and notices that should always be seen.
pub fn say(text: &str) {
    std::io::stderr().write_all(format!("{text}\n").as_bytes()).unwrap();
}

/// Tells that this test cannot run here. `scripts/test` names a file for these lines, and prints it at the end.
pub fn skip(reason: &str) {
    let test = std::thread::current();
    let line = format!("{}: {reason}", test.name().expect("a test's thread has its name"));
    let Some(list) = std::env::var_os("KERNCAST_SKIPPED_TESTS") else { return say(&format!("skipped {line}")) };
    let mut list = std::fs::File::options().append(true).open(list).unwrap();
    list.write_all(format!("{line}\n").as_bytes()).unwrap();
}

/// The public data, from `KERNCAST_DATA` or from beside the checkout.
pub fn public_data() -> Option<PathBuf> {
    let beside = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let folder = std::env::var_os("KERNCAST_DATA").map_or(beside, PathBuf::from);
    if !folder.join("devmap/amd.csv").exists() {
        skip("there is no public data; set KERNCAST_DATA to its folder");
        return None;
    }
    Some(folder)
}

pub const SAXPY: &str = include_str!("../../examples/kernels/saxpy.cl");
pub const MATMUL: &str = include_str!("../../examples/kernels/matmul.cl");

/// A folder to run the binary in, with a cache, settings and a `/proc` and `/sys` of its own.
pub struct Sandbox(tempfile::TempDir);

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_kerncast"));
        command.args(arguments);
        command
    }

    /// It finds `kerncast` on its path.
    pub fn program(&self, name: &str) -> Command {
        let (mut command, binary) = (Command::new(name), PathBuf::from(env!("CARGO_BIN_EXE_kerncast")));
        command.env("PATH", format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap()));
        command.current_dir(self.0.path()).env_remove("KERNCAST_DATA").env_remove("KERNCAST_TOKEN");
        command
            .env("XDG_CACHE_HOME", self.path(".cache"))
            .env("XDG_CONFIG_HOME", self.path(".config"))
            .env("KERNCAST_SYSTEM_ROOT", self.path(".system"))
            .env("NO_PROXY", "127.0.0.1");
        command.env("POCL_CACHE_DIR", PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("pocl"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a command that must succeed, with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat()).success()).unwrap()
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Outcome {
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Checks that the input was blamed, in these words.
    #[track_caller]
    pub fn refused(&self, cause: &str) {
        assert_eq!(self.status, Some(1), "{}", self.stderr);
        assert!(self.stderr.contains(cause), "no `{cause}` in: {}", self.stderr);
    }
}
