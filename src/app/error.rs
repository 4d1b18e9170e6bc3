//! Why a use case has no result.

use crate::frontend::CompileError;
use crate::hardware::PlatformError;
use crate::machine::MeasuringError;
use crate::machine::probe::ProbeError;
use crate::model::BundleError;
use crate::plan::{PlanError, PlanningError};
use crate::rewrite::RewriteError;
use crate::system::deadline::Stopped;
use crate::system::files::FileError;
use crate::train::dataset::DataError;
use crate::workload::LaunchError;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The question itself makes no sense.
    #[error("{0}")]
    BadQuestion(String),
    #[error("{0}")]
    TooLarge(String),
    /// None of the files has a kernel, or the one that was asked for.
    #[error("{0}")]
    NoKernel(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error(transparent)]
    Platform(#[from] PlatformError),
    /// A rewrite's compile errors are [`Error::Compile`].
    #[error(transparent)]
    Rewrite(RewriteError),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Bundle(#[from] BundleError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Probe(#[from] ProbeError),
    #[error(transparent)]
    Stopped(Stopped),
    #[error("the queue is full; try again in a second")]
    Busy,
    /// The fault is kerncast's or the machine's, and not the caller's.
    #[error("{0}")]
    Unavailable(String),
    #[error("{place}: {cause}")]
    Within { place: String, cause: Box<Error> },
}

impl Error {
    /// Says where it happened.
    pub(crate) fn within(self, place: impl ToString) -> Error {
        Error::Within { place: place.to_string(), cause: Box::new(self) }
    }

    /// The source holds only helpers.
    pub(crate) fn is_source_without_kernel(&self) -> bool {
        matches!(self, Error::Compile(CompileError::NoKernel))
    }

    /// The source has kernels, but not the one that was asked for.
    pub(crate) fn is_unknown_kernel(&self) -> bool {
        matches!(self, Error::Compile(CompileError::UnknownKernel { .. }))
    }
}

impl From<Stopped> for Error {
    fn from(stopped: Stopped) -> Error {
        match stopped {
            Stopped::NoRoom => Error::Busy,
            other => Error::Stopped(other),
        }
    }
}

impl From<RewriteError> for Error {
    fn from(error: RewriteError) -> Error {
        match error {
            RewriteError::Compile(error) => Error::Compile(error),
            other => Error::Rewrite(other),
        }
    }
}

impl From<PlanningError> for Error {
    fn from(error: PlanningError) -> Error {
        match error {
            PlanningError::Impossible(error) => error.into(),
            PlanningError::UnknownDevice(error) => error.into(),
            PlanningError::Stopped(stopped) => stopped.into(),
        }
    }
}

impl From<MeasuringError> for Error {
    fn from(error: MeasuringError) -> Error {
        match error {
            MeasuringError::File(error) => error.into(),
            MeasuringError::Probe(error) => error.into(),
        }
    }
}
