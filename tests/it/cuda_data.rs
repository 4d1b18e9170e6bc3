//! Fetching and reading HeCBench and the tuning spaces.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use flate2::write::GzEncoder;
use itertools::Itertools;
use kerncast::internals::train::dataset::fetch::public_files;
use kerncast::internals::train::dataset::hecbench::{self, KernelProfile};
use kerncast::internals::train::dataset::tuning_spaces::{SPACES, TunedKernel, TuningFailure};
use kerncast::{Advisor, Language, Platform};
use serde_json::json;

use crate::support::{Sandbox, public_data, skip};

/// The data folder, if it has the sources too.
fn fetched_data() -> Option<PathBuf> {
    let folder = public_data()?;
    if !folder.join(hecbench::SOURCES).exists() || !folder.join("tuning-spaces/gemm/common.opencl").exists() {
        skip("the data has no sources; run `kerncast datasets fetch`");
        return None;
    }
    Some(folder)
}

#[test]
fn fetch_asks_for_every_file_and_credits_the_authors() {
    let files = public_files(None).unwrap();
    let count = files.len();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let base_url = format!("http://{}", listener.local_addr().unwrap());
    let mirror = std::thread::spawn(move || {
        let mut paths = Vec::new();
        for mut stream in listener.incoming().take(count).flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            paths.push(head.collect_vec()[0].split(' ').nth(1).unwrap()[1..].to_owned());
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\nwrong").unwrap();
        }
        paths
    });
    let sandbox = Sandbox::with(&[]);
    let outcome = sandbox.run(&["datasets", "fetch", "--data", "data", "--base-url", &base_url]);
    assert_eq!(outcome.stderr.matches("its SHA-256 is").count(), count, "{}", outcome.stderr);
    assert_eq!(mirror.join().unwrap(), files.iter().map(|file| file.address.clone()).collect_vec());
    assert!(!sandbox.path("data").exists());
    for credit in ["FLOPBench", "Zheming Jin", "Tuner", "no licence"] {
        assert!(outcome.stdout.contains(credit), "{credit}");
    }

    let listing = sandbox.run(&["datasets", "--data", "data"]).success();
    let sources = listing.lines().filter(|line| line.contains(hecbench::SOURCES)).collect_vec();
    assert!(sources.len() == 1 && sources[0].contains("627 missing"), "{listing}");
}

#[test]
fn fetch_stops_at_a_server_that_does_not_answer() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let base_url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let outcome = Sandbox::with(&[]).run(&["datasets", "fetch", "--data", "data", "--base-url", &base_url]);
    outcome.refused(&base_url);
    assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
}

#[test]
fn hecbench_joins_launches_with_the_table_and_leaves_the_test_sets_out() {
    let launch = json!({
        "program": "p", "file": "p/main.cu", "options": ["-Ip/inc"], "symbol": "_Z1kPf", "kernel": "k", "fold": 2,
        "grid": [4, 1, 1], "block": [32, 1, 1], "shared_bytes": 0, "args": {}, "devices": ["A100", "A10"],
        "buffers": { "x": { "bytes": 512, "id": 0, "filled": "host" } },
    });
    let table = "source,device,kernel_symbol,SP_FLOP,DP_FLOP,bytes_total,xtime_ns
p,A100,_Z1kPf,128,3,1024,2000\np,A10,_Z1kPf,?,?,?,?\np,H100,_Z1kPf,?,?,?,?\nheld-back,A100,_Z1kPf,?,?,?,?\n";
    let sandbox =
        Sandbox::with(&[("hecbench/launches.jsonl", &launch.to_string()), ("hecbench/kernel-performance.csv", table)]);
    assert!(hecbench::read(&sandbox.path("")).unwrap_err().to_string().contains("p/main.cu is missing"));

    sandbox.write("hecbench/src/p/main.cu", "#include \"k.h\"");
    sandbox.write("hecbench/src/p/inc/k.h", "__global__ void k(float *x) { x[blockIdx.x * 32 + threadIdx.x] *= 3; }");
    let [row] = &hecbench::read(&sandbox.path("")).unwrap()[..] else { panic!("there is one launch") };
    let measured =
        KernelProfile { device: "a100", seconds: 2e-6, single_flops: 128.0, double_flops: 3.0, memory_bytes: 1024.0 };
    assert_eq!(row.profiles, [measured]);
    assert_eq!(row.fold, 2);
    let advisor = Advisor::default();
    let advice = advisor.advise(&advisor.analyze(&row.source).unwrap(), &row.launch, &Platform::default()).unwrap();
    assert_eq!(advice[0].workload.counts.total.flops(), 128.0);
}

#[test]
fn a_tuning_space_gives_macros_launches_times_and_failures() {
    let cache = json!({
        "kernel_name": "convolution_kernel",
        "tune_params_keys": ["block_size_x", "block_size_y", "tile_size_x", "tile_size_y", "use_shmem"],
        "cache": {
            "16,2,3,1,0": { "time": 9.0 },
            "16,2,3,1,1": { "time": 2.5 },
            "256,16,1,1,1": { "time": "RuntimeFailedConfig" },
        },
    });
    let mut packed = GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(cache.to_string().as_bytes()).unwrap();
    let sandbox = Sandbox::with(&[("tuning-spaces/convolution_milo/convolution_milo.cu.hip", "")]);
    sandbox.write("tuning-spaces/convolution_milo/W6600.json.gz", packed.finish().unwrap());

    let files = SPACES.iter().find(|files| files.device == "radeon-pro-w6600").unwrap();
    let space = files.read(&sandbox.path("")).unwrap();
    assert_eq!(space.rows.iter().map(|row| row.seconds).collect_vec(), [Ok(2.5e-3), Err(TuningFailure::Run)]);
    let first = &space.rows[0];
    assert_eq!([&first.launch.grid[..], &first.launch.block], [[86, 2048], [16, 2]]);
    let source = space.source_of(first);
    assert_eq!(source.options, "-Dblock_size_x=16 -Dblock_size_y=2 -Dtile_size_x=3 -Dtile_size_y=1 -Duse_shmem=1");
    assert_eq!(source.language(), Language::Hip);
}

#[test]
fn every_launch_of_hecbench_has_its_source_and_its_times() {
    let Some(data) = fetched_data() else { return };
    let rows = hecbench::read(&data).unwrap();
    assert_eq!(rows.len(), 591);
    assert_eq!(rows.iter().flat_map(|row| &row.profiles).filter(|profile| profile.seconds > 0.0).count(), 1617);
    assert_eq!(rows.iter().map(|row| (&row.program, row.fold)).unique().count(), 212);
}

#[test]
fn the_tuned_kernels_do_the_work_of_their_problem_in_each_language() {
    let Some(data) = fetched_data() else { return };
    let advisor = Advisor::default();
    let mut languages = Vec::new();
    for files in SPACES {
        let space = files.read(&data).unwrap();
        languages.push(space.source.language());
        for row in space.rows.iter().filter(|row| row.seconds.is_ok()).step_by(space.rows.len() / 4) {
            let analysis = advisor.analyze(&space.source_of(row)).unwrap();
            let advice = advisor.advise(&analysis, &row.launch, &Platform::default()).unwrap().remove(0);
            let workload = &advice.workload;
            let expected = match space.kernel {
                TunedKernel::Gemm => 2.0 * 4096_f64.powi(3),
                // The threads past the edge of the image compute their tiles too.
                TunedKernel::Convolution => {
                    let tile = row.configuration["tile_size_x"] * row.configuration["tile_size_y"];
                    2.0 * 15.0 * 15.0 * tile as f64 * workload.counts.items
                }
            };
            let flops = workload.counts.total.flops();
            assert!((flops / expected - 1.0).abs() < 0.01, "{flops} for {expected}: {files:?} {:?}", row.configuration);
        }
    }
    assert_eq!(languages.into_iter().dedup().collect_vec(), [Language::OpenCl, Language::Cuda, Language::Hip]);
}
