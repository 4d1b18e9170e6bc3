// Run: balance --schedule warp-per-row
// Right: a rewrite.
__kernel void k(__global const int *row, __global const int *col, __global int *y, __global int *z, __global float *f, int n) {
    int i = get_global_id(0);
    int s = 0;
    __attribute__((opencl_unroll_hint(2)))
    for (int e = row[i]; e < row[i + 1]; e++) {
        s += col[e];
    }
    y[i] = s;
}
