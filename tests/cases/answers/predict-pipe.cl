// Run: predict --global 1024; tune --global 1024
// Right: 4 kB written or a warning; "`p` is a pipe".
__kernel void k(write_only pipe float p, __global const float *a) {
    float v = a[get_global_id(0)];
    write_pipe(p, &v);
}
