__global__ void histogram_local_atomic(int n, const unsigned char *bytes, unsigned *counts)
{
    __shared__ unsigned group_counts[256];
    int lid = threadIdx.x, size = blockDim.x;
    for (int bin = lid; bin < 256; bin += size)
        group_counts[bin] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&group_counts[bytes[i]], 1);
    __syncthreads();
    for (int bin = lid; bin < 256; bin += size)
        atomicAdd(&counts[bin], group_counts[bin]);
}
