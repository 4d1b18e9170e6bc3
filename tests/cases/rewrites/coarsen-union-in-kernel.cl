// Run: coarsen --factor 2 --global 256 --local 64
// Right: o[i] = i, with one `u` for each merged work-item.
__kernel void k(__global int *o, __global const int *a, __global float *f, int n) {
    int i = get_global_id(0);
    union { int4 v; int s[4]; } u;
    vstore4((int4)(i), 0, u.s);
    o[i] = u.v.x;
}
