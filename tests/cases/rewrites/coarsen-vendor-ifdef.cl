// Run: coarsen --factor 2 --global 256 --local 64
// Right: the rewrite and `tune` build on PoCL, as this file does.
__kernel void k(__global int *o, __global const int *a, __global float *f, int n) {
    int i = get_global_id(0);
#ifdef cl_amd_media_ops
    o[i] = amd_bitalign((uint)a[i], (uint)a[i], 8u);
#else
    o[i] = rotate((uint)a[i], 24u);
#endif
}
