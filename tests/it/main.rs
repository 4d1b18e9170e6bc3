//! The integration tests are one program, so that LLVM is linked once.

mod balancing;
mod coarsening;
mod command_line;
mod common_sense;
mod counts;
mod editor;
mod graphs;
mod hostile;
mod invariance;
mod language_server;
mod layers;
mod loop_nests;
mod machine;
mod matrix_files;
mod oclgrind;
mod planning;
mod public_data;
mod random_kernels;
mod real_input;
mod server;
mod service;
mod support;
mod task_graph_files;
mod task_graphs;
mod training;
mod ways_in;
