// Run: balance --schedule warp-per-row
// Right: refused, as it is without the typedef: a trip reads what the last one stored.
typedef __global int *ints;
__kernel void k(__global const int *row, __global const int *col, __global int *y, __global int *z, __global float *f, int n) {
    int i = get_global_id(0);
    ints before = z;
    for (int e = row[i]; e < row[i + 1]; e++) {
        if (e > row[i]) z[e] = before[e - 1] + 1;
    }
}
