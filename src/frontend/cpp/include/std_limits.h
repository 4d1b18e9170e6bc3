// <limits>, <numbers> and <bit>.
#pragma once

// A program may have macros named `min` and `max` by now.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

namespace std {

// This describes the integers. Other types get zeros, as the standard says.
template <class _Tp> struct numeric_limits {
    static constexpr bool is_specialized = __is_integral(_Tp);
    static constexpr bool is_integer = __is_integral(_Tp);
    static constexpr bool is_exact = __is_integral(_Tp);
    static constexpr bool is_signed = __is_signed(_Tp);
    static constexpr bool is_iec559 = false;
    static constexpr bool has_infinity = false;
    static constexpr bool has_quiet_NaN = false;
    static constexpr int radix = 2;
    static constexpr int digits = __is_same(_Tp, bool) ? 1 : is_integer ? 8 * sizeof(_Tp) - is_signed : 0;
    static constexpr int digits10 = digits * 301 / 1000;
    static constexpr _Tp max() noexcept {
        if constexpr (is_integer) return _Tp(((_Tp(1) << (digits - 1)) - 1) * 2 + 1);
        else return _Tp();
    }
    static constexpr _Tp min() noexcept {
        if constexpr (is_signed) return -max() - 1;
        else return _Tp();
    }
    static constexpr _Tp lowest() noexcept { return min(); }
    static constexpr _Tp epsilon() noexcept { return _Tp(); }
    static constexpr _Tp infinity() noexcept { return _Tp(); }
    static constexpr _Tp quiet_NaN() noexcept { return _Tp(); }
    static constexpr _Tp denorm_min() noexcept { return _Tp(); }
};
template <class _Tp> struct numeric_limits<const _Tp> : numeric_limits<_Tp> {};

#define __KC_FLOAT_LIMITS(_Fp, __kind)                                              \
    template <> struct numeric_limits<_Fp> {                                        \
        static constexpr bool is_specialized = true;                                \
        static constexpr bool is_integer = false;                                   \
        static constexpr bool is_exact = false;                                     \
        static constexpr bool is_signed = true;                                     \
        static constexpr bool is_iec559 = true;                                     \
        static constexpr bool has_infinity = true;                                  \
        static constexpr bool has_quiet_NaN = true;                                 \
        static constexpr int radix = 2;                                             \
        static constexpr int digits = __##__kind##_MANT_DIG__;                      \
        static constexpr int digits10 = __##__kind##_DIG__;                         \
        static constexpr int max_digits10 = __##__kind##_DECIMAL_DIG__;             \
        static constexpr int min_exponent = __##__kind##_MIN_EXP__;                 \
        static constexpr int max_exponent = __##__kind##_MAX_EXP__;                 \
        static constexpr int min_exponent10 = __##__kind##_MIN_10_EXP__;            \
        static constexpr int max_exponent10 = __##__kind##_MAX_10_EXP__;            \
        static constexpr _Fp min() noexcept { return __##__kind##_MIN__; }          \
        static constexpr _Fp max() noexcept { return __##__kind##_MAX__; }          \
        static constexpr _Fp lowest() noexcept { return -__##__kind##_MAX__; }      \
        static constexpr _Fp epsilon() noexcept { return __##__kind##_EPSILON__; }  \
        static constexpr _Fp round_error() noexcept { return 0.5; }                 \
        static constexpr _Fp infinity() noexcept { return INFINITY; }               \
        static constexpr _Fp quiet_NaN() noexcept { return NAN; }                   \
        static constexpr _Fp signaling_NaN() noexcept { return NAN; }               \
        static constexpr _Fp denorm_min() noexcept { return __##__kind##_DENORM_MIN__; } \
    };
__KC_FLOAT_LIMITS(float, FLT)
__KC_FLOAT_LIMITS(double, DBL)

template <class _To, class _From> constexpr _To bit_cast(const _From &__v) noexcept { return __builtin_bit_cast(_To, __v); }

#if __cplusplus >= 202002L
template <class _Tp> constexpr int popcount(_Tp __v) { return __builtin_popcountg(__v); }
template <class _Tp> constexpr int countl_zero(_Tp __v) { return __builtin_clzg(__v, int(8 * sizeof __v)); }
template <class _Tp> constexpr int countr_zero(_Tp __v) { return __builtin_ctzg(__v, int(8 * sizeof __v)); }
template <class _Tp> constexpr int bit_width(_Tp __v) { return 8 * sizeof __v - countl_zero(__v); }
template <class _Tp> constexpr bool has_single_bit(_Tp __v) { return popcount(__v) == 1; }
template <class _Tp> constexpr _Tp bit_ceil(_Tp __v) { return __v < 2 ? 1 : _Tp(1) << bit_width(_Tp(__v - 1)); }
template <class _Tp> constexpr _Tp rotl(_Tp __v, int __by) {
    return __v << (__by & (8 * sizeof __v - 1)) | __v >> (-__by & (8 * sizeof __v - 1));
}
template <class _Tp> constexpr _Tp rotr(_Tp __v, int __by) { return rotl(__v, -__by); }

namespace numbers {
#define __KC_NUMBER(__name, __value)                        \
    template <class _Fp> constexpr _Fp __name##_v = __value; \
    constexpr double __name = __value;
__KC_NUMBER(e, M_E)
__KC_NUMBER(pi, M_PI)
__KC_NUMBER(inv_pi, M_1_PI)
__KC_NUMBER(ln2, M_LN2)
__KC_NUMBER(ln10, M_LN10)
__KC_NUMBER(log2e, M_LOG2E)
__KC_NUMBER(sqrt2, M_SQRT2)
}
#endif

}

#pragma pop_macro("min")
#pragma pop_macro("max")
