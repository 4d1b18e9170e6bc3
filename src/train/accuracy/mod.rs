//! The time model against measured times: how far off it is, and the constants with which it is least so.

mod fit;
mod launches;
mod scores;

pub use self::fit::{FittedTable, fit};
pub use self::launches::{Selection, Use, read};
pub use self::scores::{Foresight, Scores};
