// Run: balance --schedule warp-per-row
// Right: refused, since m wraps and so the order counts.
__kernel void k(__global const int *row, __global const int *col, __global int *y, __global int *z, __global float *f, int n) {
    int i = get_global_id(0);
    uchar m = 0;
    for (int e = row[i]; e < row[i + 1]; e++)
        if (col[e] > m) m = col[e];
    y[i] = m;
}
