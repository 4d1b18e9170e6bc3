// Run: predict --global 1024,1024 --arg size.x=1024 --arg size.y=1024
// Right: 1,048,576 flops.
__kernel void k(__global const float *a, __global float *b, int2 size) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    if (any(p >= size)) return;
    b[p.y * size.x + p.x] = a[p.y * size.x + p.x] * 2.5f;
}
