// Run: coarsen --factor 2 --global 256 --local 64
// Right: the pragma stays, and the bits are equal.
__kernel void k(__global int *o, __global const int *a, __global float *f, int n) {
#pragma OPENCL FP_CONTRACT OFF
    int i = get_global_id(0);
    o[i] = as_int(f[i] * f[i] - f[i + 256] * f[i + 256]);
}
