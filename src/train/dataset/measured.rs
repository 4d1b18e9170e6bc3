//! Rows to learn from, out of the files that `measure` wrote.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{CoarseningRow, DataError, Dataset, MappingRow, Origin};
use crate::hardware::{Device, DeviceKind, Platform};
use crate::launch::Launch;
use crate::machine::measurements::{Measurements, Row};
use crate::model::FACTORS;

/// Each CPU with each GPU, and each CPU by itself.
pub fn platforms_of(measurements: &Measurements) -> Vec<Platform> {
    let of_kind = |kind| measurements.devices.values().filter(move |device| device.kind == kind).map(Some);
    let mut cpus = of_kind(DeviceKind::Cpu).collect_vec();
    if cpus.is_empty() {
        cpus.push(None);
    }
    let mut platforms = Vec::new();
    for (cpu, gpu) in cpus.into_iter().cartesian_product(of_kind(DeviceKind::Gpu).chain([None])) {
        let name = cpu.iter().chain(&gpu).map(|device| &device.name).join(" + ");
        if !name.is_empty() {
            let cpu = cpu.cloned().unwrap_or_else(|| Platform::default().cpu);
            platforms.push(Platform { name, cpu, gpu: gpu.cloned(), collectives: None, chosen_as: None });
        }
    }
    platforms
}

impl Dataset {
    /// Adds a mapping row for each case that both of the platform's devices ran, with the data copied
    /// and with it resident, and a coarsening row for each case that has times at other factors.
    pub fn add_measurements(&mut self, measurements: &Measurements, platform: &Platform) -> Result<(), DataError> {
        self.platforms.insert(platform.name.clone(), platform.clone());
        let mut rows_by_case = IndexMap::<String, Vec<&Row>>::new();
        for row in &measurements.rows {
            rows_by_case.entry(row.case.key()).or_default().push(row);
        }
        for rows in rows_by_case.values() {
            self.add_case(measurements, rows, platform)?;
        }
        Ok(())
    }

    fn add_case(&mut self, measurements: &Measurements, rows: &[&Row], platform: &Platform) -> Result<(), DataError> {
        let case = &rows[0].case;
        let Some(program) = measurements.programs.get(&case.source) else {
            return Err(DataError::bad("the measurements", format!("they lack the source {}", case.source)));
        };
        let (source, _) = self.sources.insert_full(program.source());
        let name = format!("{}:{}", program.name, case.kernel);
        let timing = |device: &Device, factor| {
            rows.iter().rfind(|row| row.device == device.name && row.factor == factor).and_then(|row| row.timing())
        };

        if let Some(on_cpu) = timing(&platform.cpu, 1)
            && let Some(on_gpu) = platform.gpu.as_ref().and_then(|gpu| timing(gpu, 1))
        {
            self.mapping.extend([false, true].map(|resident| MappingRow {
                source,
                kernel: case.kernel.clone(),
                launch: Launch { resident: Some(resident), ..case.launch() },
                platform: platform.name.clone(),
                cpu_seconds: on_cpu.in_all(resident),
                gpu_seconds: on_gpu.in_all(resident),
                origin: Origin::Measured { program: name.clone() },
            }));
        }

        let seconds = FACTORS.map(|factor| timing(platform.target(), factor).map(|timing| timing.kernel));
        if let [Some(_), Some(_), ..] = seconds {
            self.coarsening.push(CoarseningRow {
                source,
                kernel: case.kernel.clone(),
                name,
                launch: case.launch(),
                platform: platform.name.clone(),
                speedups: CoarseningRow::speedups(seconds),
            });
        }
        Ok(())
    }
}
