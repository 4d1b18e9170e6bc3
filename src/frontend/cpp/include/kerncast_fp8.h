// The 8-bit floating-point formats, which only store and convert. A conversion is counted as one instruction.
#pragma once

#include "kerncast_bfloat16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

// The analysis does not follow the value of a saturating conversion, so any encoding will do.
__KC_PURE unsigned char __cl_convert_uchar_sat(float);
__KC_INLINE unsigned __kc_to_fp8(float __v) { return __cl_convert_uchar_sat(__v); }
template <class _Pair> __device__ unsigned __kc_to_fp8x2(_Pair __v) { return __kc_to_fp8(__v.x) | __kc_to_fp8(__v.y) << 8; }
__KC_INLINE float __kc_from_fp8(unsigned char __bits) { return __bits; }

#define __KC_FP8(__format)                                                                                        \
    struct __nv_fp8_##__format {                                                                                  \
        __nv_fp8_storage_t __x;                                                                                   \
        __nv_fp8_##__format() = default;                                                                          \
        template <class _Tp> __device__ explicit __nv_fp8_##__format(_Tp __v) : __x(__kc_to_fp8((float)__v)) {}   \
        template <class _Tp, class = __kc_double<_Tp>> __device__ explicit operator _Tp() const { return __kc_from_fp8(__x); } \
        __device__ explicit operator float() const { return __kc_from_fp8(__x); }                                 \
    };                                                                                                            \
    struct __nv_fp8x2_##__format {                                                                                \
        __nv_fp8x2_storage_t __x;                                                                                 \
        __nv_fp8x2_##__format() = default;                                                                        \
        template <class _Pair> __device__ explicit __nv_fp8x2_##__format(_Pair __v) : __x(__kc_to_fp8x2(__v)) {}  \
        __device__ explicit operator float2() const { return {__kc_from_fp8(__x), __kc_from_fp8(__x >> 8)}; }     \
        __device__ explicit operator __half2() const { return {__kc_from_fp8(__x), __kc_from_fp8(__x >> 8)}; }    \
    };                                                                                                            \
    struct __nv_fp8x4_##__format {                                                                                \
        __nv_fp8x4_storage_t __x;                                                                                 \
        __nv_fp8x4_##__format() = default;                                                                        \
        template <class _Pair> __device__ explicit __nv_fp8x4_##__format(_Pair __low, _Pair __high)               \
            : __x(__kc_to_fp8x2(__low) | __kc_to_fp8x2(__high) << 16) {}                                          \
        template <class _Quad> __device__ explicit __nv_fp8x4_##__format(_Quad __v)                               \
            : __nv_fp8x4_##__format(make_float2(__v.x, __v.y), make_float2(__v.z, __v.w)) {}                      \
        __device__ explicit operator float4() const {                                                             \
            return {__kc_from_fp8(__x), __kc_from_fp8(__x >> 8), __kc_from_fp8(__x >> 16), __kc_from_fp8(__x >> 24)}; \
        }                                                                                                         \
    };

__KC_FP8(e4m3)
__KC_FP8(e5m2)

#define __KC_TO_FP8(__one, __two, __from, __from_pair, _Np, _Pair)                                          \
    __KC_INLINE __nv_fp8_storage_t __one(__from __v, __nv_saturation_t, __nv_fp8_interpretation_t) {        \
        return __kc_to_fp8(_Np(__v));                                                                       \
    }                                                                                                       \
    __KC_INLINE __nv_fp8x2_storage_t __two(__from_pair __v, __nv_saturation_t, __nv_fp8_interpretation_t) { \
        return __kc_to_fp8x2(_Pair(__v));                                                                   \
    }
__KC_TO_FP8(__nv_cvt_float_to_fp8, __nv_cvt_float2_to_fp8x2, float, float2, float, float2)
__KC_TO_FP8(__nv_cvt_double_to_fp8, __nv_cvt_double2_to_fp8x2, double, double2, double, double2)
__KC_TO_FP8(__nv_cvt_halfraw_to_fp8, __nv_cvt_halfraw2_to_fp8x2, __half_raw, __half2_raw, __half, __half2)
__KC_TO_FP8(__nv_cvt_bfloat16raw_to_fp8, __nv_cvt_bfloat16raw2_to_fp8x2, __nv_bfloat16_raw, __nv_bfloat162_raw,
            __nv_bfloat16, __nv_bfloat162)

__KC_INLINE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t __bits, __nv_fp8_interpretation_t) {
    return __half(__kc_from_fp8(__bits));
}
__KC_INLINE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t __bits, __nv_fp8_interpretation_t) {
    return __half2(__kc_from_fp8(__bits), __kc_from_fp8(__bits >> 8));
}

#ifdef __HIPCC__
#define __KC_HIP_FP8(__name) typedef __nv_##__name __hip_##__name, __hip_##__name##_fnuz;
__KC_HIP_FP8(fp8_e4m3)
__KC_HIP_FP8(fp8_e5m2)
__KC_HIP_FP8(fp8x2_e4m3)
__KC_HIP_FP8(fp8x2_e5m2)
__KC_HIP_FP8(fp8x4_e4m3)
__KC_HIP_FP8(fp8x4_e5m2)
#endif
