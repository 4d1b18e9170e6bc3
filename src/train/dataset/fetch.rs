//! Downloads the public measurements, which the project may not redistribute.

use std::path::{Component, Path};
use std::time::Duration;

use serde::Deserialize;

use super::{DataError, hecbench, parse_table, true_launches};
use crate::system::destination::Destination;
use crate::system::files::sha256;

pub const DEFAULT_BASE_URL: &str = "https://raw.githubusercontent.com";
const HECBENCH_ADDRESS: &str = "zjin-lcf/HeCBench/4c1aee3b8bfdbad1ee4e9e894dc31a2bc09f136a/src";
pub(super) const LIST: &str = include_str!("../../../datasets/public.csv");
const MAX_DOWNLOAD_BYTES: u64 = 256 << 20;

pub const NOTICE: &str = "\
The measurements were made by Chris Cummins, Pavlos Petoumenos, Zheng Wang and Hugh Leather (CGO and
PACT 2017), and by Alberto Magni, Christophe Dubach and Michael O'Boyle (PACT 2014). The archive of
kernels is from Tal Ben-Nun, Alice Shoshana Jakobovits and Torsten Hoefler (2018), and each kernel
keeps the terms of its suite. The DeepTune and CLgen repositories call their data sets unlicensed,
and ask to be contacted before use.

The times of CUDA kernels were measured by the authors of FLOPBench, whose repository has no licence
file. The programs are from HeCBench, by Zheming Jin and each program's authors, under the BSD
3-Clause licence or the terms that a program keeps. The tuning spaces are from the authors of Kernel
Tuner, under the MIT licence, and the source of their matrix product is under Apache 2.0.

kerncast does not redistribute any of these.";

#[derive(Debug, Deserialize)]
pub struct PublicFile {
    /// Its place in the data folder.
    pub file: String,
    /// The repository, the commit and the path.
    pub address: String,
    pub sha256: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum FileState {
    Present,
    Missing,
    /// It is there, but is not the published file.
    Differs,
}

/// Why a file was not fetched.
pub enum FetchError {
    /// The server cannot be reached, so no other file can be had either.
    Unreachable(DataError),
    OfFile(DataError),
}

/// Downloads from one server, over a connection that it keeps.
pub struct Downloader<'a> {
    agent: ureq::Agent,
    base_url: &'a str,
}

#[derive(Deserialize)]
struct HecbenchFile {
    path: String,
    sha256: String,
}

/// The files of `manifest`, or else all that kerncast can read.
pub fn public_files(manifest: Option<&Path>) -> Result<Vec<PublicFile>, DataError> {
    let Some(path) = manifest else { return shipped_list() };
    let files: Vec<PublicFile> =
        parse_table(&path.to_string_lossy(), &std::fs::read(path).map_err(|error| DataError::bad(path, error))?)?;
    match files.iter().find(|file| !Path::new(&file.file).components().all(|part| matches!(part, Component::Normal(_))))
    {
        Some(outside) => Err(DataError::bad(path, format!("{} is not inside the data folder", outside.file))),
        None => Ok(files),
    }
}

fn shipped_list() -> Result<Vec<PublicFile>, DataError> {
    let mut files: Vec<PublicFile> = parse_table("public.csv", LIST.as_bytes())?;
    for HecbenchFile { path, sha256 } in
        parse_table("hecbench-files.csv", include_bytes!("../../../datasets/hecbench-files.csv"))?
    {
        let file = format!("{}/{path}", hecbench::SOURCES);
        files.push(PublicFile { file, address: format!("{HECBENCH_ADDRESS}/{path}"), sha256 });
    }
    Ok(files)
}

impl PublicFile {
    /// What a listing shows it under. The many sources of a benchmark share one name.
    pub fn listed_name(&self) -> &str {
        let folders = [hecbench::SOURCES, true_launches::SOURCES];
        folders.into_iter().find(|folder| Path::new(&self.file).starts_with(folder)).unwrap_or(&self.file)
    }

    pub fn state(&self, folder: &Path) -> FileState {
        match std::fs::read(folder.join(&self.file)) {
            Ok(bytes) if sha256(&[&bytes]) == self.sha256 => FileState::Present,
            Ok(_) => FileState::Differs,
            Err(_) => FileState::Missing,
        }
    }
}

impl Downloader<'_> {
    pub fn new(base_url: &str) -> Downloader<'_> {
        let config = ureq::Agent::config_builder()
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_global(Some(Duration::from_secs(600)));
        Downloader { agent: config.build().into(), base_url: base_url.trim_end_matches('/') }
    }

    /// Nothing is written unless the hash matches.
    pub fn fetch(&self, file: &PublicFile, folder: &Path) -> Result<(), FetchError> {
        let url = format!("{}/{}", self.base_url, file.address);
        let bad = |problem: String| DataError::Bad(url.clone(), problem);
        let response = self.agent.get(&url).call().map_err(|error| match error {
            ureq::Error::StatusCode(_) | ureq::Error::Http(_) => FetchError::OfFile(bad(error.to_string())),
            _ => FetchError::Unreachable(bad(error.to_string())),
        })?;
        let bytes = response.into_body().with_config().limit(MAX_DOWNLOAD_BYTES).read_to_vec();
        let bytes = bytes.map_err(|error| FetchError::OfFile(bad(error.to_string())))?;
        let found = sha256(&[&bytes]);
        if found != file.sha256 {
            return Err(FetchError::OfFile(bad(format!("its SHA-256 is {found}, and should be {}", file.sha256))));
        }
        let written = Destination::new(folder.join(&file.file), &[]).and_then(|destination| destination.write(&bytes));
        written.map_err(|error| FetchError::OfFile(error.into()))
    }
}
