// Run: coarsen --factor 2 --global 256 --local 64
// Right: o[4096] = 256.
__kernel void k(__global int *o, __global const int *a, __global float *f, int n) {
    int i = get_global_id(0);
    __atomic_fetch_add(o + 4096, 1, 0);
}
