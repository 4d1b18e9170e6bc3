//! What the operating system provides: files, child processes and time. Nothing here knows kernels.

pub mod compile_commands;
pub mod deadline;
pub mod destination;
pub mod files;
pub mod host;
pub mod json;
pub mod process;
pub mod progress;
pub mod threads;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
