//! Recognises this machine's CPU and GPU from what Linux lists in `/proc` and `/sys`. Nothing is run, and no driver is loaded.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::hardware::{DeviceKind, PciId, Product, names};
use crate::system::host::{cpu_name, online_cores, root};

/// NVIDIA, AMD and Intel. A server's console has a display adapter too, which computes nothing.
const GPU_VENDORS: [u16; 3] = [0x10de, 0x1002, 0x8086];
/// The PCI classes of display controllers and of processing accelerators.
const DISPLAY: u32 = 0x03;
const ACCELERATOR: u32 = 0x12;

#[derive(Clone, Copy)]
pub struct Recognised {
    pub cpu: &'static Product,
    pub gpu: &'static Product,
    /// A virtual machine has the CPU's name, and only some of its cores.
    pub cores: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unrecognised {
    #[error("no GPU was found on this machine")]
    NoGpu,
    #[error("this machine's GPU, with the PCI id {:04x}:{:04x}, is not in the catalogue", .0.vendor, .0.device)]
    Gpu(PciId),
    #[error("this machine's CPU is not in the catalogue; `--platform {gpu}` answers for its GPU")]
    Cpu { gpu: &'static str },
}

/// The hardware does not change while kerncast runs, so it is read once.
pub fn this_machine() -> Result<Recognised, Unrecognised> {
    static RECOGNISED: LazyLock<Result<Recognised, Unrecognised>> = LazyLock::new(|| recognise(&root()));
    RECOGNISED.clone()
}

fn recognise(root: &Path) -> Result<Recognised, Unrecognised> {
    let gpu = best_gpu(&graphics_adapters(root))?;
    let cpu = cpu_name(root).and_then(|name| {
        names::products_printed_as(&name).into_iter().find(|product| product.kind() == DeviceKind::Cpu)
    });
    Ok(Recognised { cpu: cpu.ok_or(Unrecognised::Cpu { gpu: &gpu.id })?, gpu, cores: online_cores(root) })
}

/// In the order of their addresses. The kernel keeps these ids, so reading them wakes no sleeping GPU.
fn graphics_adapters(root: &Path) -> Vec<PciId> {
    let entries = fs::read_dir(root.join("sys/bus/pci/devices")).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    folders.sort();
    folders.iter().filter_map(|folder| graphics_adapter(folder)).collect()
}

fn graphics_adapter(folder: &Path) -> Option<PciId> {
    let number = |name: &str| {
        let text = fs::read_to_string(folder.join(name)).ok()?;
        u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
    };
    let class = number("class").map(|class| class >> 16).filter(|class| [DISPLAY, ACCELERATOR].contains(class))?;
    let id = PciId {
        vendor: number("vendor")?.try_into().ok()?,
        device: number("device")?.try_into().ok()?,
        revision: number("revision").and_then(|revision| revision.try_into().ok()),
    };
    // An Instinct calls itself an accelerator, but so does a laptop's neural unit.
    let is_gpu = if class == DISPLAY { GPU_VENDORS.contains(&id.vendor) } else { product_with(id).is_some() };
    is_gpu.then_some(id)
}

/// The fastest discrete GPU. An integrated one is taken only where no unknown GPU might be the better one.
fn best_gpu(adapters: &[PciId]) -> Result<&'static Product, Unrecognised> {
    let known = || adapters.iter().filter_map(|&id| product_with(id));
    let discrete = known().filter(|product| !product.shares_host_memory());
    let faster = |a: &&Product, b: &&Product| a.device().rates.single.total_cmp(&b.device().rates.single);
    if let Some(fastest) = discrete.max_by(faster) {
        return Ok(fastest);
    }
    match adapters.iter().rfind(|&&id| product_with(id).is_none()) {
        Some(&unknown) => Err(Unrecognised::Gpu(unknown)),
        None => known().next().ok_or(Unrecognised::NoGpu),
    }
}

/// A product that is listed with this revision comes before one that is listed with any.
fn product_with(id: PciId) -> Option<&'static Product> {
    let listing = |wanted: PciId| Product::all().iter().find(|product| product.pci_ids.contains(&wanted));
    listing(id).or_else(|| listing(PciId { revision: None, ..id }))
}
