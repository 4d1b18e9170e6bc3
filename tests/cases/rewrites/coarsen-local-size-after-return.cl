// Run: coarsen --factor 2 --global 256 --local 64
// Right: a rewrite.
__kernel void k(__global int *o, __global const int *a, __global float *f, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    enum { M = 4 };
    __constant int t[M] = {1, 2, 3, 4};
    o[i] = t[i & 3];
}
