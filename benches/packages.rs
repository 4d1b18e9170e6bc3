//! Answers for every kernel file of five Debian packages, each built with its host program's options.
//! It downloads them, so it is not part of the tests. Run it with `cargo bench --bench packages`.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use kerncast::advisor::{Limits, WorkerPool};
use kerncast::internals::analysis::extract;
use kerncast::internals::train::dataset::unpack_package;
use kerncast::project::{FILE_NAME, Project};
use kerncast::table::Table;
use kerncast::{Advisor, CompileError, Error, Launch, Platform, Source};

const PACKAGES: [&str; 5] = ["darktable", "ufo-filters-data", "python3-silx", "python3-pyfai", "hashcat-data"];

fn main() {
    let advisor = Advisor::default().with_workers(Arc::new(WorkerPool::new(
        env!("CARGO_BIN_EXE_kerncast"),
        1,
        Limits::default(),
    )));
    let mut table =
        Table::new(["Package", "Files", "Failed", "Kernels", "With error nodes", "Not finite", "Slowest file"]);
    for package in PACKAGES {
        let folder = unpack_package(package).unwrap();
        let settings = std::fs::read_to_string(
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/packages/{package}.toml")),
        )
        .unwrap();
        std::fs::write(folder.join(FILE_NAME), &settings).unwrap();
        std::fs::write(folder.join("for_eclipse.h"), "").unwrap();
        let files =
            walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
        // Of hashcat's 1,239 files, those that its settings name.
        let is_wanted = |path: &Path| {
            package != "hashcat-data"
                || settings.contains(&format!("{}\"]", path.strip_prefix(&folder).unwrap().display()))
        };
        let mut sums = [0; 5];
        let mut slowest = (0.0, String::new());
        for file in files.filter(|path| path.extension().is_some_and(|extension| extension == "cl") && is_wanted(path))
        {
            let (seconds, tally) = answer(&advisor, &file).unwrap_or_else(|error| {
                let is_helpers = matches!(error, Error::Compile(CompileError::NoKernel));
                if !is_helpers {
                    eprintln!("{}: {error}", file.display());
                }
                (0.0, [1, usize::from(!is_helpers), 0, 0, 0])
            });
            sums = std::array::from_fn(|index| sums[index] + tally[index]);
            if seconds > slowest.0 {
                slowest = (seconds, format!("{} {seconds:.2} s", file.file_name().unwrap().display()));
            }
        }
        table.row([package.to_owned()].into_iter().chain(sums.map(|sum| sum.to_string())).chain([slowest.1]));
    }
    println!("{table}");
}

/// The time to answer, and the file's part of each count in the table.
fn answer(advisor: &Advisor, file: &Path) -> Result<(f64, [usize; 5]), Error> {
    let source = Project::find(file)?.configure(Source::open(file).unwrap())?;
    let platform = Platform::named("gtx970").unwrap();
    let start = Instant::now();
    let analysis = advisor.analyze(&source)?;
    let advice = advisor.advise(&analysis, &Launch::default(), &platform)?;
    let seconds = start.elapsed().as_secs_f64();
    let not_finite = advice.iter().filter(|advice| {
        let workload = &advice.workload;
        let speedups = advice.coarsening.speedups;
        let figures = [
            advice.mapping.confidence,
            // A device that is ruled out has no time to compare.
            if advice.mapping.ruled_out == Default::default() { advice.mapping.gpu_speedup.ln() } else { 0.0 },
            workload.estimate.gpu_speedup().ln(),
            workload.counts.divergence,
        ];
        !figures.iter().chain(&speedups).all(|figure| figure.is_finite())
    });
    let kernels = extract(&source)?.kernels;
    let broken = kernels
        .iter()
        .filter(|kernel| kernel.ast.nodes.is_empty() || kernel.ast.tokens.iter().any(|token| token == "ERROR"));
    Ok((seconds, [1, 0, kernels.len(), broken.count(), not_finite.count()]))
}
