// Run: balance --schedule warp-per-row
// Right: accepted: it is a plain sum.
enum { W = 3 };
__kernel void k(__global const int *row, __global const int *col, __global int *y, __global int *z, __global float *f, int n) {
    int i = get_global_id(0);
    int s = 0;
    for (int e = row[i]; e < row[i + 1]; e++) {
        s += col[e] * W;
    }
    y[i] = s;
}
