__global__ void softmax_rows(int rows, int cols, const float *logits, float *probabilities)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    const float *x = logits + row * cols;
    float *y = probabilities + row * cols;

    float largest = x[0];
    for (int c = 1; c < cols; c++)
        largest = fmaxf(largest, x[c]);
    float total = 0.0f;
    for (int c = 0; c < cols; c++) {
        float e = expf(x[c] - largest);
        y[c] = e;
        total += e;
    }
    float scale = 1.0f / total;
    for (int c = 0; c < cols; c++)
        y[c] *= scale;
}
