// Run: coarsen --factor 2 --global 256 --local 64
// Right: 32 on PoCL 3.1, or a note that names the macro.
__kernel void k(__global int *o, __global const int *a, __global float *f, int n) {
    int i = get_global_id(0);
#ifdef cl_khr_fp16
    o[i] = 16;
#else
    o[i] = 32;
#endif
}
