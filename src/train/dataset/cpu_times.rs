//! The project's own times on a CPU, under two drivers. `datasets/measurements/README.md` says how they were made.

use std::path::Path;

use super::measured::{LastFold, MeasuredSet, SourceIndex};
use super::timed::{Family, Sampling};
use super::{DataError, Reader, packages};
use crate::frontend::Source;
use crate::machine::measurements::{Measurements, Program};
use crate::system::files::{read_text_file, sha256, unpack};

const FILES: [(&str, Family, &[u8]); 3] = [
    ("Corpus", Family::Programs, include_bytes!("../../../datasets/measurements/corpus.jsonl.gz")),
    ("Packages", Family::Programs, include_bytes!("../../../datasets/measurements/packages.jsonl.gz")),
    ("Generated", Family::Generated, include_bytes!("../../../datasets/measurements/generated.jsonl.gz")),
];

/// Of the kernels in Debian packages, only those in `packages` are read.
pub fn read(reader: &mut Reader, packages: &[String], sampling: Sampling) -> Result<(), DataError> {
    let last_fold = if sampling.has_held_out { LastFold::Scored } else { LastFold::Unread };
    for (name, family, packed) in FILES {
        let file = format!("{}.jsonl.gz", name.to_lowercase());
        let bytes = unpack(packed).map_err(|error| DataError::bad(&file, error))?;
        let measurements = Measurements::parse(Path::new(&file), &bytes)?;
        reader.dataset.hashes.insert(file, sha256(&[packed]));

        let mut sources = SourceIndex::new();
        for program in measurements.programs.values() {
            let source = if program.text.is_empty() { packaged(program, packages) } else { Some(program.source()) };
            sources.extend(source.map(|source| (program.id.clone(), reader.dataset.add_source(source))));
        }
        for device in measurements.devices.values() {
            let set = MeasuredSet { name: format!("{name}, {}", device.driver.id), family, last_fold };
            reader.dataset.add_device(&measurements, &sources, device, set);
        }
    }
    Ok(())
}

/// A third party's source is not kept. Its name is the package's file, and then its path in the package.
fn packaged(program: &Program, wanted: &[String]) -> Option<Source> {
    let (archive, path) = program.name.split_once('/')?;
    let (package, _version) = archive.split_once('_')?;
    let folder =
        wanted.iter().find(|wanted| *wanted == package).and_then(|_| packages::unpack_package(package).ok())?;
    if !folder.join(archive).exists() {
        tracing::warn!("the times of {path} are left out, since they are for {archive} and another version is here");
        return None;
    }
    let path = folder.join(path);
    let text = read_text_file(&path).ok()?;
    let name = path.to_string_lossy().into_owned();
    Some(Source { name, options: program.options.clone(), read_disk: true, ..Source::new(text) })
}
