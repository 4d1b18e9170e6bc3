//! Checks on the public kernels. They run where the data is, and say so where it is not.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::process::{Command, Stdio};

use itertools::Itertools;
use kerncast::Launch;
use kerncast::advisor::Obstacle;
use kerncast::internals::analysis::extract;
use kerncast::internals::frontend::ir::{Function, Op, Space};
use kerncast::internals::frontend::{compile, llvm_text};
use kerncast::internals::model::heads::Launches;
use kerncast::internals::train::dataset::{DataSettings, Dataset};
use kerncast::internals::workload::{FullLaunch, LoopCount, Operation, Summary};
use kerncast::rewrite::coarsen::Request;
use rayon::prelude::*;

use crate::oclgrind::{Comparison, simulate};
use crate::support::{public_data, say};

fn dataset() -> Option<Dataset> {
    let settings = DataSettings { public: true, ..DataSettings::default() };
    let mut dataset = Dataset::read(&public_data()?, &settings, Default::default()).unwrap();
    // Of the 677 rows that were recorded, six have a kernel of another name in the archive.
    assert_eq!(dataset.mapping.iter().filter(|row| row.launches == Launches::True).count(), 2 * 671);
    dataset.mapping.retain(|row| row.launches == Launches::Guessed);
    Some(dataset)
}

#[test]
fn every_labelled_kernel_has_both_graphs() {
    let Some(dataset) = dataset() else { return };
    assert_eq!((dataset.mapping.len(), dataset.coarsening.len()), (2 * 680, 4 * 17));
    let sources = dataset.mapping.iter().map(|row| row.source()).chain(dataset.coarsening.iter().map(|row| row.source));
    sources.unique().collect_vec().par_iter().for_each(|&source| {
        let source = &dataset.sources[source];
        let kernel = extract(source).unwrap_or_else(|error| panic!("{}: {error}", source.name)).kernels.remove(0);
        assert!(
            kernel.graphs().iter().all(|graph| graph.edges.len() >= graph.nodes.len().max(2) - 1),
            "{}",
            source.name
        );
        assert!(!kernel.ast.tokens.iter().any(|token| token == "ERROR"), "{}", source.name);
    });
}

#[test]
fn no_launch_that_was_timed_is_ruled_out() {
    let Some(dataset) = dataset() else { return };
    let mapped = dataset.mapping.iter().map(|row| (row.source(), (&row.on[1].runs[0].launch, &row.platform)));
    let coarsened = dataset.coarsening.iter().map(|row| (row.source, (&row.launch, &row.platform)));
    mapped.chain(coarsened).into_group_map().into_par_iter().for_each(|(source, launches)| {
        let kernel = extract(&dataset.sources[source]).unwrap().kernels.remove(0);
        for (launch, platform) in launches {
            // The table's group size is a mean of the CPU's and the GPU's, which neither need have run.
            let launch = FullLaunch::new(&kernel.summary, &Launch { local: Vec::new(), ..launch.clone() });
            let counts = kernel.summary.count_at_a_glance(&launch);
            for device in dataset.platforms[platform].devices() {
                let obstacle = Obstacle::find(device, &kernel.summary, &counts, &launch);
                assert_eq!(obstacle, None, "{} on {}", kernel.name, device.name);
            }
        }
    });
}

#[test]
fn public_kernels_are_counted_as_they_run() {
    let Some(dataset) = dataset() else { return };
    let sources = dataset.mapping.iter().map(|row| row.source()).chain(dataset.coarsening.iter().map(|row| row.source));
    let sources = sources.unique().map(|source| &dataset.sources[source]).filter(|source| source.headers.is_empty());
    let simulated = sources.collect_vec().into_par_iter().filter_map(|source| {
        let (kernel, program) = (extract(source).unwrap().kernels.remove(0), compile(source).unwrap());
        let function = program.module.functions.iter().find(|function| function.is_kernel)?;
        let full = FullLaunch::new(&kernel.summary, &Launch { data_bytes: Some(30_000), ..Launch::default() });
        let counts = kernel.summary.count(&full);
        let is_static = counts.assumed_branches.is_empty() && counts.loops.iter().all(|found| !found.depends_on_data);
        let is_small = counts.total[Operation::Instruction] < 1e6 && counts.footprint() < 4e6;
        let launch = full.to_launch(&kernel.summary);
        let bytes = |_: &str, space| if space == Space::Global { 1 << 22 } else { 1 << 13 };
        let expected =
            (is_static && is_small && is_scalar(function)).then(|| simulate(source, function, &launch, bytes))??;
        Some((source.name.clone() + &kernel.name, kernel, launch, expected))
    });
    let mut comparison = Comparison::default();
    simulated
        .collect::<Vec<_>>()
        .iter()
        .for_each(|(name, kernel, launch, expected)| comparison.add(name, kernel, launch, *expected));
    comparison.check("public kernels against Oclgrind", 40);
}

/// Whether Oclgrind counts all that it does.
fn is_scalar(function: &Function) -> bool {
    let is_uncounted = |op: &Op| matches!(op, Op::Builtin { name, .. } if ["atom", "mem", "async"].iter().any(|start| name.starts_with(start)));
    function.instructions.iter().all(|instruction| {
        instruction.ty.lanes == 1
            && instruction.operands.iter().all(|operand| operand.ty.lanes == 1)
            && !is_uncounted(&instruction.op)
    })
}

#[test]
fn far_fewer_loops_are_unknown_than_to_scalar_evolution() {
    let Some(dataset) = dataset() else { return };
    let rows = dataset.mapping.iter().unique_by(|row| (&dataset.sources[row.source()].name, &row.kernel)).collect_vec();
    let tallies = rows.par_iter().map(|row| {
        let source = &dataset.sources[row.source()];
        let (kernel, program) = (extract(source).unwrap().kernels.remove(0), compile(source).unwrap());
        let function = program.module.functions.iter().find(|function| function.is_kernel).unwrap();
        let full = FullLaunch::new(&kernel.summary, &row.on[0].runs[0].launch);
        let loops = kernel.summary.count(&full).loops;
        let module = llvm_text(source).unwrap();
        let llvm = [false, true]
            .map(|with_sizes| scalar_evolution(&with_constants(&module, function, &kernel.summary, &full, with_sizes)));
        let ours = |is_counted: fn(&LoopCount) -> bool| loops.iter().filter(|found| is_counted(found)).count();
        [loops.len(), ours(|found| found.depends_on_data), ours(|found| found.is_endless), llvm[0], llvm[1]]
    });
    let [all, on_data, unsolved, given_arguments, given_sizes] =
        tallies.reduce(|| [0; 5], |a, b| std::array::from_fn(|index| a[index] + b[index]));
    say(&format!(
        "of {all} loops, {on_data} depend on data and {unsolved} more have no trip count; scalar evolution has none for \
         {given_arguments} given the arguments, and for {given_sizes} given the launch's sizes too"
    ));
    // No analysis can count a loop whose bound is in a buffer.
    assert!(all > 500 && on_data <= given_sizes && 2 * unsolved <= given_sizes - on_data);
}

/// The module's text with the kernel's integer arguments, and perhaps the launch's sizes, as constants.
fn with_constants(
    module: &str,
    function: &Function,
    summary: &Summary,
    launch: &FullLaunch,
    with_sizes: bool,
) -> String {
    let values: HashMap<&str, f64> =
        launch.used_arguments(summary).map(|(name, value)| (name, value.to_float())).collect();
    let integers = function
        .parameters
        .iter()
        .enumerate()
        .filter(|(_, parameter)| parameter.ty.kind == kerncast::internals::frontend::ir::Kind::Integer);
    let constants: HashMap<String, f64> =
        integers.filter_map(|(index, p)| Some((format!("%{index}"), *values.get(p.name.as_str())?))).collect();
    let sizes = |dimension: usize| {
        let (global, local) = (launch.global[dimension], launch.local[dimension]);
        [("global_size", global), ("local_size", local), ("num_groups", global / local)]
            .map(|(query, size)| (format!("get_{query}j(i32 noundef {dimension})"), size))
    };
    let (sizes, mut in_kernel) = ([0, 1, 2].map(sizes).concat(), false);
    let rewrite = |line: &str| {
        if line.starts_with("define") {
            in_kernel = line.contains("spir_kernel");
        } else if let (Some((_, size)), Some((name, _))) =
            (sizes.iter().find(|(call, _)| with_sizes && line.contains(call)), line.split_once(" = "))
        {
            return format!("{name} = add i64 0, {size}");
        } else if in_kernel {
            return words(line).map(|word| constants.get(word).map_or_else(|| word.into(), f64::to_string)).collect();
        }
        line.into()
    };
    module.lines().map(rewrite).join("\n")
}

/// A line cut so that each value's name is a piece of its own.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"%._".contains(byte);
    line.as_bytes().chunk_by(move |a, b| is_name(a) && is_name(b)).filter_map(|word| str::from_utf8(word).ok())
}

/// How many loops LLVM cannot solve, or solves only in terms of loaded data.
fn scalar_evolution(module: &str) -> usize {
    let passes = "-passes=function(instsimplify,print<scalar-evolution>)";
    let mut command = Command::new("opt-19");
    let mut opt = command
        .args([passes, "-S"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    opt.stdin.take().unwrap().write_all(module.as_bytes()).unwrap();
    let output = opt.wait_with_output().unwrap();
    let (module, report) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert!(output.status.success(), "{report}");
    let mut loaded = HashSet::new();
    for (name, value) in module.lines().filter_map(|line| line.trim().split_once(" = ")) {
        if value.starts_with("load") || words(value).any(|word| loaded.contains(word)) {
            loaded.insert(name);
        }
    }
    let about_loops = report.lines().filter_map(|line| {
        Some(line.strip_prefix("Loop ")?.split_once(": ")?.1.trim_start_matches("<multiple exits> "))
    });
    let counts = about_loops
        .filter(|line| line.starts_with("backedge-taken count") || line.starts_with("Unpredictable backedge-taken"))
        .collect_vec();
    counts
        .iter()
        .filter(|count| count.starts_with("Unpredictable") || words(count).any(|word| loaded.contains(word)))
        .count()
}

#[test]
fn the_coarsening_benchmark_can_be_coarsened() {
    let Some(dataset) = dataset() else { return };
    let advisor = kerncast::Advisor::default();
    let outcomes = dataset.coarsening.iter().unique_by(|row| &row.name).map(|row| {
        let request = Request { factor: 4, dimension: 0, stride: None, global: Vec::new(), local: Vec::new() };
        advisor.coarsen(&dataset.sources[row.source], &request).err().map(|error| format!("{}: {error}", row.name))
    });
    let refusals = outcomes.flatten().collect_vec();
    say(&format!("coarsening accepts {} of the 17 public kernels {refusals:?}", 17 - refusals.len()));
    assert!(refusals.len() <= 2);
}
