// Run: coarsen --factor 2 --global 256 --local 64
// Right: every work-item steps its own counter, so o[i] = 5.
__kernel void k(__global int *o, __global const int *a, __global float *f, int n) {
    int i = get_global_id(0);
    __local int t[64];
    int l = get_local_id(0), s = 0;
    while (o[i]++ < 4) {
        t[l] = o[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        s += t[63 - l];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    o[i + 256] = s;
}
