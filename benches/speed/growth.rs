//! How a command's time and memory grow with ten times the loops, the launch, or a pipeline's steps and repeats.

use std::fmt::Write;
use std::process::Command;

use kerncast::table::Table;

use crate::inputs::PLATFORM;
use crate::running::{BINARY, peak_megabytes, quantile, run, seconds};

const RUNS: usize = 3;

struct Job {
    name: &'static str,
    command: &'static str,
    file: &'static str,
    smaller: usize,
    text: fn(usize) -> String,
}

const JOBS: [Job; 5] = [
    Job { name: "Loops in a kernel", command: "predict", file: "loops.cl", smaller: 100, text: loops },
    Job { name: "The same, explained", command: "explain", file: "loops.cl", smaller: 100, text: loops },
    Job { name: "Rows of a triangle", command: "predict", file: "triangle.cl", smaller: 100_000, text: triangle },
    Job {
        name: "Steps, with 100 repeats",
        command: "plan",
        file: "steps.toml",
        smaller: 10,
        text: |n| pipeline(n, 100),
    },
    Job { name: "Repeats of 100 steps", command: "plan", file: "steps.toml", smaller: 10, text: |n| pipeline(100, n) },
];

pub fn report() {
    let folder = tempfile::tempdir().unwrap();
    let mut table = Table::new(["Input", "Size", "Time and memory", "At ten times the size", "Growth of the time"]);
    for job in JOBS {
        let file = folder.path().join(job.file);
        let arguments = [job.command, file.to_str().unwrap(), "--platform", PLATFORM];
        let [smaller, larger] = [job.smaller, 10 * job.smaller].map(|size| {
            std::fs::write(&file, (job.text)(size)).unwrap();
            let taken = quantile((0..RUNS).map(|_| seconds(|| run(Command::new(BINARY).args(arguments)))), 0.5);
            (taken, peak_megabytes(&arguments).unwrap_or(f64::NAN))
        });
        let cell = |(taken, megabytes): (f64, f64)| format!("{:.0} ms, {megabytes:.0} MB", 1e3 * taken);
        let growth = format!("{:.1}×", larger.0 / smaller.0);
        table.row([job.name.into(), job.smaller.to_string(), cell(smaller), cell(larger), growth]);
    }
    println!("Ten times the input\n\n{table}");
}

fn loops(count: usize) -> String {
    let mut text = "kernel void sums(global const float *x, global float *y, int n) {\n".to_owned();
    text += "int i = get_global_id(0);\nfloat sum = 0;\n";
    for number in 0..count {
        writeln!(text, "for (int k = 0; k < n; k++) sum += x[k * n + i + {number}] * {number}.5f;").unwrap();
    }
    text + "y[i] = sum;\n}\n"
}

/// Its counts have to be sampled.
fn triangle(rows: usize) -> String {
    format!(
        "// kerncast: global={rows}
        kernel void triangle(global float *x) {{
            int i = get_global_id(0);
            for (int k = 1; k < i; k++) if (i % k == 0) x[i] += x[k];
        }}"
    )
}

/// Each step reads what the two before it wrote.
fn pipeline(steps: usize, repeats: usize) -> String {
    let mut text = format!("file = 'add.cl'\nrepeat = {repeats}\n[sources]\n'add.cl' = '''");
    text += "kernel void add(global const float *a, global const float *b, global float *sum) {
        int i = get_global_id(0);
        sum[i] = a[i] + b[i];
    }'''\n";
    text += "[buffers]\nb0 = { start = 'host', streamed = true }\nb1 = { start = 'host' }\n";
    for step in 0..steps {
        let end = if step + 1 == steps { "end = 'host'" } else { "" };
        writeln!(text, "b{} = {{ {end} }}", step + 2).unwrap();
    }
    for step in 0..steps {
        writeln!(text, "[[steps]]\nname = 'step{step}'\nkernel = 'add'\nglobal = [65536]").unwrap();
        writeln!(text, "args = {{ a = 'b{step}', b = 'b{}', sum = 'b{}' }}", step + 1, step + 2).unwrap();
    }
    text
}
