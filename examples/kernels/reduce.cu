// Each block adds up its part in shared memory, and then adds that to the total.
// kerncast: grid=16384 block=256 n=4194304 resident
__global__ void reduce(const float *values, float *total, int n) {
    __shared__ float sums[256];
    const int thread = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + thread;
    sums[thread] = i < n ? values[i] : 0;
    __syncthreads();

    for (int step = 1; step < blockDim.x; step *= 2) {
        if (thread % (2 * step) == 0)
            sums[thread] += sums[thread + step];
        __syncthreads();
    }
    if (thread == 0)
        atomicAdd(total, sums[0]);
}
