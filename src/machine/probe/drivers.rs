//! Keeps out a driver that takes the whole process down.
//!
//! The loader opens every driver that has a file in one folder. So the probe can be given a folder with fewer files.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tempfile::TempDir;

/// The variable that names the loader's folder.
pub const FOLDER_VARIABLE: &str = "OCL_ICD_VENDORS";
const SYSTEM_FOLDER: &str = "/etc/OpenCL/vendors";

/// A folder for the loader, with some of the installed drivers.
pub struct DriverFolder(TempDir);

/// The file of each driver that the loader would open.
pub fn installed_drivers() -> Vec<PathBuf> {
    let named = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty());
    let folder = named.map_or(PathBuf::from(SYSTEM_FOLDER), PathBuf::from);
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "icd")).sorted().collect()
}

impl DriverFolder {
    pub fn with(drivers: &[PathBuf]) -> io::Result<DriverFolder> {
        let folder = tempfile::tempdir()?;
        for driver in drivers {
            let link = folder.path().join(driver.file_name().unwrap_or_default());
            std::os::unix::fs::symlink(std::path::absolute(driver)?, link)?;
        }
        Ok(DriverFolder(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}
