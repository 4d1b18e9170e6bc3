// Run: balance --schedule warp-per-row
// Right: refused: the trips compare as uint, and the parts are joined as int.
__kernel void k(__global const int *row, __global const int *col, __global int *y, __global int *z, __global float *f, int n) {
    int i = get_global_id(0);
    int m = 0;
    for (int e = row[i]; e < row[i + 1]; e++) {
        uint v = (uint)col[e] * 4000000u;
        if (v > m) m = v;
    }
    y[i] = m;
}
