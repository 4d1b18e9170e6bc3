// The operators and functions on vectors that programs take from helper_math.h of the CUDA samples.
#pragma once

// Each writes a formula once for each lane of a vector.
#define __KC_LANES_2(__formula, __with) __formula(__with, x), __formula(__with, y)
#define __KC_LANES_3(__formula, __with) __KC_LANES_2(__formula, __with), __formula(__with, z)
#define __KC_LANES_4(__formula, __with) __KC_LANES_3(__formula, __with), __formula(__with, w)

#define __KC_OF_VECTORS(__op, __lane) __a.__lane __op __b.__lane
#define __KC_OF_VECTOR_AND_NUMBER(__op, __lane) __a.__lane __op __b
#define __KC_OF_NUMBER_AND_VECTOR(__op, __lane) __a __op __b.__lane
#define __KC_OF_ONE(__function, __lane) __function(__a.__lane)
#define __KC_OF_TWO(__function, __lane) __function(__a.__lane, __b.__lane)
#define __KC_OF_THREE(__function, __lane) __function(__a.__lane, __b.__lane, __c.__lane)
#define __KC_OF_BOUNDS(__function, __lane) __function(__a.__lane, __b, __c)
#define __KC_OF_NUMBER(__number, __lane) __number

#define __KC_HELPER_OPERATOR(_Tp, _Vp, __lanes, __op, __assign)                                           \
    constexpr _Vp operator __op(_Vp __a, _Vp __b) { return {__lanes(__KC_OF_VECTORS, __op)}; }            \
    constexpr _Vp operator __op(_Vp __a, _Tp __b) { return {__lanes(__KC_OF_VECTOR_AND_NUMBER, __op)}; }  \
    constexpr _Vp operator __op(_Tp __a, _Vp __b) { return {__lanes(__KC_OF_NUMBER_AND_VECTOR, __op)}; }  \
    constexpr void operator __assign(_Vp &__a, _Vp __b) { __a = __a __op __b; }                           \
    constexpr void operator __assign(_Vp &__a, _Tp __b) { __a = __a __op __b; }

#define __KC_HELPER_CONVERSION(_Tp, _Vp, _From, __lanes) \
    constexpr _Vp make_##_Vp(_From __a) { return {__lanes(__KC_OF_ONE, (_Tp))}; }

#define __KC_HELPERS(_Tp, _Vp, __lanes)                                                             \
    __KC_HELPER_OPERATOR(_Tp, _Vp, __lanes, +, +=)                                                  \
    __KC_HELPER_OPERATOR(_Tp, _Vp, __lanes, -, -=)                                                  \
    __KC_HELPER_OPERATOR(_Tp, _Vp, __lanes, *, *=)                                                  \
    constexpr _Vp make_##_Vp(_Tp __a) { return {__lanes(__KC_OF_NUMBER, __a)}; }                    \
    __KC_INLINE _Tp dot(_Vp __a, _Vp __b) { return __kc_sum(__lanes(__KC_OF_VECTORS, *)); }         \
    __KC_INLINE _Vp clamp(_Vp __a, _Tp __b, _Tp __c) { return {__lanes(__KC_OF_BOUNDS, clamp)}; }   \
    __KC_INLINE _Vp clamp(_Vp __a, _Vp __b, _Vp __c) { return {__lanes(__KC_OF_THREE, clamp)}; }

#define __KC_HELPER_1(_Vp, __lanes, __name) __KC_INLINE _Vp __name(_Vp __a) { return {__lanes(__KC_OF_ONE, __name)}; }
#define __KC_HELPER_2(_Vp, __lanes, __name) __KC_INLINE _Vp __name(_Vp __a, _Vp __b) { return {__lanes(__KC_OF_TWO, __name)}; }

#define __KC_HELPERS_OF_WIDTH(_Floats, _Ints, _Uints, __lanes)                                      \
    __KC_HELPERS(float, _Floats, __lanes)                                                           \
    __KC_HELPERS(int, _Ints, __lanes)                                                               \
    __KC_HELPERS(unsigned, _Uints, __lanes)                                                         \
    __KC_HELPER_OPERATOR(float, _Floats, __lanes, /, /=)                                            \
    constexpr _Floats operator-(_Floats __a) { return {__lanes(__KC_OF_ONE, -)}; }                  \
    constexpr _Ints operator-(_Ints __a) { return {__lanes(__KC_OF_ONE, -)}; }                      \
    __KC_HELPER_CONVERSION(float, _Floats, _Ints, __lanes)                                          \
    __KC_HELPER_CONVERSION(float, _Floats, _Uints, __lanes)                                         \
    __KC_HELPER_CONVERSION(int, _Ints, _Floats, __lanes)                                            \
    __KC_HELPER_CONVERSION(int, _Ints, _Uints, __lanes)                                             \
    __KC_HELPER_CONVERSION(unsigned, _Uints, _Ints, __lanes)                                        \
    __KC_HELPER_1(_Floats, __lanes, fabs)                                                           \
    __KC_HELPER_1(_Floats, __lanes, floorf)                                                         \
    __KC_HELPER_1(_Floats, __lanes, fracf)                                                          \
    __KC_HELPER_1(_Ints, __lanes, abs)                                                              \
    __KC_HELPER_2(_Floats, __lanes, fminf)                                                          \
    __KC_HELPER_2(_Floats, __lanes, fmaxf)                                                          \
    __KC_HELPER_2(_Floats, __lanes, fmodf)                                                          \
    __KC_HELPER_2(_Ints, __lanes, min)                                                              \
    __KC_HELPER_2(_Ints, __lanes, max)                                                              \
    __KC_HELPER_2(_Uints, __lanes, min)                                                             \
    __KC_HELPER_2(_Uints, __lanes, max)                                                             \
    __KC_INLINE float length(_Floats __a) { return __cl_sqrt(dot(__a, __a)); }                      \
    __KC_INLINE _Floats normalize(_Floats __a) { return __a * __cl_rsqrt(dot(__a, __a)); }          \
    __KC_INLINE _Floats lerp(_Floats __a, _Floats __b, float __t) { return __a + __t * (__b - __a); } \
    __KC_INLINE _Floats smoothstep(_Floats __a, _Floats __b, _Floats __c) { return {__lanes(__KC_OF_THREE, smoothstep)}; }

template <class... _Terms> constexpr auto __kc_sum(_Terms... __terms) { return (... + __terms); }

__KC_PURE int __cl_clamp(int, int, int);
__KC_PURE unsigned __cl_clamp(unsigned, unsigned, unsigned);
__KC_INLINE float clamp(float __v, float __low, float __high) { return __cl_clamp(__v, __low, __high); }
__KC_INLINE int clamp(int __v, int __low, int __high) { return __cl_clamp(__v, __low, __high); }
__KC_INLINE unsigned clamp(unsigned __v, unsigned __low, unsigned __high) { return __cl_clamp(__v, __low, __high); }
__KC_INLINE float fracf(float __v) { return __v - __cl_floor(__v); }
__KC_INLINE float lerp(float __from, float __to, float __share) { return __from + __share * (__to - __from); }
__KC_INLINE float smoothstep(float __low, float __high, float __v) {
    float __share = __cl_clamp((__v - __low) / (__high - __low), 0.0f, 1.0f);
    return __share * __share * (3 - 2 * __share);
}

__KC_HELPERS_OF_WIDTH(float2, int2, uint2, __KC_LANES_2)
__KC_HELPERS_OF_WIDTH(float3, int3, uint3, __KC_LANES_3)
__KC_HELPERS_OF_WIDTH(float4, int4, uint4, __KC_LANES_4)

// A vector may be made from one with a lane more or a lane less.
#define __KC_HELPER_RESIZING(_Tp)                                                                   \
    constexpr _Tp##2 make_##_Tp##2(_Tp##3 __a) { return {__a.x, __a.y}; }                           \
    constexpr _Tp##3 make_##_Tp##3(_Tp##4 __a) { return {__a.x, __a.y, __a.z}; }                    \
    constexpr _Tp##3 make_##_Tp##3(_Tp##2 __a, _Tp __z = 0) { return {__a.x, __a.y, __z}; }         \
    constexpr _Tp##4 make_##_Tp##4(_Tp##3 __a, _Tp __w = 0) { return {__a.x, __a.y, __a.z, __w}; }
__KC_HELPER_RESIZING(float)
__KC_HELPER_RESIZING(int)
__KC_HELPER_RESIZING(uint)

__KC_INLINE float3 reflect(float3 __ray, float3 __normal) { return __ray - 2 * dot(__normal, __ray) * __normal; }
__KC_INLINE float3 cross(float3 __a, float3 __b) {
    return {__a.y * __b.z - __a.z * __b.y, __a.z * __b.x - __a.x * __b.z, __a.x * __b.y - __a.y * __b.x};
}
