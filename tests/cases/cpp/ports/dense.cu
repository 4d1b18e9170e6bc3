constexpr int TILE = 16;

__global__ void daxpby_grid_stride(int n, double a, double b, const double *x, const double *y, double *z)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (size_t)n; i += gridDim.x * blockDim.x)
        z[i] = a * x[i] + b * y[i];
}

__global__ void gemm_tiled(int m, int n, int k, const float *a, const float *b, float *c)
{
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int col = blockIdx.x * blockDim.x + tx, row = blockIdx.y * blockDim.y + ty;

    float sum = 0.0f;
    for (int base = 0; base < k; base += TILE) {
        a_tile[ty][tx] = (row < m && base + tx < k) ? a[row * k + base + tx] : 0.0f;
        b_tile[ty][tx] = (col < n && base + ty < k) ? b[(base + ty) * n + col] : 0.0f;
        __syncthreads();
        for (int p = 0; p < TILE; p++)
            sum += a_tile[ty][p] * b_tile[p][tx];
        __syncthreads();
    }
    if (row < m && col < n)
        c[row * n + col] = sum;
}

__global__ void transpose_tiled(int rows, int cols, const float *in, float *out)
{
    __shared__ float tile[TILE][TILE + 1];
    int tx = threadIdx.x, ty = threadIdx.y;
    int x0 = blockIdx.x * TILE, y0 = blockIdx.y * TILE;

    if (x0 + tx < cols && y0 + ty < rows)
        tile[ty][tx] = in[(y0 + ty) * cols + x0 + tx];
    __syncthreads();
    if (y0 + tx < rows && x0 + ty < cols)
        out[(x0 + ty) * rows + y0 + tx] = tile[tx][ty];
}
