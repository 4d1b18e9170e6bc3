// Run: balance --schedule warp-per-row
// Right: W is 2 in the loop.
enum { W = 3 };
__kernel void k(__global const int *row, __global const int *col, __global int *y, __global int *z, __global float *f, int n) {
    int i = get_global_id(0);
    enum { W = 2 };
    for (int e = row[i]; e < row[i + 1]; e++) {
        z[e] = col[e] * W;
    }
}
