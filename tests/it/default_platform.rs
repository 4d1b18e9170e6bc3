//! The platform that answers where none is named, on machines that the tests make up.

use kerncast::Platform;

use crate::editor::uri;
use crate::language_server::{hover, start};
use crate::server::Server;
use crate::support::{SAXPY, Sandbox};

const RYZEN: &str = "AMD Ryzen 9 7950X 16-Core Processor";
/// Each is a PCI class, a vendor, a device and a revision.
const RTX_4070: &str = "030000 10de 2786 a1";
const RTX_4090: &str = "030200 10de 2684 a1";
const RADEON_780M: &str = "030000 1002 15bf c4";
const UNLISTED_CARD: &str = "030000 10de 0001 a1";
const CONSOLE: &str = "030000 1a03 2000 41";
const SOUND: &str = "040300 10de 22bc a1";
const NEURAL_UNIT: &str = "120000 8086 7d1d 04";

fn machine(cpu: &str, adapters: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(&[("k.cl", SAXPY)]);
    sandbox.write(
        ".system/proc/cpuinfo",
        format!("processor\t: 0\nmodel\t\t: 97\nmodel name\t: {cpu}\n\nprocessor\t: 1\n"),
    );
    for (bus, adapter) in adapters.iter().enumerate() {
        for (file, number) in ["class", "vendor", "device", "revision"].into_iter().zip(adapter.split(' ')) {
            sandbox.write(&format!(".system/sys/bus/pci/devices/0000:{bus:02x}:00.0/{file}"), format!("0x{number}\n"));
        }
    }
    sandbox
}

#[track_caller]
fn first_line(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.run(&[&["predict", "k.cl"], flags].concat()).success().lines().next().unwrap().into()
}

#[track_caller]
fn check_gpu(adapters: &[&str], id: &str) {
    let line = first_line(&machine(RYZEN, adapters), &[]);
    assert!(line.starts_with(&format!("On ryzen-9-7950x+{id}: ")) && line.ends_with("(this machine)"), "{line}");
}

#[track_caller]
fn check_desktop(cpu: &str, adapters: &[&str], cause: &str) {
    let desktop = "On ryzen-7-5800x+rtx-3080: AMD Ryzen 7 5800X or NVIDIA RTX 3080";
    assert_eq!(first_line(&machine(cpu, adapters), &[]), format!("{desktop} (a typical desktop, since {cause})"));
}

#[test]
fn a_recognised_machine_answers_for_its_best_gpu() {
    check_gpu(&[CONSOLE, RTX_4070, SOUND], "rtx-4070");
    check_gpu(&[RADEON_780M, RTX_4070], "rtx-4070");
    check_gpu(&[RTX_4070, RTX_4090, UNLISTED_CARD], "rtx-4090");
    check_gpu(&[RADEON_780M, NEURAL_UNIT], "radeon-780m");
    check_gpu(&["030000 1002 15bf c3"], "radeon-760m");
    check_gpu(&["120000 1002 74a1 00"], "radeon-mi300x");
}

#[test]
fn any_other_machine_gets_a_desktop_and_the_reason() {
    check_desktop(RYZEN, &[CONSOLE, SOUND, "nonsense"], "no GPU was found on this machine");
    let unlisted = "this machine's GPU, with the PCI id 10de:0001, is not in the catalogue";
    check_desktop(RYZEN, &[RADEON_780M, UNLISTED_CARD], unlisted);
    let hint = "this machine's CPU is not in the catalogue; `--platform rtx-4070` answers for its GPU";
    check_desktop("AMD Ryzen 9 7950 16-Core Processor", &[RTX_4070], hint);
}

#[test]
fn whatever_names_a_platform_comes_first() {
    let sandbox = machine(RYZEN, &[RTX_4070]);
    assert_eq!(first_line(&sandbox, &["--platform", "gtx970"]), "On gtx970: Intel Core i7-3820 or NVIDIA GTX 970");
    assert!(first_line(&sandbox, &["--platform", "local+a100"]).ends_with("AMD Ryzen 9 7950X or NVIDIA A100"));
    // A named device has the same partner on every machine.
    assert!(first_line(&sandbox, &["--platform", "a100"]).ends_with("AMD Ryzen 7 5800X or NVIDIA A100"));
    sandbox.write(".config/kerncast/platform.toml", Platform::named("fermi").unwrap().to_toml());
    assert!(first_line(&sandbox, &[]).starts_with("On fermi"));
    sandbox.write("kerncast.toml", "platform = 'tahiti'");
    assert!(first_line(&sandbox, &[]).starts_with("On tahiti"));
    machine(RYZEN, &[])
        .run(&["predict", "k.cl", "--platform", "local"])
        .refused("`local` is not installed, and no GPU");
}

#[test]
fn the_service_never_answers_for_its_own_machine() {
    let server = Server::start(&machine(RYZEN, &[RTX_4070]), &[]);
    assert_eq!(server.post_source("/predict", SAXPY).success()["platform"]["name"], Platform::default().name);
    server.post_source("/predict?platform=local", SAXPY).refused(400, "unknown platform");
}

#[test]
fn the_editor_answers_for_this_machine_and_its_limits() {
    let sandbox = machine(RYZEN, &[RTX_4070]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("k.cl"));
    let with_group = |local: u32| format!("// kerncast: global=1048576 local={local}\n{SAXPY}");
    editor.open(&file, "opencl", &with_group(2048));
    assert!(editor.hints(&file)[0].contains(" · CPU only · coarsen ×1"));
    let text = hover(&mut editor, &file, 4);
    assert!(["NVIDIA RTX 4070 (this machine)", "GPU cannot run it"].iter().all(|part| text.contains(part)), "{text}");
    editor.edit(&file, &with_group(65_536));
    assert_eq!(editor.hints(&file), ["1: no device can run this launch"]);
}

#[test]
fn a_virtual_machine_has_only_its_own_cores() {
    let cpu_of = |name: &str, online: &str, siblings: &str| {
        let sandbox = machine(name, &[RTX_4070]);
        sandbox.write(".system/sys/devices/system/cpu/online", online);
        sandbox.write(".system/sys/devices/system/cpu/cpu0/topology/thread_siblings_list", siblings);
        sandbox.json(&["predict", "k.cl"])["platform"]["cpu"].as_str().unwrap().to_owned()
    };
    assert_eq!(cpu_of("AMD EPYC 7763 64-Core Processor", "0-7\n", "0-1\n"), "4 of AMD EPYC 7763");
    assert_eq!(cpu_of(RYZEN, "0-31\n", "0,16\n"), "AMD Ryzen 9 7950X");
    assert_eq!(cpu_of(RYZEN, "\n", "3-1\n"), "AMD Ryzen 9 7950X");
    assert_eq!(cpu_of("13th Gen Intel(R) Core(TM) i9-13900KF", "0-31\n", "0-1\n"), "Intel Core i9-13900K");
}
