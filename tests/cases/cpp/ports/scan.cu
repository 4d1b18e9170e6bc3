__global__ void scan_doubling(int n, const float *x, float *sums)
{
    extern __shared__ float scratch[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lid = threadIdx.x, size = blockDim.x;
    float value = i < n ? x[i] : 0.0f;
    for (int offset = 1; offset < size; offset <<= 1) {
        scratch[lid] = value;
        __syncthreads();
        if (lid >= offset)
            value += scratch[lid - offset];
        __syncthreads();
    }
    if (i < n)
        sums[i] = value;
}
