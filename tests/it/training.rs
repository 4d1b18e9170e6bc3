//! `datasets`, `train` and `evaluate`, on a small made-up data set.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::server::Server;
use crate::support::{SAXPY, Sandbox};

const RECIPE: &str = "name = 'tiny'
data = { generated = false, gpu_times = false, cpu_times = false, packages = [] }
word2vec = { pairs = 20000, width = 10 }
encoder = { width = 8, layers = 1, readout_heads = 2, output = 4 }
pretraining.epochs = 2
mapping.head = { members = 3, hidden = 8, steps = 80 }
coarsening = { members = 2, hidden = 4, steps = 30 }";
const PROGRAMS: usize = 12;
const SIZES: [u64; 3] = [1 << 12, 1 << 18, 1 << 24];

/// Twelve programs at three sizes. The GPU wins on the odd ones, which do much more arithmetic.
/// `flipped` programs have their two times swapped.
fn data_set(flipped: &[usize]) -> Sandbox {
    let sandbox = Sandbox::with(&[("tiny.toml", RECIPE), ("saxpy.cl", SAXPY)]);
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut tables = [
        ("devmap/rows.csv", "row,benchmark,dataset,suite,program,file,kernel,options,assumed_options\n"),
        ("devmap/folds.csv", "row,rows_amd,rows_nvidia,program,suite\n"),
        ("devmap/amd.csv", "benchmark,dataset,transfer,wgsize,runtime_cpu,runtime_gpu\n"),
        ("coarsening/kernels.csv", "kernel,file,entry\n"),
        (
            "coarsening/pact-2014-runtimes.csv",
            "kernel,cf,runtime_Cypress,runtime_Tahiti,runtime_Fermi,runtime_Kepler\n",
        ),
    ]
    .map(|(name, header)| (name, header.to_owned()));
    for program in 0..PROGRAMS {
        let trips = if program % 2 == 1 { 400 + program } else { 2 + program };
        let text = format!(
            "kernel void k(global float *y) {{ float v = y[get_global_id(0)]; for (int j = 0; j < {trips}; j++) v = v * v + 1; y[get_global_id(0)] = v; }}"
        );
        archive.start_file(format!("{program}.cl"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
        for (index, bytes) in SIZES.into_iter().enumerate() {
            let row = program * SIZES.len() + index;
            let time = 0.05 + bytes as f64 * 1e-6;
            let (cpu, gpu) =
                if (program % 2 == 1) != flipped.contains(&program) { (8.0 * time, time) } else { (time / 4.0, time) };
            tables[0].1 += &format!("{row},p{program},{bytes},s{},p{program},{program}.cl,k,,\n", program / 6);
            tables[1].1 += &format!("{row},{0},{0},{1},{2}\n", row % 2, program / 4, program / 6);
            tables[2].1 += &format!("p{program},{bytes},{bytes},64,{cpu},{gpu}\n");
        }
        sandbox.write(&format!("data/coarsening/{program}.cl"), text);
        tables[3].1 += &format!("p{program},{program}.cl,k\n");
        tables[4].1 +=
            &format!("p{program},1,8,8,8,8\np{program},2,6,6,6,6\np{program},4,1,1,1,1\np{program},8,9,9,9,\n");
    }
    tables.iter().for_each(|(name, text)| sandbox.write(&format!("data/{name}"), text));
    sandbox.write("data/devmap/nvidia.csv", &tables[2].1);
    sandbox.write("data/devmap/task_devmap_kernels.zip", archive.finish().unwrap().into_inner());
    sandbox
}

fn train(sandbox: &Sandbox, out: &str) {
    sandbox.run(&["train", "tiny.toml", "--data", "data", "--out", out]).success();
}

#[test]
fn training_is_repeatable_and_its_bundle_serves() {
    let first = data_set(&[]);
    let second = data_set(&[]);
    [&first, &second].iter().for_each(|sandbox| train(sandbox, "bundle"));
    assert_eq!(first.read("bundle/manifest.json"), second.read("bundle/manifest.json"));
    assert!(
        ["devmap/amd.csv", "mapping.guessed.validation_accuracy", "least_graphs"]
            .iter()
            .all(|part| first.read("bundle/manifest.json").contains(part))
    );
    let answer = first.json(&["predict", "saxpy.cl", "--model", "bundle", "--platform", "gtx970", "--resident"]);
    assert_eq!(
        (answer["model"]["name"].as_str(), answer["kernels"][0]["coarsening"]["factor"].as_u64()),
        (Some("tiny"), Some(4))
    );

    first.run(&["train", "tiny.toml", "--data", "data", "--out", "data"]).refused("not part of a model bundle");
    first.run(&["train", "tiny.toml", "--data", "nowhere", "--out", "other"]).refused("kerncast datasets fetch");
    first.write("typo.toml", "[encoder]\nwidht = 8");
    first.run(&["train", "typo.toml", "--out", "other"]).refused("unknown field `widht`");
}

#[test]
fn a_server_takes_a_new_model_and_keeps_the_old_one_over_a_bad_one() {
    let sandbox = data_set(&[]);
    kerncast::Model::shipped().save(&sandbox.path("bundle")).unwrap();
    let server = Server::start(&sandbox, &["--model", "bundle"]);
    let model = || server.post_source("/predict", SAXPY).success()["model"]["name"].take();
    assert_eq!(model(), "default");
    train(&sandbox, "bundle");
    server.signal("HUP");
    (0..20).for_each(|_| drop(model()));
    server.log_until("loaded the model");
    assert_eq!(
        server.post_source("/predict?platform=gtx970", SAXPY).success(),
        sandbox.json(&["predict", "saxpy.cl", "--model", "bundle", "--platform", "gtx970"])
    );
    sandbox.write("bundle/weights.bin", "damaged");
    server.signal("HUP");
    server.log_until("kept the old model");
    assert_eq!(model(), "tiny");
}

#[test]
fn evaluation_learns_and_never_sees_a_held_out_label() {
    let evaluate = |flipped: &[usize]| {
        let sandbox = data_set(flipped);
        let report = sandbox
            .run(&["evaluate", "tiny.toml", "--data", "data", "--split", "program,kernel", "--predictions", "out.csv"])
            .success();
        assert!(
            sandbox
                .read("out-coarsening.csv")
                .starts_with("split,seed,platform,kernel,factor\nkernel,1,cypress,p0,4\n")
        );
        let answers = sandbox.read("out.csv");
        assert!(answers.starts_with("split,seed,platform,row,device,confidence,launches\n"));
        let in_first_fold = |line: &&str| line.split(',').nth(3).unwrap().parse::<usize>().unwrap() < 4 * SIZES.len();
        let (first_fold, others): (Vec<_>, Vec<_>) = answers.lines().skip(1).partition(in_first_fold);
        (report, first_fold.iter().join("\n"), others.iter().join("\n"))
    };
    let honest = evaluate(&[]);
    let flipped = evaluate(&[0, 1, 2, 3]);
    assert!(honest.0.contains("Accuracy over both platforms 100.0%") && honest.0.contains("always 2"), "{}", honest.0);
    assert_eq!(honest.1, flipped.1);
    assert_ne!(honest.2, flipped.2);
}

#[test]
fn fetch_checks_hashes_and_shows_the_notice() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let base_url = format!("http://{}", listener.local_addr().unwrap());
    let mirror = std::thread::spawn(move || {
        for mut stream in listener.incoming().take(2).flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\ntimes").unwrap();
        }
    });
    let [right, wrong] = ["times", "other"].map(|text| hex::encode(Sha256::digest(text)));
    let sandbox = Sandbox::with(&[(
        "list.csv",
        &format!("file,address,sha256\na/good.csv,r/good,{right}\na/bad.csv,r/bad,{wrong}\n"),
    )]);
    let outcome =
        sandbox.run(&["datasets", "fetch", "--data", "data", "--manifest", "list.csv", "--base-url", &base_url]);
    mirror.join().unwrap();
    outcome.refused(&format!("should be {wrong}"));
    assert!(
        outcome.stdout.contains("unlicensed")
            && sandbox.read("data/a/good.csv") == "times"
            && !sandbox.path("data/a/bad.csv").exists()
    );
    let listing = sandbox.run(&["datasets", "--data", "data", "--manifest", "list.csv"]).success();
    assert!(listing.contains("present") && listing.contains("missing"));
}
