// Run: coarsen --factor 2
// Right: the attribute and the three unroll hints stay, or the header says that they went.
#define U 2
__attribute__((intel_reqd_sub_group_size(16)))
__kernel void k(__global float *o) {
    int i = get_global_id(0);
    _Pragma("unroll") for (int j = 0; j < 4; j++) o[i * 4 + j] += j;
#pragma unroll U
    for (int j = 0; j < 4; j++) o[i * 4 + j] *= 2;
#pragma unroll(2)
    for (int j = 0; j < 4; j++) o[i * 4 + j] -= 1;
}
