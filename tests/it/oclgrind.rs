//! Flops and global bytes against those that Oclgrind counts by running the kernel.

use std::collections::BTreeSet;
use std::process::Command;

use itertools::Itertools;
use kerncast::internals::analysis::{ExtractedKernel, extract};
use kerncast::internals::frontend::ir::{Function, Kind, Space};
use kerncast::internals::train::dataset::corpus::{Control, families};
use kerncast::internals::workload::{FullLaunch, Operation, Tally};
use kerncast::{Launch, Source};

use crate::support::{relative_error, say};

/// Flops, global bytes read with constant ones, and global bytes written.
pub type Figures = [f64; 3];

/// Runs a launch with every buffer full of ones. There is no answer if Oclgrind finds fault with it.
pub fn simulate(
    source: &Source,
    function: &Function,
    launch: &Launch,
    buffer_bytes: impl Fn(&str, Space) -> u64,
) -> Option<Figures> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernel.cl"), &source.text).unwrap();
    let sizes = |sizes: &[u64]| sizes.iter().chain(&[1, 1]).take(3).join(" ");
    let mut arguments = function.parameters.iter().map(|parameter| match parameter.ty.kind {
        Kind::Pointer(Space::Local) => format!("<size={}>", buffer_bytes(&parameter.name, Space::Local)),
        Kind::Pointer(space) => format!("<size={} fill=1>", buffer_bytes(&parameter.name, space)),
        _ => format!("<size={}> {}", parameter.ty.bytes(), launch.args.get(&parameter.name).unwrap_or(1.into())),
    });
    let description = format!(
        "kernel.cl\n{}\n{}\n{}\n{}\n",
        function.name,
        sizes(&launch.global),
        sizes(&launch.local),
        arguments.join("\n")
    );
    std::fs::write(folder.path().join("launch.sim"), description).unwrap();
    let mut command = Command::new("oclgrind-kernel");
    command.args([
        "--inst-counts",
        "--max-errors",
        "1",
        "--build-options",
        &format!("-w {}", source.options),
        "launch.sim",
    ]);
    let output = command.current_dir(folder.path()).output().expect("oclgrind is installed");
    let report = String::from_utf8_lossy(&output.stdout);
    (output.stderr.is_empty() && report.contains("Instructions executed")).then(|| read_report(&report))
}

fn read_report(report: &str) -> Figures {
    let mut figures = [0.0; 3];
    for (count, name) in report.lines().filter_map(|line| line.split_once(" - ")) {
        let number = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>().parse::<f64>().unwrap();
        let is = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        match () {
            () if is(&["fadd", "fsub", "fmul", "fdiv"]) => figures[0] += number(count),
            () if is(&["call llvm.fmuladd", "call _Z3mad", "call _Z3fma"]) => figures[0] += 2.0 * number(count),
            () if is(&["load global", "load constant"]) => figures[1] += number(name),
            () if is(&["store global"]) => figures[2] += number(name),
            () => {}
        }
    }
    figures
}

/// The errors of the counter and of the naive rule, launch by launch.
#[derive(Default)]
pub struct Comparison {
    kernels: BTreeSet<String>,
    errors: Vec<f64>,
    naive_errors: Vec<f64>,
    misses: Vec<String>,
}

impl Comparison {
    pub fn add(&mut self, name: &str, kernel: &ExtractedKernel, launch: &Launch, expected: Figures) {
        let figures = |total: Tally| {
            [
                total.flops(),
                total.sum(&[Operation::GlobalReadBytes, Operation::ConstantReadBytes]),
                total[Operation::GlobalWriteBytes],
            ]
        };
        let error =
            |found: Figures| (0..3).map(|index| relative_error(found[index], expected[index])).fold(0.0, f64::max);
        let full = FullLaunch::new(&kernel.summary, launch);
        let found = figures(kernel.summary.count(&full).total);
        if error(found) > 0.02 {
            self.misses.push(format!("{name}: {found:?} against {expected:?}"));
        }
        self.kernels.insert(name.into());
        self.errors.push(error(found));
        self.naive_errors.push(error(figures(kernel.summary.count_naively(&full).total)));
    }

    pub fn check(&self, title: &str, least_kernels: usize) {
        let within =
            |errors: &[f64]| errors.iter().filter(|&&error| error <= 0.02).count() as f64 / errors.len() as f64;
        let describe = |errors: &[f64]| {
            format!(
                "{:.1}% within 2%, mean error {:.2}%",
                100.0 * within(errors),
                100.0 * errors.iter().sum::<f64>() / errors.len() as f64
            )
        };
        let kernels = self.kernels.len();
        let launches = self.errors.len();
        say(&format!(
            "{title}: {kernels} kernels, {launches} launches: {}; naive rule: {}",
            describe(&self.errors),
            describe(&self.naive_errors)
        ));
        assert!(kernels >= least_kernels && within(&self.errors) >= 0.95, "{}", self.misses.join("\n"));
    }
}

#[test]
fn the_corpus_is_counted_as_it_runs() {
    let mut scalar = Comparison::default();
    let mut vector = Comparison::default();
    for family in families() {
        let kernels = extract(&family.source).unwrap().kernels;
        let program = kerncast::internals::frontend::compile(&family.source).unwrap();
        for about in family.kernels.iter().filter(|about| about.control == Control::Static) {
            let kernel = kernels.iter().find(|kernel| kernel.name == about.name).unwrap();
            let function = program.module.functions.iter().find(|function| function.name == about.name).unwrap();
            for check in &about.checks {
                if about.scalar {
                    let expected = simulate(&family.source, function, &check.launch(), |name, _| check.buffers[name]);
                    scalar.add(
                        &about.name,
                        kernel,
                        &check.launch(),
                        expected.unwrap_or_else(|| panic!("{} does not run", about.name)),
                    );
                } else {
                    let expected = [check.flops, check.global_read_bytes, check.global_write_bytes].map(Option::unwrap);
                    vector.add(&about.name, kernel, &check.launch(), expected);
                }
            }
        }
    }
    scalar.check("corpus against Oclgrind", 60);
    vector.check("vector kernels against their source", 10);
}
