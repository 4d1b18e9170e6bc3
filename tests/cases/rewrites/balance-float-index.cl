// Run: balance --schedule warp-per-row
// Right: refused, as z[e / 2] is: two edges share an element.
__kernel void k(__global const int *row, __global const int *col, __global int *y, __global int *z, __global float *f, int n) {
    int i = get_global_id(0);
    for (int e = row[i]; e < row[i + 1]; e++) {
        z[(int)(e * 0.5f)] = e;
    }
}
