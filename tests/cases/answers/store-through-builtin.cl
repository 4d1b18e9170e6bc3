// Run: explain; tune
// Right: 16.8 MB written to c.
// kerncast: global=4194304
__kernel void k(__global const float *in, __global float *s, __global float *c) {
    size_t i = get_global_id(0);
    s[i] = sincos(in[i], c + i);
}
