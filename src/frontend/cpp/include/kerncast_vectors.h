// The vector types such as `float4`, their `make_` functions, and `dim3`.
#pragma once

#ifdef __HIPCC__

// HIP's vectors are instances of one template, and they have constructors.
template <class _Tp, unsigned _Lanes> struct HIP_vector_type;
template <class _Tp> struct HIP_vector_type<_Tp, 1> {
    typedef _Tp value_type;
    _Tp x;
    HIP_vector_type() = default;
    constexpr HIP_vector_type(_Tp __x) : x(__x) {}
};
template <class _Tp> struct __align__(2 * sizeof(_Tp)) HIP_vector_type<_Tp, 2> {
    typedef _Tp value_type;
    _Tp x, y;
    HIP_vector_type() = default;
    constexpr HIP_vector_type(_Tp __all) : x(__all), y(__all) {}
    template <class _Xp, class _Yp> constexpr HIP_vector_type(_Xp __x, _Yp __y) : x(__x), y(__y) {}
};
template <class _Tp> struct HIP_vector_type<_Tp, 3> {
    typedef _Tp value_type;
    _Tp x, y, z;
    HIP_vector_type() = default;
    constexpr HIP_vector_type(_Tp __all) : x(__all), y(__all), z(__all) {}
    template <class _Xp, class _Yp, class _Zp>
    constexpr HIP_vector_type(_Xp __x, _Yp __y, _Zp __z) : x(__x), y(__y), z(__z) {}
};
template <class _Tp> struct __align__(4 * sizeof(_Tp)) HIP_vector_type<_Tp, 4> {
    typedef _Tp value_type;
    _Tp x, y, z, w;
    HIP_vector_type() = default;
    constexpr HIP_vector_type(_Tp __all) : x(__all), y(__all), z(__all), w(__all) {}
    template <class _Xp, class _Yp, class _Zp, class _Wp>
    constexpr HIP_vector_type(_Xp __x, _Yp __y, _Zp __z, _Wp __w) : x(__x), y(__y), z(__z), w(__w) {}
};

#define __KC_VECTOR_TYPES(__name, __lane, __align2, __align4) \
    typedef HIP_vector_type<__lane, 1> __name##1;             \
    typedef HIP_vector_type<__lane, 2> __name##2;             \
    typedef HIP_vector_type<__lane, 3> __name##3;             \
    typedef HIP_vector_type<__lane, 4> __name##4;

#else

#define __KC_VECTOR_TYPES(__name, __lane, __align2, __align4) \
    struct __name##1 { __lane x; };                           \
    struct __align__(__align2) __name##2 { __lane x, y; };    \
    struct __name##3 { __lane x, y, z; };                     \
    struct __align__(__align4) __name##4 { __lane x, y, z, w; };

#endif

#define __KC_VECTORS(__name, __lane, __align2, __align4)                                                \
    __KC_VECTOR_TYPES(__name, __lane, __align2, __align4)                                               \
    constexpr __name##1 make_##__name##1(__lane __x) { return {__x}; }                                  \
    constexpr __name##2 make_##__name##2(__lane __x, __lane __y) { return {__x, __y}; }                 \
    constexpr __name##3 make_##__name##3(__lane __x, __lane __y, __lane __z) { return {__x, __y, __z}; } \
    constexpr __name##4 make_##__name##4(__lane __x, __lane __y, __lane __z, __lane __w) { return {__x, __y, __z, __w}; }

__KC_VECTORS(char, signed char, 2, 4)
__KC_VECTORS(uchar, unsigned char, 2, 4)
__KC_VECTORS(short, short, 4, 8)
__KC_VECTORS(ushort, unsigned short, 4, 8)
__KC_VECTORS(int, int, 8, 16)
__KC_VECTORS(uint, unsigned, 8, 16)
__KC_VECTORS(long, long, 16, 16)
__KC_VECTORS(ulong, unsigned long, 16, 16)
__KC_VECTORS(longlong, long long, 16, 16)
__KC_VECTORS(ulonglong, unsigned long long, 16, 16)
__KC_VECTORS(float, float, 8, 16)
__KC_VECTORS(double, double, 16, 16)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned __x = 1, unsigned __y = 1, unsigned __z = 1) : x(__x), y(__y), z(__z) {}
    constexpr dim3(uint3 __v) : x(__v.x), y(__v.y), z(__v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};
