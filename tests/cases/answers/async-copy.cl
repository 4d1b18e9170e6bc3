// Run: predict --global 65536 --local 64; measure
// Right: 4.2 MB each way.
__kernel void k(__global const float *a, __global float *b) {
    __local float t[1024];
    event_t e = async_work_group_copy(t, a + get_group_id(0) * 1024, 1024, 0);
    wait_group_events(1, &e);
    for (int j = get_local_id(0); j < 1024; j += get_local_size(0)) t[j] *= 2.5f;
    barrier(CLK_LOCAL_MEM_FENCE);
    e = async_work_group_copy(b + get_group_id(0) * 1024, t, 1024, 0);
    wait_group_events(1, &e);
}
