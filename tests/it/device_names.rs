//! Finding hardware by the names that people and drivers give it.

use itertools::Itertools;
use kerncast::Platform;
use kerncast::advisor::NameError;
use kerncast::internals::hardware::{Product, names};

use crate::server::Server;
use crate::support::{SAXPY, Sandbox};

#[track_caller]
fn check(name: &str, id: &str) {
    assert_eq!(names::find(name).map(|product| product.id.as_str()), Ok(id), "{name}");
}

#[track_caller]
fn check_printed(name: &str, expected: &[&str]) {
    assert_eq!(names::products_printed_as(name).iter().map(|product| &product.id).collect_vec(), expected, "{name}");
}

#[track_caller]
fn check_platform(name: &str, cpu: &str, gpu: &str) {
    let platform = Platform::named(name).unwrap_or_else(|error| panic!("{error}"));
    let [cpu, gpu] = [cpu, gpu].map(|id| &Product::with_id(id).unwrap().name);
    assert_eq!([&platform.cpu.name, &platform.target().name], [cpu, gpu], "{name}");
}

#[test]
fn every_product_is_found_by_each_of_its_names() {
    for product in Product::all() {
        check(&product.id.to_uppercase().replace('-', " "), &product.id);
        check(&product.name, &product.id);
        for name in &product.other_names {
            assert!(names::products_printed_as(name).contains(&product), "{name}");
        }
    }
}

#[test]
fn what_drivers_print_is_found() {
    for (name, id) in [
        ("NVIDIA GeForce RTX 4070", "rtx-4070"),
        ("NVIDIA GeForce RTX 4070 Laptop GPU", "rtx-4070-laptop"),
        ("NVIDIA H100 80GB HBM3", "h100"),
        ("AMD Ryzen 9 7950X 16-Core Processor            ", "ryzen-9-7950x"),
        ("AMD Ryzen 7 7840HS with Radeon 780M Graphics", "ryzen-7-7840hs"),
        ("AMD Radeon 680M Graphics (radeonsi, rembrandt, LLVM 19.1.7, DRM 3.59)", "radeon-680m"),
        ("Intel(R) Iris(R) Xe Graphics", "iris-xe"),
        ("Intel(R) Graphics [0x46a6]", "iris-xe"),
        ("Intel(R) Arc(TM) 140V GPU (16GB)", "arc-140v"),
        ("cpu-skylake-avx512-Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz", "xeon-gold-6148"),
        ("cpu-alderlake-13th Gen Intel(R) Core(TM) i9-13900K", "core-i9-13900k"),
        ("pthread-znver2-AMD Ryzen 7 3700X 8-Core Processor", "ryzen-7-3700x"),
        ("pthread-Intel(R) Core(TM) i7-6700K CPU @ 4.00GHz", "core-i7-6700k"),
        ("12th Gen Intel(R) Core(TM) i5-12400F", "core-i5-12400"),
        ("Intel(R) Core(TM) i7-14700KF", "core-i7-14700k"),
        ("AMD Ryzen 7 7700 8-Core Processor", "ryzen-7-7700"),
        ("QUALCOMM Adreno(TM) 740", "adreno-740"),
        ("Mali-G710 MC10 r0p0", "mali-g710"),
        ("gfx908:sramecc+:xnack-", "radeon-mi100"),
    ] {
        check(name, id);
        check_printed(name, &[id]);
    }
    check_printed("gfx90a:sramecc+:xnack-", &["radeon-mi210", "radeon-mi250x"]);
    check_printed("Apple M2", &["apple-m2", "apple-m2-cpu"]);
    // A driver's name is never taken for a part of another's.
    check_printed("Intel(R) Core(TM) i9-9900 CPU @ 3.10GHz", &[]);
    check_printed("AMD Radeon Graphics", &[]);
    check_printed("AMD A10", &[]);
}

#[test]
fn a_part_of_a_name_means_the_plain_model() {
    for (name, id) in [
        ("4070", "rtx-4070"),
        ("4070 GPU", "rtx-4070"),
        ("4070ti", "rtx-4070-ti"),
        ("RTX4070  Ti\u{a0}super", "rtx-4070-ti-super"),
        ("GeForce® 4070 laptop", "rtx-4070-laptop"),
        ("7950x", "ryzen-9-7950x"),
        ("i7 6700k", "core-i7-6700k"),
        ("A10", "a10"),
        ("a100 80gb", "a100-80gb"),
        ("RTX 3060 12GB", "rtx-3060"),
        ("RTX 3060 12 GB", "rtx-3060"),
        ("A100 40GB", "a100"),
        ("V100 16 GB", "v100"),
        ("h100 sxm", "h100"),
        ("NVIDIA Corporation AD104 [GeForce RTX 4070] (rev a1)", "rtx-4070"),
        ("GPU 0: NVIDIA GeForce RTX 4070 Ti (UUID: GPU-12ab)", "rtx-4070-ti"),
        ("3060 mobile", "rtx-3060-laptop"),
        ("mi250x", "radeon-mi250x"),
        ("780M", "radeon-780m"),
        ("iris", "iris-xe"),
        ("m1", "apple-m1"),
        ("m1 cpu", "apple-m1-cpu"),
    ] {
        check(name, id);
    }
}

#[test]
fn an_unknown_or_ambiguous_name_gets_a_few_suggestions() {
    let message = |name: &str| Platform::named(name).unwrap_err().to_string();
    assert!(matches!(names::find("gfx1030"), Err(NameError::Ambiguous { .. })));
    assert_eq!(message("7600"), "`7600` fits 3 devices: radeon-rx-7600, radeon-rx-7600-xt, ryzen-5-7600");
    assert!(message("rtx-4071").contains("the nearest are rtx-4070, "), "{}", message("rtx-4071"));
    assert!(message("7950x+h1000").contains("`h1000`; the nearest are h100"), "{}", message("7950x+h1000"));
    assert!(message("RTX 4090 Ti").contains("the nearest are rtx-4090, "), "{}", message("RTX 4090 Ti"));
    assert!(message("Apple M5").contains("the nearest are apple-m"), "{}", message("Apple M5"));
    for name in [
        "ryzen",
        "nvidia",
        "RTX 3080 12GB",
        "Intel Arc",
        "NVIDIA GeForce RTX 4090 Ti",
        "Apple M4 Ultra",
        "",
        "é+",
        &"x ".repeat(100_000),
    ] {
        assert!(message(name).len() < 500, "{name}");
    }
    for name in ["a100+v100", "4070+4070 ti", "a100 v100"] {
        assert!(message(name).contains("one CPU with one GPU"), "{name}");
    }
}

#[test]
fn any_cpu_pairs_with_any_gpu() {
    check_platform("a100+ryzen-7-3700x", "ryzen-7-3700x", "a100");
    check_platform("7950x + 4070", "ryzen-9-7950x", "rtx-4070");
    check_platform("Intel(R) Xeon(R) Platinum 8480++gfx908:sramecc+:xnack-", "xeon-platinum-8480", "radeon-mi100");
    check_platform("AMD Ryzen 9 7950X 16-Core Processor NVIDIA GeForce RTX 4070 Ti", "ryzen-9-7950x", "rtx-4070-ti");
    check_platform("Kepler", "core-i7-3820", "tesla-k20c");
    check_platform("tahiti+7950x", "ryzen-9-7950x", "radeon-hd-7970");
    assert_eq!(Platform::named("7950X 4070").unwrap().name, "ryzen-9-7950x+rtx-4070");
}

#[test]
fn one_device_stands_beside_the_one_that_goes_with_it() {
    check_platform("a100", "ryzen-7-5800x", "a100");
    check_platform("7950x", "ryzen-9-7950x", "rtx-3080");
    check_platform("gtx-970", "core-i7-3820", "gtx-970");
    check_platform("Apple M3 Pro", "apple-m3-pro-cpu", "apple-m3-pro");
    check_platform("Iris Xe", "core-i7-1165g7", "iris-xe");
    check_platform("780m", "ryzen-7-7840u", "radeon-780m");
    for product in Product::all().iter().filter(|product| product.shares_host_memory()) {
        assert_eq!(Platform::named(&product.id).unwrap().target().name, product.name);
    }
    check_platform("apple-m1-cpu", "apple-m1-cpu", "apple-m1");
}

#[test]
fn a_file_stands_on_either_side() {
    let sandbox =
        Sandbox::with(&[("k.cl", SAXPY), ("pair.toml", "version = 2\nname = 'pair'\ncpu = 'Apple M1'\ngpu = 'h100'")]);
    for (file, name) in [("my cpu.toml", "7950x"), ("c++/4070", "NVIDIA GeForce RTX 4090")] {
        sandbox.write(file, sandbox.run(&["platforms", name]).success());
    }
    for (name, expected) in [
        ("my cpu.toml+a100", "AMD Ryzen 9 7950X, NVIDIA A100"),
        ("a100+my cpu.toml", "AMD Ryzen 9 7950X, NVIDIA A100"),
        ("6700k+c++/4070", "Intel Core i7-6700K, NVIDIA RTX 4090"),
        ("c++/4070+my cpu.toml", "AMD Ryzen 9 7950X, NVIDIA RTX 4090"),
        ("pair.toml+a100", "Apple M1 CPU, NVIDIA A100"),
        ("6700k+pair.toml", "Intel Core i7-6700K, NVIDIA H100"),
        ("tahiti+pair.toml", "Intel Core i7-3820, NVIDIA H100"),
    ] {
        let platform = &sandbox.json(&["predict", "k.cl", "--platform", name])["platform"];
        assert_eq!(["cpu", "gpu"].map(|kind| platform[kind].as_str().unwrap()).join(", "), expected);
    }
    sandbox.run(&["predict", "k.cl", "--platform", "a100+missing.toml"]).refused("missing.toml: No such file");
    sandbox.write("bad.toml", Platform::default().to_toml().replacen("compute_units = 8", "compute_units = 0", 1));
    sandbox.run(&["predict", "k.cl", "--platform", "a100+bad.toml"]).refused("`compute_units`");
}

#[test]
fn the_service_takes_names_with_spaces_and_plus_signs_and_reads_no_file() {
    let server = Server::start(&Sandbox::with(&[("4070", "not a profile")]), &[]);
    for name in ["7950x+4070", "7950x%2B4070", "AMD+Ryzen+9+7950X+NVIDIA+GeForce+RTX+4070", "ryzen-9-7950x+rtx-4070"] {
        let answer = server.post_source(&format!("/predict?platform={name}"), SAXPY).success();
        assert_eq!(answer["platform"]["name"], "ryzen-9-7950x+rtx-4070");
    }
    let found = server.get("/platforms?filter=instinct+mi3").success();
    assert!(found["devices"].as_array().unwrap().iter().all(|device| device["id"].as_str().unwrap().contains("mi3")));
    assert_eq!(found["devices"][0]["id"], "radeon-mi300a");
}

#[test]
fn the_list_can_be_filtered() {
    let sandbox = Sandbox::with(&[]);
    let ids = |filter: &str| {
        let listed = sandbox.json(&["platforms", "--filter", filter]);
        listed["devices"]
            .as_array()
            .unwrap()
            .iter()
            .map(|device| device["id"].as_str().unwrap().to_owned())
            .collect_vec()
    };
    assert_eq!(ids("RTX 4070 super"), ["rtx-4070-super", "rtx-4070-ti-super"]);
    assert_eq!(ids("m4 max cpu"), ["apple-m4-max-cpu"]);
    assert!(ids("hopper").contains(&"h200".into()) && !ids("hopper").contains(&"a100".into()));
    let listing = |arguments: &[&str]| sandbox.run(&[&["platforms"], arguments].concat()).success();
    assert_eq!(listing(&["rtx 40"]), listing(&["--filter", "rtx 40"]));
    assert!(sandbox.run(&["platforms", "--filter", "voodoo"]).success().starts_with("No device"));
}
