// Run: balance --schedule warp-per-row
// Right: refused: the rank in the row's own bin follows the order of the edges.
__kernel void k(__global const int *row, __global const int *col, __global int *y, __global int *z, __global float *f, int n) {
    int i = get_global_id(0);
    for (int e = row[i]; e < row[i + 1]; e++) {
        z[e] = atomic_inc(&y[i * 8 + (col[e] & 7)]);
    }
}
