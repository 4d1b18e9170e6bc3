//! `datasets`: lists and downloads the public measurements.

use std::path::Path;

use super::Error;
use crate::train::dataset::fetch::{Downloader, FetchError, FileState, PublicFile, public_files};
use crate::train::dataset::{PACKAGES, unpack_package};

/// What became of one file.
pub enum FetchOutcome {
    Present,
    /// It differs from the published file, and was not to be replaced.
    Kept,
    Fetched,
    Failed(Error),
}

/// `manifest` lists the files in place of the built-in list.
pub fn list_datasets(folder: &Path, manifest: Option<&Path>) -> Result<Vec<(PublicFile, FileState)>, Error> {
    let with_state = |file: PublicFile| {
        let state = file.state(folder);
        (file, state)
    };
    Ok(public_files(manifest)?.into_iter().map(with_state).collect())
}

/// Downloads the files that are missing, and with `replace` those that differ too. It tells of each as it is done.
pub fn fetch_datasets(
    folder: &Path,
    manifest: Option<&Path>,
    base_url: &str,
    replace: bool,
    tell: &mut dyn FnMut(&Path, FetchOutcome),
) -> Result<(), Error> {
    let downloader = Downloader::new(base_url);
    let mut has_failed = false;
    for (file, state) in list_datasets(folder, manifest)? {
        let outcome = match state {
            FileState::Present => FetchOutcome::Present,
            FileState::Differs if !replace => FetchOutcome::Kept,
            _ => match downloader.fetch(&file, folder) {
                Ok(()) => FetchOutcome::Fetched,
                Err(FetchError::OfFile(error)) => FetchOutcome::Failed(error.into()),
                Err(FetchError::Unreachable(error)) => return Err(error.into()),
            },
        };
        has_failed |= matches!(outcome, FetchOutcome::Failed(_));
        tell(&folder.join(&file.file), outcome);
    }
    if manifest.is_some() || has_failed {
        return Ok(());
    }
    for package in PACKAGES {
        if let Err(error) = unpack_package(package) {
            tracing::warn!("cannot get the package {package}, so training will go without its kernels: {error}");
        }
    }
    Ok(())
}
