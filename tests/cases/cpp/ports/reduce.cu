__global__ void sum_tree(int n, const float *x, float *sums)
{
    extern __shared__ float scratch[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lid = threadIdx.x;
    scratch[lid] = i < n ? x[i] : 0.0f;
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 0; stride >>= 1) {
        if (lid < stride)
            scratch[lid] += scratch[lid + stride];
        __syncthreads();
    }
    if (lid == 0)
        sums[blockIdx.x] = scratch[0];
}
