#include <cstdio>
#include <cuda_runtime.h>

// kerncast: grid=4096 block=256 n=1048576
__global__ void saxpy(int n, float a, const float *x, float *y)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}

int main()
{
    const int n = 1 << 20;
    float *x, *y;
    cudaMallocManaged(&x, n * sizeof(float));
    cudaMallocManaged(&y, n * sizeof(float));
    for (int i = 0; i < n; i++) {
        x[i] = 1;
        y[i] = 2;
    }
    saxpy<<<n / 256, 256>>>(n, 3, x, y);
    cudaDeviceSynchronize();
    printf("%g\n", y[0]);
}
