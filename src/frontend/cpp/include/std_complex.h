// <complex>. It also stands for the complex numbers of Thrust and libcu++, and has their alignment.
#pragma once

#include "std_library.h"

namespace std {

template <class _Fp> class __align__(2 * sizeof(_Fp)) complex {
    _Fp __re, __im;

public:
    typedef _Fp value_type;
    complex() = default;
    constexpr complex(_Fp __x, _Fp __y = 0) : __re(__x), __im(__y) {}
    template <class _Up> constexpr complex(const complex<_Up> &__other) : __re(__other.real()), __im(__other.imag()) {}
    constexpr _Fp real() const { return __re; }
    constexpr _Fp imag() const { return __im; }
    constexpr void real(_Fp __v) { __re = __v; }
    constexpr void imag(_Fp __v) { __im = __v; }

    friend constexpr complex operator+(complex __a) { return __a; }
    friend constexpr complex operator-(complex __a) { return {-__a.__re, -__a.__im}; }
    friend constexpr complex operator+(complex __a, complex __b) { return {__a.__re + __b.__re, __a.__im + __b.__im}; }
    friend constexpr complex operator+(complex __a, _Fp __b) { return {__a.__re + __b, __a.__im}; }
    friend constexpr complex operator+(_Fp __a, complex __b) { return __b + __a; }
    friend constexpr complex operator-(complex __a, complex __b) { return {__a.__re - __b.__re, __a.__im - __b.__im}; }
    friend constexpr complex operator-(complex __a, _Fp __b) { return {__a.__re - __b, __a.__im}; }
    friend constexpr complex operator-(_Fp __a, complex __b) { return {__a - __b.__re, -__b.__im}; }
    friend constexpr complex operator*(complex __a, complex __b) {
        return {__a.__re * __b.__re - __a.__im * __b.__im, __a.__re * __b.__im + __a.__im * __b.__re};
    }
    friend constexpr complex operator*(complex __a, _Fp __b) { return {__a.__re * __b, __a.__im * __b}; }
    friend constexpr complex operator*(_Fp __a, complex __b) { return __b * __a; }
    friend constexpr complex operator/(complex __a, _Fp __b) { return {__a.__re / __b, __a.__im / __b}; }
    friend constexpr complex operator/(complex __a, complex __b) {
        return __a * complex(__b.__re, -__b.__im) / (__b.__re * __b.__re + __b.__im * __b.__im);
    }
    friend constexpr bool operator==(complex __a, complex __b) { return __a.__re == __b.__re && __a.__im == __b.__im; }
    friend constexpr bool operator!=(complex __a, complex __b) { return !(__a == __b); }
    template <class _Up> constexpr complex &operator+=(const _Up &__b) { return *this = *this + __operand(__b); }
    template <class _Up> constexpr complex &operator-=(const _Up &__b) { return *this = *this - __operand(__b); }
    template <class _Up> constexpr complex &operator*=(const _Up &__b) { return *this = *this * __operand(__b); }
    template <class _Up> constexpr complex &operator/=(const _Up &__b) { return *this = *this / __operand(__b); }

private:
    static constexpr _Fp __operand(_Fp __b) { return __b; }
    static constexpr complex __operand(complex __b) { return __b; }
};

template <class _Fp> constexpr _Fp real(const complex<_Fp> &__z) { return __z.real(); }
template <class _Fp> constexpr _Fp imag(const complex<_Fp> &__z) { return __z.imag(); }
template <class _Fp> constexpr _Fp norm(const complex<_Fp> &__z) { return __z.real() * __z.real() + __z.imag() * __z.imag(); }
template <class _Fp> constexpr complex<_Fp> conj(const complex<_Fp> &__z) { return {__z.real(), -__z.imag()}; }
template <class _Fp> __device__ _Fp abs(const complex<_Fp> &__z) { return __cl_hypot(__z.real(), __z.imag()); }
template <class _Fp> __device__ _Fp arg(const complex<_Fp> &__z) { return __cl_atan2(__z.imag(), __z.real()); }
template <class _Fp> __device__ complex<_Fp> polar(const _Fp &__length, const _Fp &__angle = 0) {
    return {__length * __cl_cos(__angle), __length * __cl_sin(__angle)};
}

// The formula names the argument as `__z`, and its parts as `__x` and `__y`.
#define __KC_COMPLEX_FUNCTION(__name, ...)                                       \
    template <class _Fp> __device__ complex<_Fp> __name(const complex<_Fp> &__z) { \
        [[__maybe_unused__]] _Fp __x = __z.real(), __y = __z.imag();             \
        return __VA_ARGS__;                                                      \
    }
__KC_COMPLEX_FUNCTION(proj, __z)
__KC_COMPLEX_FUNCTION(exp, std::polar(__cl_exp(__x), __y))
__KC_COMPLEX_FUNCTION(log, {__cl_log(std::abs(__z)), std::arg(__z)})
__KC_COMPLEX_FUNCTION(log10, std::log(__z) * _Fp(M_LOG10E))
__KC_COMPLEX_FUNCTION(sqrt, {__cl_sqrt((std::abs(__z) + __x) / 2), __cl_copysign(__cl_sqrt((std::abs(__z) - __x) / 2), __y)})
__KC_COMPLEX_FUNCTION(sin, {__cl_sin(__x) * __cl_cosh(__y), __cl_cos(__x) * __cl_sinh(__y)})
__KC_COMPLEX_FUNCTION(cos, {__cl_cos(__x) * __cl_cosh(__y), -__cl_sin(__x) * __cl_sinh(__y)})
__KC_COMPLEX_FUNCTION(tan, std::sin(__z) / std::cos(__z))
__KC_COMPLEX_FUNCTION(sinh, {__cl_sinh(__x) * __cl_cos(__y), __cl_cosh(__x) * __cl_sin(__y)})
__KC_COMPLEX_FUNCTION(cosh, {__cl_cosh(__x) * __cl_cos(__y), __cl_sinh(__x) * __cl_sin(__y)})
__KC_COMPLEX_FUNCTION(tanh, std::sinh(__z) / std::cosh(__z))
template <class _Fp, class _Up> __device__ complex<_Fp> pow(const complex<_Fp> &__z, const _Up &__power) {
    return std::exp(std::log(__z) * __power);
}

}
