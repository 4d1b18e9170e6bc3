// The math functions that CUDA has and OpenCL lacks.
#pragma once

// Both precisions of a function of `__x`. The formula may name the floating type as `_Fp`.
#define __KC_FORMULA(__name, ...)                                                                    \
    template <class _Fp> __device__ _Fp __kc_##__name(_Fp __x) { return __VA_ARGS__; }               \
    __KC_INLINE float __name##f(float __x) { return __kc_##__name(__x); }                            \
    __KC_INLINE double __name(double __x) { return __kc_##__name(__x); }                             \
    template <class _Tp> __device__ __kc_if<__is_same(_Tp, float), _Tp> __name(_Tp __x) { return __kc_##__name(__x); }

__KC_FORMULA(rcbrt, 1 / __cl_cbrt(__x))
__KC_FORMULA(normcdf, __cl_erfc(__x * _Fp(-M_SQRT1_2)) * _Fp(0.5))
__KC_FORMULA(erfcx, __cl_erfc(__x) * __cl_exp(__x * __x))

// The inverses of the error function and the Bessel functions have no formula in OpenCL's builtins. Each stands as
// one costly function whose value the analysis does not follow.
__KC_ROUGH(special_functions)
template <class _Fp> __device__ _Fp __kc_special_function(_Fp __x) {
    __kerncast_rough_special_functions();
    return __cl_tgamma(__x);
}
#define __KC_SPECIAL(__name)                                                        \
    __KC_INLINE float __name##f(float __x) { return __kc_special_function(__x); }   \
    __KC_INLINE double __name(double __x) { return __kc_special_function(__x); }
#define __KC_OVERLOADED_SPECIAL(__name) \
    __KC_SPECIAL(__name) __KC_INLINE float __name(float __x) { return __kc_special_function(__x); }

__KC_OVERLOADED_SPECIAL(erfinv)
__KC_OVERLOADED_SPECIAL(erfcinv)
__KC_OVERLOADED_SPECIAL(normcdfinv)
__KC_SPECIAL(cyl_bessel_i0)
__KC_SPECIAL(cyl_bessel_i1)
__KC_SPECIAL(j0)
__KC_SPECIAL(j1)
__KC_SPECIAL(y0)
__KC_SPECIAL(y1)

#define __KC_SPECIAL_MATH(_Fp, __f)                                                                            \
    __KC_INLINE _Fp jn##__f(int __n, _Fp __x) { return __kc_special_function(__x + __n); }                     \
    __KC_INLINE _Fp yn##__f(int __n, _Fp __x) { return __kc_special_function(__x + __n); }                     \
    __KC_INLINE _Fp rhypot##__f(_Fp __x, _Fp __y) { return __cl_rsqrt(__x * __x + __y * __y); }                \
    __KC_LENGTHS(_Fp, __f, norm, __cl_sqrt)                                                                    \
    __KC_LENGTHS(_Fp, __f, rnorm, __cl_rsqrt)

#define __KC_LENGTHS(_Fp, __f, __name, __root)                                                                 \
    __KC_INLINE _Fp __name##3d##__f(_Fp __x, _Fp __y, _Fp __z) { return __root(__x * __x + __y * __y + __z * __z); } \
    __KC_INLINE _Fp __name##4d##__f(_Fp __x, _Fp __y, _Fp __z, _Fp __w) {                                      \
        return __root(__x * __x + __y * __y + __z * __z + __w * __w);                                          \
    }                                                                                                          \
    __KC_INLINE _Fp __name##__f(int __count, const _Fp *__p) { return __root(__kc_sum_of_squares(__count, __p)); }

template <class _Fp> __device__ _Fp __kc_sum_of_squares(int __count, const _Fp *__p) {
    _Fp __sum = 0;
    for (int __i = 0; __i < __count; ++__i) __sum += __p[__i] * __p[__i];
    return __sum;
}

__KC_SPECIAL_MATH(float, f)
__KC_SPECIAL_MATH(double, )
