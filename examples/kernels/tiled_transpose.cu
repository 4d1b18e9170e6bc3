constexpr int TILE = 16;

// A block turns its tile in shared memory, so both the reads and the writes are coalesced.
// kerncast: grid=256,256 block=16,16 n=4096 resident
__global__ void tiled_transpose(const float *from, float *to, int n) {
    __shared__ float tile[TILE][TILE + 1];
    const int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    tile[threadIdx.y][threadIdx.x] = from[(top + threadIdx.y) * n + left + threadIdx.x];
    __syncthreads();
    to[(left + threadIdx.y) * n + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
