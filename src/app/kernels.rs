//! `kernels`: what a source defines, before any launch.

use std::sync::Arc;

use super::{Call, Error, Question};
use crate::analysis::Analysis;

/// No launch is looked at, so one that does not suit a kernel hides none of them.
pub fn list_kernels(call: &Call, question: &Question) -> Result<Arc<Analysis>, Error> {
    call.analyze(&question.source, &question.platform)
}
