// The complex numbers of cuComplex.h and hip_complex.h.
#pragma once

#define __KC_C_COMPLEX(__api, _Cp, _Vp, _Fp, __f)                                                               \
    typedef _Vp _Cp;                                                                                            \
    constexpr _Cp make_##_Cp(_Fp __x, _Fp __y) { return {__x, __y}; }                     \
    constexpr _Fp __api##Creal##__f(_Cp __a) { return __a.x; }                                                  \
    constexpr _Fp __api##Cimag##__f(_Cp __a) { return __a.y; }                                                  \
    constexpr _Cp __api##Conj##__f(_Cp __a) { return {__a.x, -__a.y}; }                                         \
    constexpr _Cp __api##Cadd##__f(_Cp __a, _Cp __b) { return {__a.x + __b.x, __a.y + __b.y}; }                 \
    constexpr _Cp __api##Csub##__f(_Cp __a, _Cp __b) { return {__a.x - __b.x, __a.y - __b.y}; }                 \
    constexpr _Cp __api##Cmul##__f(_Cp __a, _Cp __b) {                                                          \
        return {__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x};                                  \
    }                                                                                                           \
    constexpr _Cp __api##Cfma##__f(_Cp __a, _Cp __b, _Cp __c) {                                                 \
        return {__c.x + __a.x * __b.x - __a.y * __b.y, __c.y + __a.x * __b.y + __a.y * __b.x};                  \
    }                                                                                                           \
    constexpr _Fp __api##Csqabs##__f(_Cp __a) { return __a.x * __a.x + __a.y * __a.y; }                         \
    constexpr _Cp __api##Cdiv##__f(_Cp __a, _Cp __b) {                                                          \
        _Fp __scale = 1 / __api##Csqabs##__f(__b);                                                              \
        _Cp __product = __api##Cmul##__f(__a, __api##Conj##__f(__b));                                           \
        return {__product.x * __scale, __product.y * __scale};                                                  \
    }                                                                                                           \
    __KC_INLINE _Fp __api##Cabs##__f(_Cp __a) { return __cl_hypot(__a.x, __a.y); }

#define __KC_C_COMPLEXES(__api)                                                                                 \
    __KC_C_COMPLEX(__api, __api##FloatComplex, float2, float, f)                                                \
    __KC_C_COMPLEX(__api, __api##DoubleComplex, double2, double, )                                              \
    typedef float2 __api##Complex;                                                                              \
    constexpr float2 make_##__api##Complex(float __x, float __y) { return {__x, __y}; }   \
    constexpr double2 __api##ComplexFloatToDouble(float2 __a) { return {__a.x, __a.y}; }                        \
    constexpr float2 __api##ComplexDoubleToFloat(double2 __a) { return {(float)__a.x, (float)__a.y}; }          \
    typedef float __api##fftReal;                                                                               \
    typedef double __api##fftDoubleReal;                                                                        \
    typedef float2 __api##fftComplex;                                                                           \
    typedef double2 __api##fftDoubleComplex;

#ifdef __HIPCC__
__KC_C_COMPLEXES(hip)
#else
__KC_C_COMPLEXES(cu)
#endif
