//! The thread coarsening benchmark: 17 kernels at up to six factors on four GPUs.
//!
//! The published `src` column holds the wrong kernel for some names, so each comes from its own file.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{CoarseningRow, DataError, Reader};
use crate::frontend::Source;
use crate::model::FACTORS;
use crate::system::files::read_text;

const TIMES: &str = "coarsening/pact-2014-runtimes.csv";
/// From the oldest to the newest of each vendor.
const PLATFORMS: [(&str, &str); 4] = [
    ("cypress", "runtime_Cypress"),
    ("tahiti", "runtime_Tahiti"),
    ("fermi", "runtime_Fermi"),
    ("kepler", "runtime_Kepler"),
];

#[derive(Deserialize)]
struct Kernel {
    kernel: String,
    file: String,
    entry: String,
}

pub fn read(reader: &mut Reader) -> Result<(), DataError> {
    let kernels: Vec<Kernel> =
        reader.own_table("coarsening/kernels.csv", include_str!("../../../datasets/coarsening-kernels.csv"))?;
    let times: Vec<BTreeMap<String, String>> = reader.table(TIMES)?;
    for Kernel { kernel: name, file, entry } in kernels {
        let text = read_text(&reader.bytes(&format!("coarsening/{file}"))?[..])
            .map_err(|error| DataError::bad(&file, error))?;
        let source = reader.add(Source { name: file, kernel: Some(entry.clone()), ..Source::new(text) });
        for (platform, column) in PLATFORMS {
            let number = |row: &BTreeMap<String, String>, column: &str| {
                row.get(column)?.parse::<f64>().ok().filter(|&n| n > 0.0)
            };
            let time = |factor: u32| {
                let mut rows = times.iter().filter(|row| row.get("kernel") == Some(&name));
                number(rows.find(|row| number(row, "cf") == Some(factor.into()))?, column)
            };
            time(1).ok_or_else(|| DataError::bad(TIMES, format!("{name} has no time at factor 1 on {platform}")))?;
            let kernel = entry.clone();
            let name = name.clone();
            let speedups = CoarseningRow::speedups(FACTORS.map(time));
            reader.dataset.coarsening.push(CoarseningRow {
                source,
                kernel,
                name,
                launch: Default::default(),
                platform: platform.into(),
                speedups,
                only_teaches: false,
            });
        }
    }
    Ok(())
}
