// Half precision, bfloat16, 8-bit floats, and tensor cores.
#ifdef __HIPCC__
#include <hip/hip_fp8.h>
#include <rocwmma/rocwmma.hpp>
namespace wmma = rocwmma;
#else
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>
using namespace nvcuda;
#endif

static_assert(sizeof(half) == 2 && alignof(half2) == 4 && sizeof(__nv_bfloat162) == 4, "layouts");

template <class Number, class Pair> __device__ void compute(Number *numbers, Pair *pairs) {
    __shared__ volatile Number shared[32];
    Number a = numbers[threadIdx.x], b = 2.0f;
    Pair p = pairs[threadIdx.x], q(a, b);
    a += a * b - a / b + -a;
    p *= p + q;
    ++a;
    shared[threadIdx.x] = a;
    b = shared[0];
    a = __hfma(__hadd(a, b), __hmul_rn(a, b), __hdiv(__hsub_sat(a, b), __hmax(__hneg(a), __habs(b))));
    p = __hfma2(__hadd2(p, q), __hmul2(p, q), __h2div(__hcmadd(p, q, p), __hmin2(p, q)));
    a = hsin(hcos(hexp(hexp2(hexp10(hlog(hlog2(hlog10(hsqrt(hrsqrt(hrcp(htanh(a))))))))))));
    p = h2ceil(h2floor(h2rint(h2trunc(h2exp(p)))));
    if (a < b || p == q || __hgeu(a, b) || __hblt2(p, q) || __hisnan(a) || __hisinf(a) || __hne2_mask(p, q)) p = __hgt2(p, q);
    a = __shfl_xor_sync(~0u, a, 1);
    p = __lowhigh2highlow(__shfl_down_sync(~0u, p, 1));
    atomicAdd(numbers, Number(sqrtf(a) + (int)a + __low2float(p)));
    atomicAdd(pairs, __ldg(pairs + 1));
}

__global__ void halves(half *numbers, half2 *pairs) {
    compute(numbers, pairs);
    float2 wide = __half22float2(__halves2half2(__int2half_rn(1), __high2half(*pairs)));
    *pairs = __float22half2_rn(wide);
    *numbers = __ushort_as_half(__half2int_rz(*numbers) + __half_as_short(__float2half(wide.x)) + __half_raw(*numbers).x);
}

__global__ void bfloats(__nv_bfloat16 *numbers, __nv_bfloat162 *pairs, half other) {
    compute(numbers, pairs);
    *pairs = __floats2bfloat162_rn(__bfloat162float(*numbers), __bfloat1622float2(*pairs).y);
    pairs[1] = __bfloat162bfloat162(__nv_bfloat16(other));
}

__global__ void eight_bits(__nv_fp8_e4m3 *one, __nv_fp8x2_e5m2 *two, __nv_fp8x4_e4m3 *four, half2 pair) {
    *one = __nv_fp8_e4m3(float(*one) + int(one[1]) + float(half(one[2])));
    *two = __nv_fp8x2_e5m2(float2(two[1]));
    four[0] = __nv_fp8x4_e4m3(float4(four[2]));
    four[1] = __nv_fp8x4_e4m3(pair, half2(*two));
    one[1].__x = __nv_cvt_halfraw_to_fp8(__nv_cvt_fp8_to_halfraw(one->__x, __NV_E4M3), __NV_SATFINITE, __NV_E5M2);
}

template <class Input, class Sum> __device__ void multiply(const Input *left, const Input *right, Sum *product) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, Input, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, Input, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, Sum> c;
    wmma::fill_fragment(c, 0.0f);
    wmma::load_matrix_sync(a, left, 16);
    wmma::load_matrix_sync(b, right, 16);
    wmma::mma_sync(c, a, b, c);
    wmma::store_matrix_sync(product, c, 16, wmma::mem_row_major);
}

__global__ void rough_tensor_cores(half *halves, float *floats, signed char *bytes, int *words) {
    multiply(halves, halves, floats);
    multiply(halves, halves, halves);
    multiply(bytes, bytes, words);
}
