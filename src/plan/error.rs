//! Why there is no plan.

use super::PlanError;
use crate::hardware::PlatformError;
use crate::system::deadline::Stopped;

#[derive(Clone, Debug, thiserror::Error)]
pub enum PlanningError {
    #[error(transparent)]
    Impossible(#[from] PlanError),
    #[error(transparent)]
    UnknownDevice(#[from] PlatformError),
    #[error(transparent)]
    Stopped(#[from] Stopped),
}
