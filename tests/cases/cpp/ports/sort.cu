#include <math.h>

__global__ void bitonic_sort_local(unsigned n, const float *keys, float *sorted)
{
    extern __shared__ float tile[];
    unsigned lid = threadIdx.x, size = blockDim.x;
    unsigned base = blockIdx.x * 2 * size;
    for (unsigned t = lid; t < 2 * size; t += size)
        tile[t] = base + t < n ? keys[base + t] : INFINITY;

    for (unsigned block = 2; block <= 2 * size; block <<= 1) {
        for (unsigned stride = block >> 1; stride > 0; stride >>= 1) {
            __syncthreads();
            unsigned left = 2 * lid - (lid & (stride - 1));
            float a = tile[left], b = tile[left + stride];
            bool ascending = (left & block) == 0;
            tile[left] = ascending ? fminf(a, b) : fmaxf(a, b);
            tile[left + stride] = ascending ? fmaxf(a, b) : fminf(a, b);
        }
    }
    __syncthreads();

    for (unsigned t = lid; t < 2 * size; t += size)
        if (base + t < n)
            sorted[base + t] = tile[t];
}
