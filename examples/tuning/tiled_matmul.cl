// A group computes TILE by TILE elements of the product, and each of its work-items ROWS of them.
// TILE divides n. The local size is TILE, TILE / ROWS and the global size is n, n / ROWS.
__kernel void tiled_matmul(const int n, __global const float *a, __global const float *b, __global float *c)
{
    __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = get_local_id(0), y = get_local_id(1) * ROWS;
    const int column = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;

    float sums[ROWS] = {0.0f};
    for (int start = 0; start < n; start += TILE) {
        for (int i = 0; i < ROWS; i++) {
            a_tile[y + i][x] = a[(row + i) * n + start + x];
            b_tile[y + i][x] = b[(start + y + i) * n + column];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            for (int i = 0; i < ROWS; i++)
                sums[i] += a_tile[y + i][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < ROWS; i++)
        c[(row + i) * n + column] = sums[i];
}
