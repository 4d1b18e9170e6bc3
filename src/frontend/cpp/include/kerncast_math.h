// The functions of <math.h> and <cmath>, in the global namespace and in `std`.
#pragma once

// With -use_fast_math, nvcc replaces some single-precision functions by the hardware's approximations.
#ifdef __USE_FAST_MATH__
#define __KC_FAST(__name) __cl_native_##__name
#define __KC_FAST_POW __cl_native_powr
#else
#define __KC_FAST(__name) __cl_##__name
#define __KC_FAST_POW __cl_pow
#endif

__KC_PURE float __cl_native_sin(float);
__KC_PURE float __cl_native_cos(float);
__KC_PURE float __cl_native_tan(float);
__KC_PURE float __cl_native_exp(float);
__KC_PURE float __cl_native_exp2(float);
__KC_PURE float __cl_native_exp10(float);
__KC_PURE float __cl_native_log(float);
__KC_PURE float __cl_native_log2(float);
__KC_PURE float __cl_native_log10(float);
__KC_PURE float __cl_native_recip(float);
__KC_PURE float __cl_native_powr(float, float);
__KC_PURE float __cl_native_divide(float, float);

#define __KC_IN_STD(__name) namespace std { using ::__name; using ::__name##f; }

// A function of one number has four forms: `sinf`, and `sin` of a float, of a double and of an integer.
#define __KC_UNARY_AS(__name, __single, __double)                      \
    __KC_INLINE float __name##f(float __x) { return __single(__x); }   \
    __KC_INLINE float __name(float __x) { return __single(__x); }      \
    __KC_INLINE double __name(double __x) { return __double(__x); }    \
    template <class _Tp> __device__ __kc_double<_Tp> __name(_Tp __x) { return __double((double)__x); }

#define __KC_UNARY_BUILTIN(__name)       \
    __KC_PURE float __cl_##__name(float); \
    __KC_PURE double __cl_##__name(double);

#define __KC_UNARY(__name) __KC_UNARY_BUILTIN(__name) __KC_UNARY_AS(__name, __cl_##__name, __cl_##__name)
#define __KC_STD_UNARY(__name) __KC_UNARY(__name) __KC_IN_STD(__name)
#define __KC_FAST_UNARY(__name) __KC_UNARY_BUILTIN(__name) __KC_UNARY_AS(__name, __KC_FAST(__name), __cl_##__name)

__KC_FAST_UNARY(sin) __KC_IN_STD(sin)
__KC_FAST_UNARY(cos) __KC_IN_STD(cos)
__KC_FAST_UNARY(tan) __KC_IN_STD(tan)
__KC_FAST_UNARY(exp) __KC_IN_STD(exp)
__KC_FAST_UNARY(log) __KC_IN_STD(log)
__KC_FAST_UNARY(log2) __KC_IN_STD(log2)
__KC_FAST_UNARY(log10) __KC_IN_STD(log10)
__KC_FAST_UNARY(exp10)
__KC_STD_UNARY(asin)
__KC_STD_UNARY(acos)
__KC_STD_UNARY(atan)
__KC_STD_UNARY(sinh)
__KC_STD_UNARY(cosh)
__KC_STD_UNARY(tanh)
__KC_STD_UNARY(asinh)
__KC_STD_UNARY(acosh)
__KC_STD_UNARY(atanh)
__KC_STD_UNARY(exp2)
__KC_STD_UNARY(expm1)
__KC_STD_UNARY(log1p)
__KC_STD_UNARY(logb)
__KC_STD_UNARY(sqrt)
__KC_STD_UNARY(cbrt)
__KC_STD_UNARY(erf)
__KC_STD_UNARY(erfc)
__KC_STD_UNARY(lgamma)
__KC_STD_UNARY(tgamma)
__KC_STD_UNARY(fabs)
__KC_STD_UNARY(floor)
__KC_STD_UNARY(ceil)
__KC_STD_UNARY(round)
__KC_STD_UNARY(trunc)
__KC_STD_UNARY(rint)
__KC_UNARY_AS(nearbyint, __cl_rint, __cl_rint) __KC_IN_STD(nearbyint)
__KC_UNARY(rsqrt)
__KC_UNARY(sinpi)
__KC_UNARY(cospi)

#define __KC_BINARY_AS(__name, __single)                                               \
    __KC_PURE float __cl_##__name(float, float);                                       \
    __KC_PURE double __cl_##__name(double, double);                                    \
    __KC_INLINE float __name##f(float __x, float __y) { return __single(__x, __y); }   \
    __KC_INLINE float __name(float __x, float __y) { return __single(__x, __y); }      \
    __KC_INLINE double __name(double __x, double __y) { return __cl_##__name(__x, __y); } \
    template <class _Tp, class _Up> __device__ __kc_double<_Tp, _Up> __name(_Tp __x, _Up __y) { \
        return __cl_##__name((double)__x, (double)__y);                                \
    }
#define __KC_BINARY(__name) __KC_BINARY_AS(__name, __cl_##__name) __KC_IN_STD(__name)

__KC_BINARY(atan2)
__KC_BINARY(copysign)
__KC_BINARY(fdim)
__KC_BINARY(fmax)
__KC_BINARY(fmin)
__KC_BINARY(fmod)
__KC_BINARY(hypot)
__KC_BINARY(nextafter)
__KC_BINARY(remainder)

__KC_BINARY_AS(pow, __KC_FAST_POW)
__KC_PURE float __cl_pown(float, int);
__KC_PURE double __cl_pown(double, int);
__KC_INLINE float pow(float __x, int __n) { return __cl_pown(__x, __n); }
__KC_INLINE double pow(double __x, int __n) { return __cl_pown(__x, __n); }
__KC_IN_STD(pow)

// The functions with other parameters have three forms. `__each` writes one of them.
#define __KC_FORMS(__each, __name, __builtin) \
    __each(float, __name##f, __builtin) __each(float, __name, __builtin) __each(double, __name, __builtin)

#define __KC_FUSED(_Fp, __name, __builtin) \
    __KC_INLINE _Fp __name(_Fp __x, _Fp __y, _Fp __z) { return __builtin(__x, __y, __z); }
__KC_PURE float __cl_fma(float, float, float);
__KC_PURE double __cl_fma(double, double, double);
__KC_FORMS(__KC_FUSED, fma, __cl_fma)
template <class _Tp, class _Up, class _Vp> __device__ __kc_double<_Tp, _Up, _Vp> fma(_Tp __x, _Up __y, _Vp __z) {
    return __cl_fma((double)__x, (double)__y, (double)__z);
}
__KC_IN_STD(fma)

#define __KC_SCALE(_Fp, __name, __builtin) __KC_INLINE _Fp __name(_Fp __x, int __n) { return __builtin(__x, __n); }
__KC_PURE float __cl_ldexp(float, int);
__KC_PURE double __cl_ldexp(double, int);
__KC_FORMS(__KC_SCALE, ldexp, __cl_ldexp)
template <class _Tp> __device__ __kc_double<_Tp> ldexp(_Tp __x, int __n) { return __cl_ldexp((double)__x, __n); }
__KC_IN_STD(ldexp)
__KC_FORMS(__KC_SCALE, scalbn, __cl_ldexp) __KC_IN_STD(scalbn)
__KC_FORMS(__KC_SCALE, scalbln, __cl_ldexp) __KC_IN_STD(scalbln)

// These give an integer.
#define __KC_TO_INTEGER(__result, __name, __builtin)                                         \
    __KC_INLINE __result __name##f(float __x) { return __builtin(__x); }                     \
    __KC_INLINE __result __name(double __x) { return __builtin(__x); }                       \
    template <class _Tp> __device__ __kc_if<__is_same(_Tp, float), __result> __name(_Tp __x) { return __builtin(__x); } \
    __KC_IN_STD(__name)
__KC_PURE int __cl_ilogb(float);
__KC_PURE int __cl_ilogb(double);
__KC_TO_INTEGER(int, ilogb, __cl_ilogb)
__KC_TO_INTEGER(long, lrint, __cl_rint)
__KC_TO_INTEGER(long, lround, __cl_round)
__KC_TO_INTEGER(long long, llrint, __cl_rint)
__KC_TO_INTEGER(long long, llround, __cl_round)

// These give a second result through a pointer.
#define __KC_FREXP(_Fp, __name, __builtin) __KC_INLINE _Fp __name(_Fp __x, int *__n) { return __builtin(__x, __n); }
__device__ float __cl_frexp(float, int *);
__device__ double __cl_frexp(double, int *);
__KC_FORMS(__KC_FREXP, frexp, __cl_frexp) __KC_IN_STD(frexp)

#define __KC_MODF(_Fp, __name, __builtin) __KC_INLINE _Fp __name(_Fp __x, _Fp *__whole) { return __builtin(__x, __whole); }
__device__ float __cl_modf(float, float *);
__device__ double __cl_modf(double, double *);
__KC_FORMS(__KC_MODF, modf, __cl_modf) __KC_IN_STD(modf)

#define __KC_REMQUO(_Fp, __name, __builtin) \
    __KC_INLINE _Fp __name(_Fp __x, _Fp __y, int *__quotient) { return __builtin(__x, __y, __quotient); }
__device__ float __cl_remquo(float, float, int *);
__device__ double __cl_remquo(double, double, int *);
__KC_FORMS(__KC_REMQUO, remquo, __cl_remquo) __KC_IN_STD(remquo)

__device__ float __cl_sincos(float, float *);
__device__ double __cl_sincos(double, double *);
__KC_INLINE void __sincosf(float __x, float *__sine, float *__cosine) {
    *__sine = __cl_native_sin(__x);
    *__cosine = __cl_native_cos(__x);
}
#ifdef __USE_FAST_MATH__
#define __KC_SINCOSF __sincosf(__x, __sine, __cosine)
#else
#define __KC_SINCOSF *__sine = __cl_sincos(__x, __cosine)
#endif
__KC_INLINE void sincosf(float __x, float *__sine, float *__cosine) { __KC_SINCOSF; }
__KC_INLINE void sincos(float __x, float *__sine, float *__cosine) { __KC_SINCOSF; }
__KC_INLINE void sincos(double __x, double *__sine, double *__cosine) { *__sine = __cl_sincos(__x, __cosine); }

#define __KC_SINCOSPI(_Fp, __name, __builtin) \
    __KC_INLINE void __name(_Fp __x, _Fp *__sine, _Fp *__cosine) { *__sine = __builtin(__x * (_Fp)M_PI, __cosine); }
__KC_FORMS(__KC_SINCOSPI, sincospi, __cl_sincos)

// The classes of numbers.
#define __KC_CLASS(__name)                                                  \
    __KC_PURE int __cl_##__name(float);                                     \
    __KC_PURE int __cl_##__name(double);                                    \
    __KC_INLINE bool __name(float __x) { return __cl_##__name(__x); }       \
    __KC_INLINE bool __name(double __x) { return __cl_##__name(__x); }      \
    template <class _Tp, class = __kc_double<_Tp>> __device__ bool __name(_Tp __x) { return __cl_##__name((double)__x); } \
    namespace std { using ::__name; }
__KC_CLASS(isnan)
__KC_CLASS(isinf)
__KC_CLASS(isfinite)
__KC_CLASS(isnormal)
__KC_CLASS(signbit)
__KC_INLINE int __isnanf(float __x) { return __cl_isnan(__x); }
__KC_INLINE int __isnan(double __x) { return __cl_isnan(__x); }
__KC_INLINE int __isinff(float __x) { return __cl_isinf(__x); }
__KC_INLINE int __isinf(double __x) { return __cl_isinf(__x); }
__KC_INLINE int __finitef(float __x) { return __cl_isfinite(__x); }
__KC_INLINE int __finite(double __x) { return __cl_isfinite(__x); }
__KC_INLINE int __signbitf(float __x) { return __cl_signbit(__x); }
__KC_INLINE int __signbit(double __x) { return __cl_signbit(__x); }

__KC_INLINE float nanf(const char *) { return __builtin_nanf(""); }
__KC_INLINE double nan(const char *) { return __builtin_nan(""); }
__KC_IN_STD(nan)
