// Ids, vectors, atomics, warp functions, memory and textures, which need no include.

// CUDA leaves these names to programs.
#define N 4
#define T float
__device__ float3 operator+(float3 a, float3 b) { return make_float3(a.x + b.x, a.y + b.y, a.z + b.z); }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float atomicMax(float *p, float v) { return __int_as_float(atomicMax((int *)p, __float_as_int(v))); }

static_assert(alignof(float4) == 16 && alignof(float3) == 4 && alignof(uchar2) == 2 && sizeof(double4) == 32, "layouts");

__constant__ float weights[N];
__managed__ int counter;

__global__ void __launch_bounds__(256, 2) ids_and_vectors(const float3 *__restrict__ in, T *out) {
    dim3 shape(blockDim);
    uint3 thread = threadIdx;
    uint index = (blockIdx.y * gridDim.x + blockIdx.x) * shape.x + thread.x + threadIdx.z * warpSize;
    int2 pair = make_int2(index, counter);
    assert(index < 1000);
    out[pair.x] = dot(in[index] + in[pair.y], make_float3(weights[0], weights[1], 1));
}

__global__ void atomics(int *i, unsigned *u, unsigned long long *wide, float *f, double *d, float2 *pair) {
    __shared__ int total;
    atomicAdd(&total, 1);
    atomicSub(i, atomicExch(i, total));
    atomicMin(i, atomicMax(u, 2));
    atomicInc(u, atomicDec(u, 9));
    atomicAnd(wide, atomicOr(u, atomicXor(i, 1)));
    atomicCAS(wide, 0, atomicCAS(i, 0, 1));
    atomicAdd_block(f, 1);
    atomicAdd_system(d, atomicExch(f, 0));
    atomicMax(f, 1.0f);
    atomicAdd(pair, make_float2(1, 2));
    __threadfence_block();
    __threadfence();
    __threadfence_system();
}

__global__ void warps(int *p, double d, char narrow) {
    int n = p[threadIdx.x];
    auto mask = __activemask();
    n += __shfl_sync(mask, n, 0) + __shfl_xor_sync(mask, d, 1, 16) + __shfl_up_sync(mask, narrow, 1);
    n += __shfl_down_sync(mask, 1.0f * n, 1) + __shfl(n, 0) + __shfl_down(size_t(n), 1, 8);
    n += __all_sync(mask, n) + __any_sync(mask, n) + __uni_sync(mask, n) + __ballot_sync(mask, n) + __ballot(n) + __any(n);
    n += __match_any_sync(mask, n) + __match_all_sync(mask, n, p);
    n += __reduce_add_sync(mask, n) + __reduce_max_sync(mask, 1u * n) + __reduce_xor_sync(mask, n);
    __syncwarp();
    __syncthreads();
    p[threadIdx.x] = __syncthreads_count(n) + __syncthreads_and(n) + __syncthreads_or(n);
}

__global__ void memory(float4 *p, int *words) {
    __stcs(p, __ldg(p + 1));
    __stwt(words, __ldcg(words + 1));
    memcpy(words, p, 16);
    memset(p, 0, 32);
    new (words) int(clock64() - clock());
    if (*words < 0) {
        printf("%d\n", *words);
        __trap();
    }
}

__global__ void rough_allocation(int *p) {
    int *first = (int *)malloc(8);
    int *second = new int[2];
    *p = first[1] + second[1];
    free(first);
    delete[] second;
    __nanosleep(10);
}

#ifdef __HIPCC__
typedef hipTextureObject_t Texture;
typedef hipSurfaceObject_t Surface;
#else
typedef cudaTextureObject_t Texture;
typedef cudaSurfaceObject_t Surface;
texture<uchar4, cudaTextureType2D, cudaReadModeNormalizedFloat> colours;
texture<float> samples;

__global__ void rough_texture_references(float *p) { *p = tex2D(colours, 1, threadIdx.x).w + tex1Dfetch(samples, 2); }
#endif

__global__ void rough_textures(Texture image, Surface surface) {
    float x = threadIdx.x, texel;
    tex1D(&texel, image, x);
    texel += tex1Dfetch<int>(image, threadIdx.x) + tex2D<float4>(image, x, 1).y + tex3D<float>(image, x, 1, 2);
    texel += tex2DLod<float>(image, x, 1, 0) + tex2DLayered<float>(image, x, 1, 2) + surf1Dread<float>(surface, 4);
    surf2Dwrite(texel, surface, 4 * threadIdx.x, blockIdx.x);
}

#ifdef __HIPCC__
__global__ void hip_spellings(float4 *p, int2 *q) {
    HIP_DYNAMIC_SHARED(float, tile)
    float4 v = p[hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x];
    v += 2.0f * v - v / 3 + float4(1, 2, 3, tile[0]);
    v *= 2;
    *p = -v;
    int n = (~*q & (*q << 1)).x + (*q != q[1]) + __lane_id() + __builtin_amdgcn_mbcnt_lo(-1, 0);
    n += __builtin_amdgcn_readfirstlane(n) + __builtin_amdgcn_ds_bpermute(4, n) + __builtin_amdgcn_mov_dpp(n, 1, 15, 15, true);
    __builtin_amdgcn_s_barrier();
    unsafeAtomicAdd(&p->x, __builtin_amdgcn_rcpf(n) + __builtin_amdgcn_exp2f(n));
}
#endif
