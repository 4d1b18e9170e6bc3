//! Generated kernels, timed at several sizes with their launches fully known.

use std::collections::BTreeMap;

use super::{DataError, DeviceRuns, MAPPING_PLATFORMS, MappingRow, Origin, Reader, Timing};
use crate::frontend::Source;
use crate::launch::Launch;
use crate::model::heads::Launches;
use crate::system::files::read_text;

const ARCHIVE: &str = "clgen/clgen-1000.tar.bz2";
/// Kernels whose name ends so are a test set, and are never read.
const HELD_BACK: [&str; 3] = ["d.cl", "e.cl", "f.cl"];

pub fn read(reader: &mut Reader) -> Result<(), DataError> {
    let files = untar(&reader.bytes(ARCHIVE)?).map_err(|error| DataError::bad(ARCHIVE, error))?;
    let sources: BTreeMap<String, usize> = files
        .into_iter()
        .map(|(name, text)| (name.clone(), reader.add(Source { name, ..Source::new(text) })))
        .collect();
    for (platform, word) in MAPPING_PLATFORMS {
        for timing in reader.table::<Timing>(&format!("clgen/{word}-clgen.csv"))? {
            let Some((file, kernel)) = timing.benchmark.rsplit_once('-') else { continue };
            let (Some(&source), Ok(size)) = (sources.get(file), timing.dataset.parse::<u64>()) else { continue };
            reader.dataset.mapping.push(MappingRow {
                kernel: kernel.into(),
                platform: platform.into(),
                launches: Launches::Single,
                on: DeviceRuns::on_both(source, Launch { global: vec![size], ..timing.launch() }),
                seconds: timing.seconds()?,
                origin: Origin::Generated { program: file.into() },
            });
        }
    }
    Ok(())
}

fn untar(bytes: &[u8]) -> std::io::Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for entry in tar::Archive::new(bzip2::read::BzDecoder::new(bytes)).entries()? {
        let entry = entry?;
        let name = entry.path()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if name.ends_with(".cl") && !HELD_BACK.iter().any(|ending| name.ends_with(ending)) {
            files.insert(name, read_text(entry)?);
        }
    }
    Ok(files)
}
