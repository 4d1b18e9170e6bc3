//! The local and the private memory that kernels need.

use kerncast::Launch;

use crate::support::{count, kernel};

#[track_caller]
fn check(source: &str, local_bytes: u64, private_bytes: u64) {
    let summary = kernel(source).summary;
    assert_eq!([summary.local_bytes, summary.private_bytes], [local_bytes, private_bytes], "{source}");
}

#[track_caller]
fn check_launch(source: &str, shared_bytes: Option<u64>, expected: u64) {
    assert_eq!(count(&kernel(source), &Launch { shared_bytes, ..Launch::default() }).local_bytes, expected);
}

#[test]
fn local_variables_are_laid_out_with_their_alignment() {
    check("kernel void k(global float *y) { y[0] = 1; }", 0, 0);
    check(
        "kernel void k(global float4 *y, int i) {
             local char flags[3]; local float4 tile[8][8]; local int unused[100];
             flags[i] = 1; tile[i][i] = y[0]; barrier(CLK_LOCAL_MEM_FENCE); y[flags[0]] = tile[1][2]; }",
        16 + 1024,
        0,
    );
}

#[test]
fn a_kernel_has_only_the_shared_variables_that_it_reaches() {
    check(
        "__shared__ float common[64]; __shared__ float others[1000];
         __device__ float helper(int i) { __shared__ float own[32]; own[i] = 1; __syncthreads(); return own[0]; }
         __global__ void k(float *y) { common[threadIdx.x] = helper(1) + helper(2); __syncthreads(); y[0] = common[3]; }
         __global__ void other(float *y) { others[threadIdx.x] = 1; __syncthreads(); y[0] = others[3]; }",
        256 + 128,
        0,
    );
    // The compiler makes a constant table of the addresses, so no instruction names the arrays.
    check(
        "__global__ void k(float *y, int i) {
             __shared__ float even[16], odd[16]; float *tiles[2] = { even, odd };
             tiles[i][threadIdx.x] = 1; __syncthreads(); y[0] = tiles[1 - i][0]; }",
        128,
        0,
    );
}

#[test]
fn the_launch_adds_local_memory_where_the_kernel_takes_any() {
    let with_argument =
        "kernel void k(global int *y, local int *more) { local int own[4]; own[*y] = 1; *y = *own + *more; }";
    check_launch(with_argument, Some(1000), 1016);
    check_launch(with_argument, None, 16);
    check_launch("kernel void k(global int *y) { *y = 1; }", Some(1000), 0);
    check_launch("__global__ void k(int *y) { extern __shared__ int more[]; *y = more[3]; }", Some(1000), 1000);
}

#[test]
fn private_arrays_count_while_they_live() {
    check("kernel void k(global int *y) { int a[2] = { y[0], y[1] }; y[2] = a[0] * a[1]; }", 0, 0);
    check(
        "int pick(global int *y) { int a[100]; for (int j = 0; j < y[0]; j++) a[j] = y[j]; return a[y[1]]; }
         kernel void k(global int *y) { int b[10]; b[y[0]] = pick(y); b[y[1]] = pick(y + 7); y[0] = b[y[2]]; }",
        0,
        400 + 40,
    );
}
