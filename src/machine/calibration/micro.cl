// Micro-benchmarks. T is the type under test, and each kernel repeats its step `rounds` times.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define FOUR(step) step step step step
#define SIXTEEN(step) FOUR(FOUR(step))

// 32 dependent steps to a round. STEP(a, b) replaces a.
kernel void chain(global T *out, int rounds, int mask)
{
    size_t id = get_global_id(0);
    T x = out[id & mask], y = x + (T)1;
    for (int round = 0; round < rounds; round++) {
        SIXTEEN(x = STEP(x, y); y = STEP(y, x);)
    }
    out[id & mask] = y;
}

// A group reads one of the input's first `blocks` blocks. Each work-item reads 16 values a group apart, so neighbours
// read neighbours. The values are positive, so nothing is written.
kernel void stream(global float *out, int blocks, int mask, global const T *in)
{
    size_t size = get_local_size(0), block = (uint)get_group_id(0) % (uint)blocks;
    size_t at = block * size * 16 + get_local_id(0);
    T sum = 0;
    SIXTEEN(sum += in[at]; at += size;)
    float total = 0;
    for (int lane = 0; lane < sizeof(T) / 4; lane++)
        total += ((float *)&sum)[lane];
    if (total < 0)
        out[0] = total;
}

kernel void on_chip(global T *out, int rounds, int mask)
{
    local T tile[128];
    size_t id = get_local_id(0);
    tile[id & 127] = out[id & mask];
    barrier(CLK_LOCAL_MEM_FENCE);
    T a = 0, b = 0, c = 0, d = 0;
    for (int round = 0; round < rounds; round++) {
        size_t at = (id + round) & 63;
        FOUR(a += tile[at]; b += tile[at + 1]; c += tile[at + 2]; d += tile[at + 3]; at += 4;)
    }
    out[id & mask] = a + b + c + d;
}

// Each load's address comes from the one before. The factor spreads a float's random bits over the whole input.
kernel void chase(global uint *out, int rounds, int mask, global const uint *in)
{
    uint at = out[0];
    for (int round = 0; round < rounds; round++)
        at = in[(at * 2654435761u + round) & mask];
    out[0] = at;
}

// A round is 39 scalar instructions in six chains, as in the body of an ordinary loop.
kernel void mixed(global uint *out, int rounds, int mask)
{
    uint a = out[0], b = out[1], c = out[2], d = out[3];
    float e = a, f = b;
    for (int round = 0; round < rounds; round++) {
        a = (a ^ out[round & mask]) + round;
        b = (b | out[(round + 1) & mask]) - round;
        c = (c << 1) ^ out[(round + 2) & mask];
        d = (d >> 1) + out[(round + 3) & mask] * 3;
        e = as_float(out[(round + 4) & mask] | 0x3f000000) + e;
        f = as_float(out[(round + 5) & mask] | 0x3f000000) + f;
    }
    if (a + b + c + d + (uint)(e + f) == 1)
        out[0] = 0;
}

// Two calls to a round.
kernel void calls(global float *out, int rounds, int mask)
{
    float sum = 0;
    for (int round = 0; round < rounds; round++)
        sum += exp(out[round & mask]) + sin(out[round & mask]);
    if (sum < 0)
        out[0] = sum;
}

kernel void counters(global uint *out, int rounds, int mask)
{
    for (int round = 0; round < rounds; round++)
        atomic_inc(out + (round & mask));
}
