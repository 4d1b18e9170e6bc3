// `min`, `max` and `abs`, and the intrinsics on integers.
#pragma once

#define __KC_EXTREME(__name, __result, __left, __right) \
    __KC_INLINE __result __name(__left __x, __right __y) { return __cl_##__name((__result)__x, (__result)__y); }

// Where the two types differ, the result has the second, which is the unsigned or the wider one.
#define __KC_EXTREMES_OF(__name, __narrow, __wide)           \
    __KC_PURE __narrow __cl_##__name(__narrow, __narrow);    \
    __KC_PURE __wide __cl_##__name(__wide, __wide);          \
    __KC_EXTREME(__name, __narrow, __narrow, __narrow)       \
    __KC_EXTREME(__name, __wide, __wide, __wide)             \
    __KC_EXTREME(__name, __wide, __narrow, __wide)           \
    __KC_EXTREME(__name, __wide, __wide, __narrow)

#define __KC_EXTREMES(__name)                                                                                  \
    __KC_EXTREMES_OF(__name, int, unsigned)                                                                    \
    __KC_EXTREMES_OF(__name, long, unsigned long)                                                              \
    __KC_EXTREMES_OF(__name, long long, unsigned long long)                                                    \
    __KC_EXTREMES_OF(__name, float, double)                                                                    \
    __KC_INLINE unsigned u##__name(unsigned __x, unsigned __y) { return __cl_##__name(__x, __y); }             \
    __KC_INLINE long long ll##__name(long long __x, long long __y) { return __cl_##__name(__x, __y); }         \
    __KC_INLINE unsigned long long ull##__name(unsigned long long __x, unsigned long long __y) {               \
        return __cl_##__name(__x, __y);                                                                        \
    }

__KC_EXTREMES(min)
__KC_EXTREMES(max)

namespace std {
template <class _Tp> constexpr const _Tp &min(const _Tp &__x, const _Tp &__y) { return __y < __x ? __y : __x; }
template <class _Tp> constexpr const _Tp &max(const _Tp &__x, const _Tp &__y) { return __x < __y ? __y : __x; }
}

__KC_PURE unsigned __cl_abs(int);
__KC_PURE unsigned long __cl_abs(long);
__KC_INLINE int abs(int __x) { return __cl_abs(__x); }
__KC_INLINE long abs(long __x) { return __cl_abs(__x); }
__KC_INLINE long long abs(long long __x) { return __cl_abs((long)__x); }
__KC_INLINE float abs(float __x) { return __cl_fabs(__x); }
__KC_INLINE double abs(double __x) { return __cl_fabs(__x); }
__KC_INLINE long labs(long __x) { return __cl_abs(__x); }
__KC_INLINE long long llabs(long long __x) { return __cl_abs((long)__x); }
namespace std {
using ::abs;
using ::labs;
using ::llabs;
}

// Bits
__KC_PURE unsigned __cl_clz(unsigned);
__KC_PURE unsigned long __cl_clz(unsigned long);
__KC_PURE unsigned __cl_ctz(unsigned);
__KC_PURE unsigned long __cl_ctz(unsigned long);
__KC_PURE unsigned __cl_popcount(unsigned);
__KC_PURE unsigned long __cl_popcount(unsigned long);
__KC_PURE unsigned __cl_bit_reverse(unsigned);
__KC_PURE unsigned long __cl_bit_reverse(unsigned long);
__KC_INLINE int __clz(int __x) { return __cl_clz((unsigned)__x); }
__KC_INLINE int __clzll(long long __x) { return __cl_clz((unsigned long)__x); }
__KC_INLINE int __ffs(int __x) { return __x ? __cl_ctz((unsigned)__x) + 1 : 0; }
__KC_INLINE int __ffsll(long long __x) { return __x ? __cl_ctz((unsigned long)__x) + 1 : 0; }
__KC_INLINE int __popc(unsigned __x) { return __cl_popcount(__x); }
__KC_INLINE int __popcll(unsigned long __x) { return __cl_popcount(__x); }
__KC_INLINE unsigned __brev(unsigned __x) { return __cl_bit_reverse(__x); }
__KC_INLINE unsigned long long __brevll(unsigned long __x) { return __cl_bit_reverse(__x); }

// Each of these is one instruction that picks bits, and the analysis does not follow its value.
__KC_PURE unsigned __cl_shuffle2(unsigned, unsigned, unsigned);
__KC_INLINE unsigned __byte_perm(unsigned __x, unsigned __y, unsigned __picks) { return __cl_shuffle2(__x, __y, __picks); }
__KC_INLINE unsigned __fns(unsigned __mask, unsigned __base, int __offset) { return __cl_shuffle2(__mask, __base, __offset); }

__KC_INLINE unsigned long __kc_join(unsigned __high, unsigned __low) { return (unsigned long)__high << 32 | __low; }
__KC_INLINE unsigned __funnelshift_l(unsigned __low, unsigned __high, unsigned __by) {
    return __kc_join(__high, __low) << (__by & 31) >> 32;
}
__KC_INLINE unsigned __funnelshift_lc(unsigned __low, unsigned __high, unsigned __by) {
    return __kc_join(__high, __low) << (__by < 32 ? __by : 32) >> 32;
}
__KC_INLINE unsigned __funnelshift_r(unsigned __low, unsigned __high, unsigned __by) {
    return __kc_join(__high, __low) >> (__by & 31);
}
__KC_INLINE unsigned __funnelshift_rc(unsigned __low, unsigned __high, unsigned __by) {
    return __kc_join(__high, __low) >> (__by < 32 ? __by : 32);
}

// Products, averages and differences
#define __KC_INTEGER_PAIR(__type, __name, __builtin) \
    __KC_PURE __type __builtin(__type, __type);      \
    __KC_INLINE __type __name(__type __x, __type __y) { return __builtin(__x, __y); }
__KC_INTEGER_PAIR(int, __mul24, __cl_mul24)
__KC_INTEGER_PAIR(unsigned, __umul24, __cl_mul24)
__KC_INTEGER_PAIR(int, __mulhi, __cl_mul_hi)
__KC_INTEGER_PAIR(unsigned, __umulhi, __cl_mul_hi)
__KC_INTEGER_PAIR(long long, __mul64hi, __cl_mul_hi)
__KC_INTEGER_PAIR(unsigned long long, __umul64hi, __cl_mul_hi)
__KC_INTEGER_PAIR(int, __hadd, __cl_hadd)
__KC_INTEGER_PAIR(unsigned, __uhadd, __cl_hadd)
__KC_INTEGER_PAIR(int, __rhadd, __cl_rhadd)
__KC_INTEGER_PAIR(unsigned, __urhadd, __cl_rhadd)

__KC_PURE unsigned __cl_abs_diff(int, int);
__KC_PURE unsigned __cl_abs_diff(unsigned, unsigned);
__KC_INLINE unsigned __sad(int __x, int __y, unsigned __sum) { return __cl_abs_diff(__x, __y) + __sum; }
__KC_INLINE unsigned __usad(unsigned __x, unsigned __y, unsigned __sum) { return __cl_abs_diff(__x, __y) + __sum; }

// Dot products of packed bytes. The operands are integers or vectors of four bytes in all.
__KC_PURE int __cl_dot_acc_sat(unsigned, unsigned, int);
#define __KC_PACKED_DOT(__name)                                                                          \
    template <class _Tp, class _Up, class _Sum> __device__ _Sum __name(_Tp __x, _Up __y, _Sum __sum) {   \
        return __cl_dot_acc_sat(__builtin_bit_cast(unsigned, __x), __builtin_bit_cast(unsigned, __y), __sum); \
    }
__KC_PACKED_DOT(__dp4a)
__KC_PACKED_DOT(__dp2a_lo)
__KC_PACKED_DOT(__dp2a_hi)
