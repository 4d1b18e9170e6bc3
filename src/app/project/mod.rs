//! `kerncast.toml`: a project's build options, preludes, platform and launches.

mod cpp_options;
mod kernel_tables;
mod names;
mod outline;
mod search;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::launch::resolve;
use super::platforms::{find_platform, own_platform, platform_files};
use super::{Advisor, Call, Error, installed, predict};
use crate::advice::Advice;
use crate::analysis::Analysis;
use crate::frontend::{Language, Source, rebase_options};
use crate::hardware::{DeviceKind, Platform};
use crate::launch::Launch;
use crate::system::deadline::Deadline;
use crate::system::files::{FileError, read_text_file};

pub const FILE_NAME: &str = "kerncast.toml";

/// The settings of the files in and below one folder. The default project changes nothing.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    options: String,
    preludes: Vec<PathBuf>,
    platform: Option<String>,
    /// Every kernel takes what it has a use for from this launch.
    launch: Launch,
    /// Settings that add to the project's, by a file or a folder.
    files: BTreeMap<PathBuf, FileSettings>,
    kernels: BTreeMap<String, KernelSettings>,
    /// The paths in the file are relative to this folder.
    #[serde(skip)]
    folder: PathBuf,
    #[serde(skip)]
    text: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FileSettings {
    options: String,
    preludes: Vec<PathBuf>,
    /// The file or the folder, with its links resolved.
    #[serde(skip)]
    real_path: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct KernelSettings {
    launch: Launch,
    device: Option<DeviceKind>,
}

impl Project {
    /// Reads the nearest project at or above `path`, which is a file or a folder.
    pub fn find(path: &Path) -> Result<Project, Error> {
        let path = fs::canonicalize(path).map_err(|error| FileError::new(path, error))?;
        let Some(folder) = path.ancestors().find(|folder| folder.join(FILE_NAME).is_file()) else {
            return Ok(Project::default());
        };
        let file = folder.join(FILE_NAME);
        let text = read_text_file(&file)?;
        let mut project: Project = toml::from_str(&text).map_err(|error| FileError::new(&file, error))?;
        for (name, settings) in &mut project.files {
            settings.real_path = fs::canonicalize(folder.join(name)).map_err(|_| {
                FileError::new(&file, format!("[files.{name:?}] names no file or folder in {}", folder.display()))
            })?;
        }
        Ok(Project { folder: folder.into(), text, ..project })
    }

    /// Puts the project's options and preludes before the source's own. For CUDA and HIP on the disk, the options in
    /// `compile_commands.json` come before both.
    pub fn configure(&self, source: Source) -> Result<Source, Error> {
        let path = fs::canonicalize(&source.name).unwrap_or_default();
        let mut options = vec![self.rebased(&self.options)?];
        let mut preludes: Vec<&PathBuf> = self.preludes.iter().collect();
        for settings in self.files.values().filter(|settings| path.starts_with(&settings.real_path)) {
            options.push(self.rebased(&settings.options)?);
            preludes.extend(&settings.preludes);
        }
        let build = cpp_options::find(&source, &path)?;
        let language = source.language.or(build.as_ref().and_then(|build| build.language));
        if language.unwrap_or_else(|| source.language()).is_cpp() {
            options = vec![cpp_options::project_options(&options.join(" "), &self.folder)];
            preludes.retain(|prelude| Language::of_file(prelude) != Some(Language::OpenCl));
        }
        if let Some(build) = build {
            options.insert(0, build.options);
        }
        options.push(source.options);

        let mut all_preludes = Vec::new();
        for prelude in preludes.into_iter().map(|prelude| self.folder.join(prelude)) {
            // A prelude that is analysed by itself has only the earlier ones before it.
            if fs::canonicalize(&prelude).is_ok_and(|real| real == path) {
                break;
            }
            all_preludes.push(prelude.to_string_lossy().into_owned());
        }
        all_preludes.extend(source.preludes);
        Ok(Source { options: options.join(" "), preludes: all_preludes, language, ..source })
    }

    /// The platform that the user asked for, or else the project's, or else the installed one. Without any of those it
    /// is this machine if its CPU and GPU are recognised, and else a current desktop.
    pub fn platform(&self, asked: Option<&str>) -> Result<Platform, Error> {
        self.named_platform(asked).unwrap_or_else(|| Ok(own_platform()))
    }

    /// The same for a service, which never takes the machine that it runs on for its clients'.
    pub(crate) fn platform_to_serve(&self, asked: Option<&str>) -> Result<Platform, Error> {
        self.named_platform(asked).unwrap_or_else(|| Ok(Platform::default()))
    }

    fn named_platform(&self, asked: Option<&str>) -> Option<Result<Platform, Error>> {
        match (asked, &self.platform) {
            (Some(name), _) => Some(find_platform(name, Path::new(""))),
            (None, Some(name)) => Some(find_platform(name, &self.folder)),
            (None, None) => installed::platform_path().exists().then(|| find_platform(installed::NAME, Path::new(""))),
        }
    }

    /// The advice for each kernel, with the project's launches and pins.
    pub fn advise(
        &self,
        advisor: &Advisor,
        analysis: &Analysis,
        launch: &Launch,
        platform: &Platform,
    ) -> Result<Vec<Advice>, Error> {
        launch.check_is_used(&analysis.summaries())?;
        self.check_names(analysis)?;
        let call = Call::new(advisor, Deadline::NONE);
        let advise_one = |kernel| {
            let kernel = &advisor.kernel_on(kernel, platform);
            predict::advise(&call, kernel, resolve(kernel, launch, None, self)?, platform, self)
        };
        analysis.kernels.iter().map(advise_one).collect()
    }

    /// The files that [`Project::find`] and [`Project::platform`] would read for `path`, if they existed.
    pub(crate) fn settings_files(&self, path: &Path, asked_platform: Option<&str>) -> BTreeSet<PathBuf> {
        let path = fs::canonicalize(path).unwrap_or_default();
        let mut files: BTreeSet<PathBuf> = path.ancestors().map(|folder| folder.join(FILE_NAME)).collect();
        files.extend(cpp_options::database_places(&path));
        files.insert(installed::platform_path());
        files.extend(asked_platform.into_iter().flat_map(|name| platform_files(name, Path::new(""))));
        files.extend(self.platform.iter().flat_map(|name| platform_files(name, &self.folder)));
        files
    }

    pub(super) fn names_platform(&self) -> bool {
        self.platform.is_some()
    }

    /// The default project has none.
    pub(super) fn has_file(&self) -> bool {
        !self.folder.as_os_str().is_empty()
    }

    pub(super) fn shared_launch(&self) -> &Launch {
        &self.launch
    }

    pub(super) fn file(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    fn rebased(&self, options: &str) -> Result<String, FileError> {
        rebase_options(options, &self.folder).map_err(|error| FileError::new(self.file(), error))
    }
}
