// Run: coarsen --factor 2 --global 256 --local 64
// Right: a rewrite, or a refusal at the return.
void put(__global int *o, int i, int v) { o[i] = v; }
__kernel void k(__global int *o, __global const int *a, __global float *f, int n) {
    int i = get_global_id(0);
    if (i > 100) return put(o, i, 1);
    put(o, i, 2);
}
