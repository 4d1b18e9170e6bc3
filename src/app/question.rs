//! What most use cases start from, and how it is read from the disk.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Error, Project};
use crate::balance::{Matrix, MatrixColumns};
use crate::frontend::{Language, Source, read_source, split_line};
use crate::hardware::Platform;
use crate::launch::{Launch, RowShape};
use crate::system::files::{self, FileError, has_extension, is_standard_input};
use crate::workload::WARP_ITEMS;

const KERNEL_EXTENSIONS: [&str; 5] = ["cl", "ocl", "opencl", "cu", "hip"];
/// Many CUDA kernels are defined only in a header.
const HEADER_EXTENSIONS: [&str; 1] = ["cuh"];

/// A source, how its kernels are launched, and on what.
#[derive(Clone)]
pub struct Question {
    pub source: Source,
    /// What the caller says of the launch. Each kernel takes what it has a use for.
    pub launch: Launch,
    /// How the matrix behind the launch's `rows` was understood.
    pub matrix_notes: Vec<String>,
    pub platform: Arc<Platform>,
    /// The project has been applied to the source and the platform already.
    pub project: Project,
}

/// What the user says of every file that is read, beyond what its project does.
#[derive(Clone, Default)]
pub struct Reading {
    pub language: Option<Language>,
    pub options: String,
    pub preludes: Vec<String>,
    pub kernel: Option<String>,
    pub launch: Launch,
    pub matrix_notes: Vec<String>,
    pub platform: Option<String>,
}

/// A file to answer for.
#[derive(Clone)]
pub(super) struct KernelFile {
    pub path: PathBuf,
    /// The user did not name this file, so it may hold only helpers.
    pub is_from_folder: bool,
}

impl Reading {
    /// Reads a file, or standard input for `-`.
    pub fn open(&self, path: &Path) -> Result<Question, Error> {
        let source = if is_standard_input(path) {
            read_source(std::io::stdin()).map(|text| Source {
                name: "<stdin>".into(),
                read_disk: true,
                ..Source::new(text)
            })
        } else {
            Source::open(path)
        };
        let source = source.map_err(|error| FileError::new(path, error))?;
        self.ask_about(source, Project::find(project_place(path))?)
    }

    /// The question for a source that has been read already.
    pub fn ask_about(&self, source: Source, project: Project) -> Result<Question, Error> {
        let source = Source {
            language: self.language.or(source.language),
            options: self.options.clone(),
            preludes: self.preludes.clone(),
            kernel: self.kernel.clone(),
            ..source
        };
        Ok(Question {
            source: project.configure(source)?,
            launch: self.launch.clone(),
            matrix_notes: self.matrix_notes.clone(),
            platform: Arc::new(project.platform(self.platform.as_deref())?),
            project,
        })
    }

    /// The platform for work that has no file of its own.
    pub fn platform_here(&self) -> Result<Platform, Error> {
        Project::find(Path::new("."))?.platform(self.platform.as_deref())
    }

    /// The files that a question about `path` is read from, apart from headers. No result may be written over one.
    pub fn inputs(&self, path: &Path) -> Vec<PathBuf> {
        let (path, _) = split_line(path);
        let place = project_place(path);
        let project = Project::find(place).unwrap_or_default();
        let mut inputs = vec![path.to_owned()];
        inputs.extend(self.preludes.iter().map(PathBuf::from));
        inputs.extend(project.settings_files(place, self.platform.as_deref()));
        inputs
    }
}

/// Reads a Matrix Market file, an edge list or row lengths, gzipped or not.
pub fn read_matrix(path: &Path, columns: Option<&MatrixColumns>) -> Result<Matrix, FileError> {
    let bytes = files::read_data_file(path)?;
    Matrix::parse_columns(&files::decode(&bytes), columns).map_err(|problem| FileError::new(path, problem))
}

/// What a launch needs to know of a matrix.
pub fn matrix_rows(matrix: &Matrix) -> RowShape {
    matrix.shape(WARP_ITEMS as u32)
}

/// Each file, and the kernel files in each folder. A folder that cannot be read stands for itself, to be reported.
pub(super) fn kernel_files(paths: &[PathBuf]) -> Vec<KernelFile> {
    let mut kernel_files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            kernel_files.push(KernelFile { path: path.clone(), is_from_folder: false });
            continue;
        }
        for entry in files::visible_entries(path) {
            let inner = match &entry {
                Ok(entry) => Some(entry.path()).filter(|path| may_hold_kernels(path)),
                Err(error) => error.path(),
            };
            kernel_files.extend(inner.map(|path| KernelFile { path: path.into(), is_from_folder: true }));
        }
    }
    kernel_files
}

fn may_hold_kernels(path: &Path) -> bool {
    if has_extension(path, &HEADER_EXTENSIONS) {
        return path.is_file() && files::read_text_file(path).is_ok_and(|text| text.contains("__global__"));
    }
    has_extension(path, &KERNEL_EXTENSIONS) && path.is_file()
}

impl KernelFile {
    pub fn is_cpp_in_folder(&self) -> bool {
        self.is_from_folder && Language::of_file(&self.path).is_some_and(Language::is_cpp)
    }

    /// Whether it is a header in a folder, whose kernels come with a file that includes it. The paths are canonical.
    pub fn is_answered_through(&self, included: &HashSet<PathBuf>) -> bool {
        self.is_from_folder
            && has_extension(&self.path, &HEADER_EXTENSIONS)
            && self.path.canonicalize().is_ok_and(|path| included.contains(&path))
    }

    /// A folder holds files of helpers too, and the kernel that was asked for is in only one of several files.
    pub fn may_be_skipped_for(&self, error: &Error) -> bool {
        error.is_unknown_kernel() || self.is_from_folder && error.is_source_without_kernel()
    }
}

/// Standard input and pipes belong to the project of the current folder.
fn project_place(path: &Path) -> &Path {
    let (path, _) = split_line(path);
    if path.is_file() { path } else { Path::new(".") }
}
