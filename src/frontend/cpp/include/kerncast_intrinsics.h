// The intrinsics on floating-point numbers: approximations, chosen roundings, conversions and reinterpretations.
#pragma once

__KC_INLINE float __sinf(float __x) { return __cl_native_sin(__x); }
__KC_INLINE float __cosf(float __x) { return __cl_native_cos(__x); }
__KC_INLINE float __tanf(float __x) { return __cl_native_tan(__x); }
__KC_INLINE float __tanhf(float __x) { return __cl_tanh(__x); }
__KC_INLINE float __expf(float __x) { return __cl_native_exp(__x); }
__KC_INLINE float __exp10f(float __x) { return __cl_native_exp10(__x); }
__KC_INLINE float __logf(float __x) { return __cl_native_log(__x); }
__KC_INLINE float __log2f(float __x) { return __cl_native_log2(__x); }
__KC_INLINE float __log10f(float __x) { return __cl_native_log10(__x); }
__KC_INLINE float __powf(float __x, float __y) { return __cl_native_powr(__x, __y); }
__KC_INLINE float __fdividef(float __x, float __y) { return __cl_native_divide(__x, __y); }
__KC_INLINE float __frsqrt_rn(float __x) { return __cl_rsqrt(__x); }
#ifdef __USE_FAST_MATH__
__KC_INLINE float fdividef(float __x, float __y) { return __cl_native_divide(__x, __y); }
#else
__KC_INLINE float fdividef(float __x, float __y) { return __x / __y; }
#endif

__KC_PURE float __cl_clamp(float, float, float);
__KC_INLINE float __saturatef(float __x) { return __cl_clamp(__x, 0.0f, 1.0f); }

// The direction of rounding does not change the cost of arithmetic.
#define __KC_ROUNDED_ARITHMETIC(_Fp, __prefix, __mode)                                 \
    __KC_INLINE _Fp __prefix##add_##__mode(_Fp __x, _Fp __y) { return __x + __y; }     \
    __KC_INLINE _Fp __prefix##sub_##__mode(_Fp __x, _Fp __y) { return __x - __y; }     \
    __KC_INLINE _Fp __prefix##mul_##__mode(_Fp __x, _Fp __y) { return __x * __y; }     \
    __KC_INLINE _Fp __prefix##div_##__mode(_Fp __x, _Fp __y) { return __x / __y; }     \
    __KC_INLINE _Fp __prefix##rcp_##__mode(_Fp __x) { return 1 / __x; }                \
    __KC_INLINE _Fp __prefix##sqrt_##__mode(_Fp __x) { return __cl_sqrt(__x); }

#define __KC_CAST(__to, __name, __from) __KC_INLINE __to __name(__from __x) { return __x; }

#define __KC_ROUNDED(__mode)                                  \
    __KC_ROUNDED_ARITHMETIC(float, __f, __mode)               \
    __KC_ROUNDED_ARITHMETIC(double, __d, __mode)              \
    __KC_FUSED(float, __fmaf_##__mode, __cl_fma)              \
    __KC_FUSED(float, __fmaf_ieee_##__mode, __cl_fma)         \
    __KC_FUSED(double, __fma_##__mode, __cl_fma)              \
    __KC_CAST(float, __double2float_##__mode, double)         \
    __KC_CAST(float, __int2float_##__mode, int)               \
    __KC_CAST(float, __uint2float_##__mode, unsigned)         \
    __KC_CAST(float, __ll2float_##__mode, long)               \
    __KC_CAST(float, __ull2float_##__mode, unsigned long)     \
    __KC_CAST(double, __ll2double_##__mode, long)             \
    __KC_CAST(double, __ull2double_##__mode, unsigned long)

__KC_ROUNDED(rn)
__KC_ROUNDED(rz)
__KC_ROUNDED(ru)
__KC_ROUNDED(rd)
__KC_CAST(double, __int2double_rn, int)
__KC_CAST(double, __uint2double_rn, unsigned)

// A conversion to an integer is a cast when it rounds towards zero, and else it is OpenCL's rounded conversion.
#define __KC_CONVERT(__to, __name, __from, __builtin) \
    __KC_PURE __to __builtin(__from);                 \
    __KC_INLINE __to __name(__from __x) { return __builtin(__x); }

#define __KC_CONVERSIONS(__from, __to, __cuda_name, __opencl_name)                                 \
    __KC_CAST(__to, __##__from##2##__cuda_name##_rz, __from)                                       \
    __KC_CONVERT(__to, __##__from##2##__cuda_name##_rn, __from, __cl_convert_##__opencl_name##_rte) \
    __KC_CONVERT(__to, __##__from##2##__cuda_name##_ru, __from, __cl_convert_##__opencl_name##_rtp) \
    __KC_CONVERT(__to, __##__from##2##__cuda_name##_rd, __from, __cl_convert_##__opencl_name##_rtn)

__KC_CONVERSIONS(float, int, int, int)
__KC_CONVERSIONS(float, unsigned, uint, uint)
__KC_CONVERSIONS(float, long long, ll, long)
__KC_CONVERSIONS(float, unsigned long long, ull, ulong)
__KC_CONVERSIONS(double, int, int, int)
__KC_CONVERSIONS(double, unsigned, uint, uint)
__KC_CONVERSIONS(double, long long, ll, long)
__KC_CONVERSIONS(double, unsigned long long, ull, ulong)

#define __KC_REINTERPRET(__to, __name, __from) __KC_INLINE __to __name(__from __x) { return __builtin_bit_cast(__to, __x); }
__KC_REINTERPRET(int, __float_as_int, float)
__KC_REINTERPRET(unsigned, __float_as_uint, float)
__KC_REINTERPRET(float, __int_as_float, int)
__KC_REINTERPRET(float, __uint_as_float, unsigned)
__KC_REINTERPRET(long long, __double_as_longlong, double)
__KC_REINTERPRET(double, __longlong_as_double, long long)
__KC_INLINE int __double2hiint(double __x) { return __double_as_longlong(__x) >> 32; }
__KC_INLINE int __double2loint(double __x) { return __double_as_longlong(__x); }
__KC_INLINE double __hiloint2double(int __high, int __low) { return __longlong_as_double(__kc_join(__high, __low)); }
