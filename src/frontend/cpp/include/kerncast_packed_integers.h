// CUDA's SIMD intrinsics, which treat a word as two halves or four bytes, and those for dynamic programming.
#pragma once

typedef short __kc_s2 __attribute__((__vector_size__(4)));
typedef unsigned short __kc_u2 __attribute__((__vector_size__(4)));
typedef signed char __kc_s4 __attribute__((__vector_size__(4)));
typedef unsigned char __kc_u4 __attribute__((__vector_size__(4)));

// Each template does one operation on the lanes `__x` and `__y` of two words.
#define __KC_LANEWISE(__name, ...)                                                  \
    template <class _Lanes> __device__ unsigned __kc_packed_##__name(unsigned __a, unsigned __b) { \
        _Lanes __x = (_Lanes)__a, __y = (_Lanes)__b;                                \
        return (unsigned)(__VA_ARGS__);                                             \
    }
__KC_LANEWISE(add, __x + __y)
__KC_LANEWISE(sub, __x - __y)
__KC_LANEWISE(add_sat, __builtin_elementwise_add_sat(__x, __y))
__KC_LANEWISE(sub_sat, __builtin_elementwise_sub_sat(__x, __y))
__KC_LANEWISE(min, __builtin_elementwise_min(__x, __y))
__KC_LANEWISE(max, __builtin_elementwise_max(__x, __y))
__KC_LANEWISE(distance, __builtin_elementwise_max(__x, __y) - __builtin_elementwise_min(__x, __y))
__KC_LANEWISE(average_up, (__x | __y) - ((__x ^ __y) >> 1))
__KC_LANEWISE(average_down, (__x & __y) + ((__x ^ __y) >> 1))
__KC_LANEWISE(eq, __x == __y)
__KC_LANEWISE(ne, __x != __y)
__KC_LANEWISE(lt, __x < __y)
__KC_LANEWISE(le, __x <= __y)
__KC_LANEWISE(gt, __x > __y)
__KC_LANEWISE(ge, __x >= __y)

// The many public names are macros, which cost a request nothing until one is used.

// Two halves
#define __vadd2 __kc_packed_add<__kc_u2>
#define __vsub2 __kc_packed_sub<__kc_u2>
#define __vaddss2 __kc_packed_add_sat<__kc_s2>
#define __vaddus2 __kc_packed_add_sat<__kc_u2>
#define __vsubss2 __kc_packed_sub_sat<__kc_s2>
#define __vsubus2 __kc_packed_sub_sat<__kc_u2>
#define __vhaddu2 __kc_packed_average_down<__kc_u2>
#define __vmins2 __kc_packed_min<__kc_s2>
#define __vminu2 __kc_packed_min<__kc_u2>
#define __vmaxs2 __kc_packed_max<__kc_s2>
#define __vmaxu2 __kc_packed_max<__kc_u2>
#define __vabsdiffs2 __kc_packed_distance<__kc_s2>
#define __vabsdiffu2 __kc_packed_distance<__kc_u2>
#define __vavgs2 __kc_packed_average_up<__kc_s2>
#define __vavgu2 __kc_packed_average_up<__kc_u2>
#define __vcmpeq2 __kc_packed_eq<__kc_u2>
#define __vcmpne2 __kc_packed_ne<__kc_u2>
#define __vcmplts2 __kc_packed_lt<__kc_s2>
#define __vcmpltu2 __kc_packed_lt<__kc_u2>
#define __vcmples2 __kc_packed_le<__kc_s2>
#define __vcmpleu2 __kc_packed_le<__kc_u2>
#define __vcmpgts2 __kc_packed_gt<__kc_s2>
#define __vcmpgtu2 __kc_packed_gt<__kc_u2>
#define __vcmpges2 __kc_packed_ge<__kc_s2>
#define __vcmpgeu2 __kc_packed_ge<__kc_u2>
#define __vseteq2(...) (__vcmpeq2(__VA_ARGS__) & 0x00010001u)
#define __vsetne2(...) (__vcmpne2(__VA_ARGS__) & 0x00010001u)
#define __vsetlts2(...) (__vcmplts2(__VA_ARGS__) & 0x00010001u)
#define __vsetltu2(...) (__vcmpltu2(__VA_ARGS__) & 0x00010001u)
#define __vsetles2(...) (__vcmples2(__VA_ARGS__) & 0x00010001u)
#define __vsetleu2(...) (__vcmpleu2(__VA_ARGS__) & 0x00010001u)
#define __vsetgts2(...) (__vcmpgts2(__VA_ARGS__) & 0x00010001u)
#define __vsetgtu2(...) (__vcmpgtu2(__VA_ARGS__) & 0x00010001u)
#define __vsetges2(...) (__vcmpges2(__VA_ARGS__) & 0x00010001u)
#define __vsetgeu2(...) (__vcmpgeu2(__VA_ARGS__) & 0x00010001u)
#define __vneg2(...) __vsub2(0, __VA_ARGS__)
#define __vnegss2(...) __vsubss2(0, __VA_ARGS__)
#define __vabs2(...) __vabsdiffs2(0, __VA_ARGS__)
#define __vabsss2(...) __vminu2(__vabs2(__VA_ARGS__), 0x7fff7fff)
#define __vsads2(...) __kc_sum_of_halves(__vabsdiffs2(__VA_ARGS__))
#define __vsadu2(...) __kc_sum_of_halves(__vabsdiffu2(__VA_ARGS__))

// Four bytes
#define __vadd4 __kc_packed_add<__kc_u4>
#define __vsub4 __kc_packed_sub<__kc_u4>
#define __vaddss4 __kc_packed_add_sat<__kc_s4>
#define __vaddus4 __kc_packed_add_sat<__kc_u4>
#define __vsubss4 __kc_packed_sub_sat<__kc_s4>
#define __vsubus4 __kc_packed_sub_sat<__kc_u4>
#define __vhaddu4 __kc_packed_average_down<__kc_u4>
#define __vmins4 __kc_packed_min<__kc_s4>
#define __vminu4 __kc_packed_min<__kc_u4>
#define __vmaxs4 __kc_packed_max<__kc_s4>
#define __vmaxu4 __kc_packed_max<__kc_u4>
#define __vabsdiffs4 __kc_packed_distance<__kc_s4>
#define __vabsdiffu4 __kc_packed_distance<__kc_u4>
#define __vavgs4 __kc_packed_average_up<__kc_s4>
#define __vavgu4 __kc_packed_average_up<__kc_u4>
#define __vcmpeq4 __kc_packed_eq<__kc_u4>
#define __vcmpne4 __kc_packed_ne<__kc_u4>
#define __vcmplts4 __kc_packed_lt<__kc_s4>
#define __vcmpltu4 __kc_packed_lt<__kc_u4>
#define __vcmples4 __kc_packed_le<__kc_s4>
#define __vcmpleu4 __kc_packed_le<__kc_u4>
#define __vcmpgts4 __kc_packed_gt<__kc_s4>
#define __vcmpgtu4 __kc_packed_gt<__kc_u4>
#define __vcmpges4 __kc_packed_ge<__kc_s4>
#define __vcmpgeu4 __kc_packed_ge<__kc_u4>
#define __vseteq4(...) (__vcmpeq4(__VA_ARGS__) & 0x01010101u)
#define __vsetne4(...) (__vcmpne4(__VA_ARGS__) & 0x01010101u)
#define __vsetlts4(...) (__vcmplts4(__VA_ARGS__) & 0x01010101u)
#define __vsetltu4(...) (__vcmpltu4(__VA_ARGS__) & 0x01010101u)
#define __vsetles4(...) (__vcmples4(__VA_ARGS__) & 0x01010101u)
#define __vsetleu4(...) (__vcmpleu4(__VA_ARGS__) & 0x01010101u)
#define __vsetgts4(...) (__vcmpgts4(__VA_ARGS__) & 0x01010101u)
#define __vsetgtu4(...) (__vcmpgtu4(__VA_ARGS__) & 0x01010101u)
#define __vsetges4(...) (__vcmpges4(__VA_ARGS__) & 0x01010101u)
#define __vsetgeu4(...) (__vcmpgeu4(__VA_ARGS__) & 0x01010101u)
#define __vneg4(...) __vsub4(0, __VA_ARGS__)
#define __vnegss4(...) __vsubss4(0, __VA_ARGS__)
#define __vabs4(...) __vabsdiffs4(0, __VA_ARGS__)
#define __vabsss4(...) __vminu4(__vabs4(__VA_ARGS__), 0x7f7f7f7f)
#define __vsads4(...) __kc_sum_of_bytes(__vabsdiffs4(__VA_ARGS__))
#define __vsadu4(...) __kc_sum_of_bytes(__vabsdiffu4(__VA_ARGS__))

__KC_INLINE unsigned __kc_sum_of_halves(unsigned __x) { return (__x >> 16) + (__x & 0xffff); }
__KC_INLINE unsigned __kc_sum_of_bytes(unsigned __x) { return __kc_sum_of_halves((__x >> 8 & 0xff00ff) + (__x & 0xff00ff)); }

// Dynamic programming: the extreme of three values, of a sum and a value, or of two with the comparison's result.
template <class _Tp> __device__ _Tp __kc_word_min(_Tp __x, _Tp __y) { return __cl_min(__x, __y); }
template <class _Tp> __device__ _Tp __kc_word_max(_Tp __x, _Tp __y) { return __cl_max(__x, __y); }

template <class _Tp, _Tp (*_Pick)(_Tp, _Tp)> struct __kc_extreme {
    static __device__ _Tp __of_three(_Tp __x, _Tp __y, _Tp __z) { return _Pick(_Pick(__x, __y), __z); }
    static __device__ _Tp __of_sum(_Tp __x, _Tp __y, _Tp __z) { return _Pick(__x + __y, __z); }
    static __device__ _Tp __of_packed_sum(_Tp __x, _Tp __y, _Tp __z) { return _Pick(__vadd2(__x, __y), __z); }
    static __device__ _Tp __telling(_Tp __x, _Tp __y, bool *__is_first) {
        _Tp __picked = _Pick(__x, __y);
        *__is_first = __picked == __x;
        return __picked;
    }
    static __device__ _Tp __telling(_Tp __x, _Tp __y, bool *__high_is_first, bool *__low_is_first) {
        _Tp __picked = _Pick(__x, __y);
        *__high_is_first = (__picked ^ __x) >> 16 == 0;
        *__low_is_first = ((__picked ^ __x) & 0xffff) == 0;
        return __picked;
    }
};

#define __vimin3_s32 (__kc_extreme<int, __kc_word_min<int>>::__of_three)
#define __viaddmin_s32 (__kc_extreme<int, __kc_word_min<int>>::__of_sum)
#define __vibmin_s32 (__kc_extreme<int, __kc_word_min<int>>::__telling)
#define __vimin_s32_relu(...) __kc_word_max<int>(__kc_word_min<int>(__VA_ARGS__), 0)
#define __vimin3_s32_relu(...) __kc_word_max<int>(__vimin3_s32(__VA_ARGS__), 0)
#define __viaddmin_s32_relu(...) __kc_word_max<int>(__viaddmin_s32(__VA_ARGS__), 0)
#define __vimin3_u32 (__kc_extreme<unsigned, __kc_word_min<unsigned>>::__of_three)
#define __viaddmin_u32 (__kc_extreme<unsigned, __kc_word_min<unsigned>>::__of_sum)
#define __vibmin_u32 (__kc_extreme<unsigned, __kc_word_min<unsigned>>::__telling)
#define __vimin3_s16x2 (__kc_extreme<unsigned, __vmins2>::__of_three)
#define __viaddmin_s16x2 (__kc_extreme<unsigned, __vmins2>::__of_packed_sum)
#define __vibmin_s16x2 (__kc_extreme<unsigned, __vmins2>::__telling)
#define __vimin_s16x2_relu(...) __vmaxs2(__vmins2(__VA_ARGS__), 0)
#define __vimin3_s16x2_relu(...) __vmaxs2(__vimin3_s16x2(__VA_ARGS__), 0)
#define __viaddmin_s16x2_relu(...) __vmaxs2(__viaddmin_s16x2(__VA_ARGS__), 0)
#define __vimin3_u16x2 (__kc_extreme<unsigned, __vminu2>::__of_three)
#define __viaddmin_u16x2 (__kc_extreme<unsigned, __vminu2>::__of_packed_sum)
#define __vibmin_u16x2 (__kc_extreme<unsigned, __vminu2>::__telling)

#define __vimax3_s32 (__kc_extreme<int, __kc_word_max<int>>::__of_three)
#define __viaddmax_s32 (__kc_extreme<int, __kc_word_max<int>>::__of_sum)
#define __vibmax_s32 (__kc_extreme<int, __kc_word_max<int>>::__telling)
#define __vimax_s32_relu(...) __kc_word_max<int>(__kc_word_max<int>(__VA_ARGS__), 0)
#define __vimax3_s32_relu(...) __kc_word_max<int>(__vimax3_s32(__VA_ARGS__), 0)
#define __viaddmax_s32_relu(...) __kc_word_max<int>(__viaddmax_s32(__VA_ARGS__), 0)
#define __vimax3_u32 (__kc_extreme<unsigned, __kc_word_max<unsigned>>::__of_three)
#define __viaddmax_u32 (__kc_extreme<unsigned, __kc_word_max<unsigned>>::__of_sum)
#define __vibmax_u32 (__kc_extreme<unsigned, __kc_word_max<unsigned>>::__telling)
#define __vimax3_s16x2 (__kc_extreme<unsigned, __vmaxs2>::__of_three)
#define __viaddmax_s16x2 (__kc_extreme<unsigned, __vmaxs2>::__of_packed_sum)
#define __vibmax_s16x2 (__kc_extreme<unsigned, __vmaxs2>::__telling)
#define __vimax_s16x2_relu(...) __vmaxs2(__vmaxs2(__VA_ARGS__), 0)
#define __vimax3_s16x2_relu(...) __vmaxs2(__vimax3_s16x2(__VA_ARGS__), 0)
#define __viaddmax_s16x2_relu(...) __vmaxs2(__viaddmax_s16x2(__VA_ARGS__), 0)
#define __vimax3_u16x2 (__kc_extreme<unsigned, __vmaxu2>::__of_three)
#define __viaddmax_u16x2 (__kc_extreme<unsigned, __vmaxu2>::__of_packed_sum)
#define __vibmax_u16x2 (__kc_extreme<unsigned, __vmaxu2>::__telling)
