// Every family of math functions and of intrinsics on one number.
#include <cmath>
#include <cstdint>

#define BOTH(name) f += name##f(f) + name(f); d += name(d) + name(n);
#define BOTH_OF_TWO(name) f += name##f(f, g) + name(f, g); d += name(d, e) + name(f, e);

__global__ void standard_math(float *floats, double *doubles, int n) {
    float f = floats[threadIdx.x], g = floats[0];
    double d = doubles[threadIdx.x], e = doubles[0];
    BOTH(sin) BOTH(cos) BOTH(tan) BOTH(asin) BOTH(acos) BOTH(atan) BOTH(sinh) BOTH(cosh) BOTH(tanh)
    BOTH(asinh) BOTH(acosh) BOTH(atanh) BOTH(exp) BOTH(exp2) BOTH(exp10) BOTH(expm1) BOTH(log) BOTH(log2)
    BOTH(log10) BOTH(log1p) BOTH(logb) BOTH(sqrt) BOTH(rsqrt) BOTH(cbrt) BOTH(rcbrt) BOTH(erf) BOTH(erfc)
    BOTH(erfcx) BOTH(normcdf) BOTH(lgamma) BOTH(tgamma) BOTH(fabs) BOTH(floor) BOTH(ceil) BOTH(round)
    BOTH(trunc) BOTH(rint) BOTH(nearbyint) BOTH(sinpi) BOTH(cospi) BOTH(ilogb) BOTH(lrint) BOTH(llround)
    BOTH_OF_TWO(atan2) BOTH_OF_TWO(copysign) BOTH_OF_TWO(fdim) BOTH_OF_TWO(fmax) BOTH_OF_TWO(fmin)
    BOTH_OF_TWO(fmod) BOTH_OF_TWO(hypot) BOTH_OF_TWO(nextafter) BOTH_OF_TWO(remainder) BOTH_OF_TWO(pow)
    f += fmaf(f, g, g) + pow(f, n) + ldexpf(f, n) + scalbnf(f, n) + frexpf(f, &n) + modff(f, &g) + remquof(f, g, &n);
    d += fma(d, e, 1) + pow(d, n) + ldexp(1, n) + frexp(d, &n) + modf(d, &e) + remquo(d, e, &n);
    f += norm3df(f, g, g) + rnorm4df(f, g, g, f) + rhypotf(f, g) + normf(4, floats) + std::sqrt(f) + std::abs(f);
    sincosf(f, &f, &g);
    sincos(d, &d, &e);
    sincospif(f + g, &f, &g);
    n += isnan(f) + isinf(d) + std::isfinite(f) + signbit(d) + isnormal(f) + __isnanf(f);
    floats[threadIdx.x] = f + g + n + FLT_EPSILON;
    doubles[threadIdx.x] = d + e + M_PI;

    static_assert(sizeof(sqrt(f)) == 4 && sizeof(sqrt(n)) == 8 && sizeof(pow(f, d)) == 8, "promotions");
}

__global__ void rough_special_functions(float *p) { *p = erfinvf(*p) + normcdfinv(p[1]) + j0f(p[2]) + yn(2, p[3]); }

#define ROUNDED(mode)                                                                                            \
    f = __fmaf_##mode(__fadd_##mode(f, f), __fmul_##mode(f, f), __fdiv_##mode(__frcp_##mode(f), __fsqrt_##mode(f))); \
    d = __fma_##mode(__dsub_##mode(d, f), __ddiv_##mode(d, f), __dsqrt_##mode(d));                               \
    n += __float2int_##mode(f) + __float2uint_##mode(f) + __float2ll_##mode(f) + __float2ull_##mode(f);          \
    n += __double2int_##mode(d) + __double2uint_##mode(d) + __double2ll_##mode(d) + __double2ull_##mode(d);      \
    f += __int2float_##mode(n) + __double2float_##mode(__ll2double_##mode(n));

__global__ void float_intrinsics(float *p, double d, int n) {
    float f = p[threadIdx.x], g;
    f += __sinf(f) + __cosf(f) + __tanf(f) + __expf(f) + __exp10f(f) + __logf(f) + __log2f(f) + __log10f(f);
    f += __powf(f, 3) + __fdividef(f, 3) + fdividef(f, 3) + __saturatef(f) + __frsqrt_rn(f);
    __sincosf(f, &f, &g);
    ROUNDED(rn) ROUNDED(rz) ROUNDED(ru) ROUNDED(rd)
    d += __hiloint2double(__double2hiint(d), __double2loint(d) + __float_as_int(f));
    p[threadIdx.x] = f + g + d + __uint_as_float(n);
}

__global__ void integer_intrinsics(uint32_t *p, int64_t wide, size_t size) {
    unsigned u = p[threadIdx.x];
    int n = p[0];
    u += min(n, 1) + max(u, n) + umin(u, 2) + min(wide, 3L) + max(size, size_t(4)) + llmax(wide, 5) + std::min(n, 6);
    u += min(1.0f * n, 2.0) + abs(n) + llabs(wide) + __sad(n, 1, u) + __usad(u, 1, u);
    u += __clz(n) + __clzll(wide) + __ffs(n) + __ffsll(wide) + __popc(u) + __popcll(wide) + __brev(u) + __brevll(wide);
    u += __byte_perm(u, n, 0x3210) + __funnelshift_l(u, n, 3) + __funnelshift_rc(u, n, n) + __dp4a(n, n, n);
    u += __mul24(n, n) + __umul24(u, u) + __mulhi(n, n) + __umulhi(u, u) + __mul64hi(wide, n) + __umul64hi(wide, u);
    u += __hadd(n, 1) + __rhadd(n, 1) + __uhadd(u, 1) + __urhadd(u, 1);
#ifndef __HIPCC__
    bool high, low;
    u += __vadd2(u, n) + __vsub4(u, n) + __vaddss2(u, n) + __vsubus4(u, n) + __vavgs2(u, n) + __vhaddu4(u, n);
    u += __vabs2(u) + __vabsss4(u) + __vneg4(u) + __vsads2(u, n) + __vsadu4(u, n) + __vmins4(u, n) + __vmaxu2(u, n);
    u += __vcmpeq4(u, n) + __vcmpne2(u, n) + __vcmplts2(u, n) + __vsetleu4(u, n) + __vsetgts4(u, n) + __vsetgeu2(u, n);
    u += __vimax3_s32(n, 1, u) + __vimin3_s16x2_relu(u, n, 1) + __viaddmax_u32(u, n, 1) + __viaddmin_u16x2(u, n, 1);
    u += __vimax_s32_relu(n, u) + __vibmax_s32(n, u, &low);
    u += __vibmin_u16x2(u, n, &high, &low);
    u += high + low;
#endif
    p[threadIdx.x] = u;
}
