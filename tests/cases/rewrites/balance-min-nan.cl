// Run: balance --schedule warp-per-row
// Right: refused or documented: a NaN restarts this minimum, so order counts.
__kernel void k(__global const int *row, __global const int *col, __global int *y, __global int *z, __global float *f, int n) {
    int i = get_global_id(0);
    float m = INFINITY;
    for (int e = row[i]; e < row[i + 1]; e++) {
        float v = sqrt(f[e] - 1.0f);
        m = m < v ? m : v;
    }
    y[i] = isnan(m) ? -1 : (int)(m * 100000);
}
