__global__ void spmv_csr(int n, int nnz, const int *offsets, const int *columns, const float *values,
                         const float *x, float *y)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n)
        return;
    int end = min(offsets[row + 1], nnz);
    float sum = 0.0f;
    for (int e = offsets[row]; e < end; e++)
        sum += values[e] * x[columns[e]];
    y[row] = sum;
}
