//! Finds a device's product, architecture and driver in the catalogue, from what its driver or a log says of it.

use std::sync::Arc;

use itertools::Itertools;

use crate::hardware::names::products_printed_as;
use crate::hardware::{Architecture, DeviceKind, Driver, Product};

/// The architecture of each instruction set. The first row that starts the set's name counts, and each vendor's last
/// row takes a chip that is newer than this table for the newest that it has.
const ARCHITECTURES: [(&str, &str); 39] = [
    ("sm_2", "fermi-gf100"),
    ("sm_3", "kepler-gk110"),
    ("sm_5", "maxwell"),
    ("sm_60", "pascal-gp100"),
    ("sm_6", "pascal"),
    ("sm_75", "turing"),
    ("sm_7", "volta"),
    ("sm_80", "ampere-ga100"),
    ("sm_89", "ada"),
    ("sm_8", "ampere"),
    ("sm_9", "hopper"),
    ("sm_10", "blackwell-gb100"),
    ("sm_", "blackwell"),
    ("gfx4", "terascale2"),
    ("gfx5", "terascale2"),
    ("gfx6", "gcn1"),
    ("gfx7", "gcn1"),
    ("gfx8", "gcn4"),
    ("gfx906", "gcn5-vega20"),
    ("gfx908", "cdna1"),
    ("gfx90a", "cdna2"),
    ("gfx90", "gcn5"),
    ("gfx94", "cdna3"),
    ("gfx9", "cdna4"),
    ("gfx101", "rdna1"),
    ("gfx103", "rdna2"),
    ("gfx1100", "rdna3"),
    ("gfx1101", "rdna3"),
    ("gfx1151", "rdna3"),
    ("gfx11", "rdna3-small"),
    ("gfx", "rdna4"),
    ("ip8.", "gen9"),
    ("ip9.", "gen9"),
    ("ip11.", "gen9"),
    ("ip12.5", "xe-hpg"),
    ("ip12.6", "xe-hpc"),
    ("ip12.7", "xe-lpg"),
    ("ip12.", "xe-lp"),
    ("ip", "xe2"),
];
/// The architecture that stands in when an Intel GPU's driver is too old to give the chip's version.
const UNKNOWN_INTEL_GPU: &str = "xe-lp";

/// What is said of a device before anything is measured.
pub struct Description<'a> {
    pub name: &'a str,
    pub kind: DeviceKind,
    /// The name of its OpenCL platform, if it was seen through OpenCL.
    pub platform: Option<&'a str>,
    pub driver_version: &'a str,
    /// The name of its instruction set, such as `sm_89`.
    pub target: Option<&'a str>,
    /// The vendor's and the device's id on the PCI bus.
    pub pci_id: Option<[u32; 2]>,
    pub units: Units,
    pub clock_hz: Option<f64>,
}

#[derive(Clone, Copy)]
pub enum Units {
    /// A CPU's cores, or a GPU's units as the catalogue counts them.
    Exactly(u32),
    /// As a vendor's driver counts them: threads on a CPU, execution units on Intel's GPUs, and pairs on RDNA.
    Reported(u32),
    Unknown,
}

pub struct Recognition {
    pub architecture: Arc<Architecture>,
    pub driver: Arc<Driver>,
    pub compute_units: u32,
    /// The device's own product, or else the one that is most like it.
    pub product: Option<&'static Product>,
    /// Whether `product` is the device's own.
    pub is_listed: bool,
}

impl Description<'_> {
    pub fn recognise(&self) -> Recognition {
        let of_target = self.target.and_then(architecture_of);
        let is_possible = |product: &&Product| {
            product.kind() == self.kind && of_target.is_none_or(|architecture| product.architecture == architecture)
        };
        let by_name = products_printed_as(self.name).into_iter().filter(is_possible).collect_vec();
        // Cards that share a name, as a laptop's and a desktop's may, differ in their units.
        if let Ok(product) = by_name.iter().copied().filter(|product| self.has_units_of(product)).exactly_one() {
            let architecture = product.architecture();
            let driver = self.driver(product.driver.as_deref().unwrap_or(&architecture.driver));
            let compute_units = product.compute_units;
            return Recognition { architecture, driver, compute_units, product: Some(product), is_listed: true };
        }

        let by_chip = Product::all().iter().filter(is_possible).filter(|product| self.has_chip_of(product));
        let mut relatives = by_name.into_iter().chain(by_chip).collect_vec();
        let of_relative = relatives.first().map(|product| product.architecture.as_str());
        let is_intel_gpu = self.kind == DeviceKind::Gpu && self.is_on_platform("Intel");
        let id = of_target.or(of_relative).or(is_intel_gpu.then_some(UNKNOWN_INTEL_GPU));
        let architecture = id.and_then(Architecture::shipped).unwrap_or_else(|| Architecture::base(self.kind));
        if relatives.is_empty() {
            relatives.extend(Product::all().iter().filter(|product| product.architecture == architecture.id));
        }
        let units = self.compute_units(&architecture);
        let product = relatives.into_iter().min_by_key(|product| product.compute_units.abs_diff(units.unwrap_or(0)));
        Recognition {
            driver: self.driver(&architecture.driver),
            compute_units: units.or(product.map(|product| product.compute_units)).unwrap_or(1),
            architecture,
            product,
            is_listed: false,
        }
    }

    fn compute_units(&self, architecture: &Architecture) -> Option<u32> {
        let reported_as = architecture.unit.reported_as;
        // Mesa's drivers count RDNA's units singly.
        let is_counted_singly = reported_as < 1.0 && self.platform.is_some() && !self.is_on_platform("AMD");
        match self.units {
            Units::Exactly(units) => Some(units),
            Units::Reported(units) if is_counted_singly => Some(units),
            Units::Reported(units) => Some((f64::from(units) / reported_as).ceil() as u32),
            Units::Unknown => None,
        }
    }

    fn has_units_of(&self, product: &Product) -> bool {
        let listed = product.compute_units;
        match (self.units, self.kind) {
            // Any number of a CPU's cores may have a second thread.
            (Units::Reported(threads), DeviceKind::Cpu) => (listed..=2 * listed).contains(&threads),
            // The catalogue counts several efficiency cores as one unit. Twice the cores are two sockets.
            (Units::Exactly(cores), DeviceKind::Cpu) => (listed..2 * listed).contains(&cores),
            _ => self.compute_units(&product.architecture()).is_none_or(|units| units == listed),
        }
    }

    fn has_chip_of(&self, product: &Product) -> bool {
        let has_id = product.pci_ids.iter().any(|id| self.pci_id == Some([id.vendor.into(), id.device.into()]));
        has_id || product.other_names.iter().any(|name| Some(name.as_str()) == self.target)
    }

    fn is_on_platform(&self, start: &str) -> bool {
        self.platform.is_some_and(|platform| platform.starts_with(start))
    }

    /// `usual` is the hardware's driver in the catalogue. It counts where a platform has several generations.
    fn driver(&self, usual: &str) -> Arc<Driver> {
        let is_gpu = self.kind == DeviceKind::Gpu;
        let generations: &[&str] = match self.platform {
            None => &[usual],
            Some("NVIDIA CUDA") if is_gpu => &["nvidia", "nvidia-fermi"],
            Some("Portable Computing Language") if !is_gpu => &["pocl"],
            Some("Apple") if is_gpu => &["apple"],
            _ if is_gpu && self.is_on_platform("AMD") && self.driver_version.contains("(HSA") => &["rocm"],
            _ if is_gpu && self.is_on_platform("AMD") => &["amd-app", "amd-app-terascale"],
            _ if is_gpu && self.is_on_platform("Intel") => &["intel-gpu", "intel-gen9"],
            _ if is_gpu && self.is_on_platform("QUALCOMM") => &["qualcomm"],
            _ if is_gpu && self.is_on_platform("ARM") => &["arm"],
            _ if self.is_on_platform("Intel") => &["intel-cpu", "intel-cpu-18"],
            _ => &[self.kind.into()],
        };
        let id = if generations.contains(&usual) { usual } else { generations[0] };
        Driver::shipped(id).expect("these drivers are shipped")
    }
}

fn architecture_of(target: &str) -> Option<&'static str> {
    ARCHITECTURES.iter().find(|(start, _)| target.starts_with(start)).map(|&(_, architecture)| architecture)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unnamed(kind: DeviceKind, platform: &str) -> Description<'_> {
        Description {
            name: "Unnamed",
            kind,
            platform: Some(platform),
            driver_version: "",
            target: None,
            pci_id: None,
            units: Units::Reported(32),
            clock_hz: None,
        }
    }

    #[test]
    fn every_instruction_set_has_a_shipped_architecture_that_agrees_with_the_products() {
        for (_, architecture) in ARCHITECTURES {
            assert!(Architecture::shipped(architecture).is_some(), "{architecture}");
        }
        for product in Product::all() {
            for chip in product.other_names.iter().filter(|name| name.starts_with("gfx")) {
                assert_eq!(architecture_of(chip), Some(product.architecture.as_str()), "{}", product.id);
            }
        }
    }

    #[test]
    fn a_platform_names_its_driver() {
        for (kind, platform, driver) in [
            (DeviceKind::Gpu, "Apple", "apple"),
            (DeviceKind::Gpu, "QUALCOMM Snapdragon(TM)", "qualcomm"),
            (DeviceKind::Gpu, "ARM Platform", "arm"),
            (DeviceKind::Gpu, "Portable Computing Language", "gpu"),
            (DeviceKind::Cpu, "Intel(R) OpenCL", "intel-cpu"),
            (DeviceKind::Cpu, "AMD Accelerated Parallel Processing", "cpu"),
        ] {
            assert_eq!(unnamed(kind, platform).recognise().driver.id, driver);
        }
    }

    #[test]
    fn only_amds_own_driver_counts_pairs() {
        let units = |platform| {
            Description { target: Some("gfx1031"), ..unnamed(DeviceKind::Gpu, platform) }.recognise().compute_units
        };
        assert_eq!([units("AMD Accelerated Parallel Processing"), units("rusticl")], [64, 32]);
    }
}
