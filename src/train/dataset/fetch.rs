//! Downloads the public measurements, which the project may not redistribute.

use std::path::{Component, Path};
use std::time::Duration;

use serde::Deserialize;

use super::{DataError, parse_table};
use crate::system::destination::Destination;
use crate::system::files::sha256;

pub const DEFAULT_BASE_URL: &str = "https://raw.githubusercontent.com";
const MAX_DOWNLOAD_BYTES: u64 = 256 << 20;

pub const NOTICE: &str = "\
The measurements were made by Chris Cummins, Pavlos Petoumenos, Zheng Wang and Hugh Leather (CGO and
PACT 2017), and by Alberto Magni, Christophe Dubach and Michael O'Boyle (PACT 2014). The archive of
kernels is from Tal Ben-Nun, Alice Shoshana Jakobovits and Torsten Hoefler (2018), and each kernel
keeps the terms of its suite. The DeepTune and CLgen repositories call their data sets unlicensed,
and ask to be contacted before use. kerncast does not redistribute them.";

#[derive(Debug, Deserialize)]
pub struct PublicFile {
    /// Its place in the data folder.
    pub file: String,
    /// The repository, the commit and the path.
    pub address: String,
    pub sha256: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum FileState {
    Present,
    Missing,
    /// It is there, but is not the published file.
    Differs,
}

/// The files of `manifest`, or else those that the shipped recipe reads.
pub fn public_files(manifest: Option<&Path>) -> Result<Vec<PublicFile>, DataError> {
    let Some(path) = manifest else { return parse_table("public.csv", include_bytes!("../../../datasets/public.csv")) };
    let files: Vec<PublicFile> =
        parse_table(&path.to_string_lossy(), &std::fs::read(path).map_err(|error| DataError::bad(path, error))?)?;
    match files.iter().find(|file| !Path::new(&file.file).components().all(|part| matches!(part, Component::Normal(_))))
    {
        Some(outside) => Err(DataError::bad(path, format!("{} is not inside the data folder", outside.file))),
        None => Ok(files),
    }
}

impl PublicFile {
    pub fn state(&self, folder: &Path) -> FileState {
        match std::fs::read(folder.join(&self.file)) {
            Ok(bytes) if sha256(&[&bytes]) == self.sha256 => FileState::Present,
            Ok(_) => FileState::Differs,
            Err(_) => FileState::Missing,
        }
    }

    /// Nothing is written unless the hash matches.
    pub fn fetch(&self, base_url: &str, folder: &Path) -> Result<(), DataError> {
        let url = format!("{}/{}", base_url.trim_end_matches('/'), self.address);
        let request = ureq::get(&url)
            .config()
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_global(Some(Duration::from_secs(600)));
        let bytes = request
            .build()
            .call()
            .and_then(|response| response.into_body().with_config().limit(MAX_DOWNLOAD_BYTES).read_to_vec());
        let bytes = bytes.map_err(|error| DataError::Bad(url.clone(), error.to_string()))?;
        let found = sha256(&[&bytes]);
        if found != self.sha256 {
            return Err(DataError::Bad(url, format!("its SHA-256 is {found}, and should be {}", self.sha256)));
        }
        Ok(Destination::new(folder.join(&self.file), &[])?.write(&bytes)?)
    }
}
