// Run: explain --global 5000000000
// Right: a warning that `i` overflows.
__kernel void k(__global float *o) {
    int i = get_global_id(0);
    o[i] *= 2;
}
