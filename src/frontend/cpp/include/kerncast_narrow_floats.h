// The types and functions that half and bfloat16 have in common, as macros that write them for one format.
//
// Both formats hold a `_Float16`, so both are counted as half precision. `_Hp` is the number, and `_Hp2` is the pair.
#pragma once

__KC_PURE _Float16 __cl_fma(_Float16, _Float16, _Float16);
__KC_PURE _Float16 __cl_fmin(_Float16, _Float16);
__KC_PURE _Float16 __cl_fmax(_Float16, _Float16);
__KC_PURE int __cl_isnan(_Float16);
__KC_PURE int __cl_isinf(_Float16);
__device__ _Float16 __cl_atomic_add(_Float16 *, _Float16);

// Programs turn the operators off in order to define their own.
#if defined(__CUDA_NO_HALF_OPERATORS__) || defined(__HIP_NO_HALF_OPERATORS__)
#define __KC_HALF_OPERATORS(...)
#else
#define __KC_HALF_OPERATORS(...) __VA_ARGS__
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define __KC_HALF2_OPERATORS(...)
#else
#define __KC_HALF2_OPERATORS(...) __VA_ARGS__
#endif
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define __KC_BFLOAT16_OPERATORS(...)
#else
#define __KC_BFLOAT16_OPERATORS(...) __VA_ARGS__
#endif
#ifdef __CUDA_NO_BFLOAT162_OPERATORS__
#define __KC_BFLOAT162_OPERATORS(...)
#else
#define __KC_BFLOAT162_OPERATORS(...) __VA_ARGS__
#endif

#define __KC_NARROW_OPERATOR(_Hp, __op, __assign)                                                          \
    friend constexpr _Hp operator __op(const _Hp &__a, const _Hp &__b) { return __a.__x __op __b.__x; }   \
    friend constexpr _Hp &operator __assign(_Hp &__a, const _Hp &__b) { return __a = __a __op __b; }
#define __KC_NARROW_RELATION(_Hp, __op) \
    friend constexpr bool operator __op(const _Hp &__a, const _Hp &__b) { return __a.__x __op __b.__x; }

#define __KC_PAIR_OPERATOR(_Hp2, __op, __assign)                                        \
    friend constexpr _Hp2 operator __op(const _Hp2 &__a, const _Hp2 &__b) {            \
        return {__a.x.__x __op __b.x.__x, __a.y.__x __op __b.y.__x};                    \
    }                                                                                   \
    friend constexpr _Hp2 &operator __assign(_Hp2 &__a, const _Hp2 &__b) { return __a = __a __op __b; }
#define __KC_PAIR_RELATION(_Hp2, __op)                                                  \
    friend constexpr bool operator __op(const _Hp2 &__a, const _Hp2 &__b) {            \
        return __a.x.__x __op __b.x.__x && __a.y.__x __op __b.y.__x;                    \
    }

#define __KC_OPERATORS(_Vp, __arithmetic, __relation)                                                     \
    __arithmetic(_Vp, +, +=) __arithmetic(_Vp, -, -=) __arithmetic(_Vp, *, *=) __arithmetic(_Vp, /, /=)   \
    __relation(_Vp, ==) __relation(_Vp, !=) __relation(_Vp, <) __relation(_Vp, <=)                        \
    __relation(_Vp, >) __relation(_Vp, >=)                                                                \
    friend constexpr _Vp operator+(const _Vp &__a) { return __a; }

#define __KC_NARROW_TYPES(_Hp, _Hp2, __if_operators, __if_pair_operators)                                          \
    struct _Hp##_raw { unsigned short x; };                                                                        \
    struct __align__(4) _Hp2##_raw { unsigned short x, y; };                                                       \
    struct _Hp {                                                                                                   \
        _Float16 __x;                                                                                              \
        _Hp() = default;                                                                                           \
        template <class _Tp, class = __kc_double<_Tp>> constexpr _Hp(_Tp __v) : __x(__v) {}                        \
        template <class _Tp, __kc_if<__is_class(_Tp), int> = 0, class = decltype(__kc_value<_Tp>().operator float())> \
        constexpr explicit _Hp(const _Tp &__v) : __x((float)__v) {}                                                \
        template <class _Tp, __kc_if<__is_same(_Tp, _Hp), int> = 0>                                                \
        __device__ _Hp(const volatile _Tp &__v) : __x(__v.__x) {}                                                  \
        constexpr _Hp(_Hp##_raw __bits) : __x(__builtin_bit_cast(_Float16, __bits.x)) {}                           \
        template <class = void> __device__ void operator=(_Hp __v) volatile { __x = __v.__x; }                     \
        constexpr operator float() const { return __x; }                                                           \
        constexpr operator _Hp##_raw() const { return {__builtin_bit_cast(unsigned short, __x)}; }                 \
        __if_operators(__KC_OPERATORS(_Hp, __KC_NARROW_OPERATOR, __KC_NARROW_RELATION)                             \
            friend constexpr _Hp operator-(const _Hp &__a) { return -__a.__x; }                                   \
            friend constexpr _Hp &operator++(_Hp &__a) { return __a += 1; }                                       \
            friend constexpr _Hp &operator--(_Hp &__a) { return __a -= 1; }                                       \
            friend constexpr _Hp operator++(_Hp &__a, int) { return __a.__x++; }                                  \
            friend constexpr _Hp operator--(_Hp &__a, int) { return __a.__x--; })                                 \
    };                                                                                                             \
    struct __align__(4) _Hp2 {                                                                                     \
        _Hp x, y;                                                                                                  \
        _Hp2() = default;                                                                                          \
        constexpr _Hp2(const _Hp &__low, const _Hp &__high) : x(__low), y(__high) {}                               \
        constexpr _Hp2(_Hp2##_raw __bits) : x(_Hp##_raw{__bits.x}), y(_Hp##_raw{__bits.y}) {}                      \
        __device__ operator _Hp2##_raw() const { return __builtin_bit_cast(_Hp2##_raw, *this); }                   \
        __if_pair_operators(__KC_OPERATORS(_Hp2, __KC_PAIR_OPERATOR, __KC_PAIR_RELATION)                           \
            friend constexpr _Hp2 operator-(const _Hp2 &__a) { return {-__a.x.__x, -__a.y.__x}; })                \
    };

// Each of these writes a function of numbers from a formula, and its twin that works on both lanes of pairs.
#define __KC_NARROW_1(_Hp, _Hp2, __name, __twin, ...)                  \
    __KC_INLINE _Hp __name(_Hp __a) { return __VA_ARGS__; }            \
    __KC_INLINE _Hp2 __twin(_Hp2 __a) { return {__name(__a.x), __name(__a.y)}; }
#define __KC_NARROW_2(_Hp, _Hp2, __name, __twin, ...)                  \
    __KC_INLINE _Hp __name(_Hp __a, _Hp __b) { return __VA_ARGS__; }   \
    __KC_INLINE _Hp2 __twin(_Hp2 __a, _Hp2 __b) { return {__name(__a.x, __b.x), __name(__a.y, __b.y)}; }
#define __KC_NARROW_3(_Hp, _Hp2, __name, __twin, ...)                           \
    __KC_INLINE _Hp __name(_Hp __a, _Hp __b, _Hp __c) { return __VA_ARGS__; }   \
    __KC_INLINE _Hp2 __twin(_Hp2 __a, _Hp2 __b, _Hp2 __c) { return {__name(__a.x, __b.x, __c.x), __name(__a.y, __b.y, __c.y)}; }

// The instruction saturates by itself, so saturation adds nothing.
#define __KC_NARROW_ROUNDINGS(_Hp, _Hp2, __name, __op)                        \
    __KC_NARROW_2(_Hp, _Hp2, __name, __name##2, __a.__x __op __b.__x)         \
    __KC_NARROW_2(_Hp, _Hp2, __name##_rn, __name##2_rn, __a.__x __op __b.__x) \
    __KC_NARROW_2(_Hp, _Hp2, __name##_sat, __name##2_sat, __a.__x __op __b.__x)

#define __KC_NARROW_MATH(_Hp, _Hp2, __name, __builtin) \
    __KC_PURE _Float16 __builtin(_Float16);            \
    __KC_NARROW_1(_Hp, _Hp2, h##__name, h2##__name, __builtin(__a.__x))

#define __KC_NARROW_ARITHMETIC(_Hp, _Hp2)                                                     \
    __KC_NARROW_ROUNDINGS(_Hp, _Hp2, __hadd, +)                                               \
    __KC_NARROW_ROUNDINGS(_Hp, _Hp2, __hsub, -)                                               \
    __KC_NARROW_ROUNDINGS(_Hp, _Hp2, __hmul, *)                                               \
    __KC_NARROW_2(_Hp, _Hp2, __hdiv, __h2div, __a.__x / __b.__x)                              \
    __KC_NARROW_2(_Hp, _Hp2, __hmin, __hmin2, __cl_fmin(__a.__x, __b.__x))                    \
    __KC_NARROW_2(_Hp, _Hp2, __hmax, __hmax2, __cl_fmax(__a.__x, __b.__x))                    \
    __KC_NARROW_2(_Hp, _Hp2, __hmin_nan, __hmin2_nan, __cl_fmin(__a.__x, __b.__x))            \
    __KC_NARROW_2(_Hp, _Hp2, __hmax_nan, __hmax2_nan, __cl_fmax(__a.__x, __b.__x))            \
    __KC_NARROW_3(_Hp, _Hp2, __hfma, __hfma2, __cl_fma(__a.__x, __b.__x, __c.__x))            \
    __KC_NARROW_3(_Hp, _Hp2, __hfma_sat, __hfma2_sat, __cl_fma(__a.__x, __b.__x, __c.__x))    \
    __KC_NARROW_3(_Hp, _Hp2, __hfma_relu, __hfma2_relu, __cl_fma(__a.__x, __b.__x, __c.__x))  \
    __KC_INLINE _Hp2 __hcmadd(_Hp2 __a, _Hp2 __b, _Hp2 __c) {                                 \
        return __hfma2({-__a.y.__x, __a.y}, {__b.y, __b.x}, __hfma2({__a.x, __a.x}, __b, __c)); \
    }                                                                                         \
    __KC_NARROW_1(_Hp, _Hp2, __hneg, __hneg2, -__a.__x)                                       \
    __KC_PURE _Float16 __cl_fabs(_Float16);                                                   \
    __KC_NARROW_1(_Hp, _Hp2, __habs, __habs2, __cl_fabs(__a.__x))                             \
    __KC_NARROW_MATH(_Hp, _Hp2, ceil, __cl_ceil)                                              \
    __KC_NARROW_MATH(_Hp, _Hp2, floor, __cl_floor)                                            \
    __KC_NARROW_MATH(_Hp, _Hp2, rint, __cl_rint)                                              \
    __KC_NARROW_MATH(_Hp, _Hp2, trunc, __cl_trunc)                                            \
    __KC_NARROW_MATH(_Hp, _Hp2, sqrt, __cl_sqrt)                                              \
    __KC_NARROW_MATH(_Hp, _Hp2, rsqrt, __cl_rsqrt)                                            \
    __KC_NARROW_MATH(_Hp, _Hp2, tanh, __cl_tanh)                                              \
    __KC_NARROW_MATH(_Hp, _Hp2, sin, __cl_sin)                                                \
    __KC_NARROW_MATH(_Hp, _Hp2, cos, __cl_cos)                                                \
    __KC_NARROW_MATH(_Hp, _Hp2, rcp, __cl_native_recip)                                       \
    __KC_NARROW_MATH(_Hp, _Hp2, exp, __cl_native_exp)                                         \
    __KC_NARROW_MATH(_Hp, _Hp2, exp2, __cl_native_exp2)                                       \
    __KC_NARROW_MATH(_Hp, _Hp2, exp10, __cl_native_exp10)                                     \
    __KC_NARROW_MATH(_Hp, _Hp2, log, __cl_native_log)                                         \
    __KC_NARROW_MATH(_Hp, _Hp2, log2, __cl_native_log2)                                       \
    __KC_NARROW_MATH(_Hp, _Hp2, log10, __cl_native_log10)

// A comparison of pairs gives two numbers, a mask, or whether it holds in both lanes.
#define __KC_NARROW_COMPARISON(_Hp, _Hp2, __name, ...)                                                            \
    __KC_INLINE bool __h##__name(_Hp __a, _Hp __b) { return __VA_ARGS__; }                                        \
    __KC_INLINE bool __hb##__name##2(_Hp2 __a, _Hp2 __b) { return __h##__name(__a.x, __b.x) && __h##__name(__a.y, __b.y); } \
    __KC_INLINE _Hp2 __h##__name##2(_Hp2 __a, _Hp2 __b) { return {__h##__name(__a.x, __b.x), __h##__name(__a.y, __b.y)}; } \
    __KC_INLINE unsigned __h##__name##2_mask(_Hp2 __a, _Hp2 __b) {                                                \
        return (__h##__name(__a.x, __b.x) ? 0xffffu : 0) | (__h##__name(__a.y, __b.y) ? 0xffff0000u : 0);         \
    }
#define __KC_NARROW_ORDER(_Hp, _Hp2, __name, __op, __opposite)          \
    __KC_NARROW_COMPARISON(_Hp, _Hp2, __name, __a.__x __op __b.__x)     \
    __KC_NARROW_COMPARISON(_Hp, _Hp2, __name##u, !(__a.__x __opposite __b.__x))

#define __KC_NARROW_COMPARISONS(_Hp, _Hp2)                                             \
    __KC_NARROW_ORDER(_Hp, _Hp2, eq, ==, !=)                                           \
    __KC_NARROW_ORDER(_Hp, _Hp2, ne, !=, ==)                                           \
    __KC_NARROW_ORDER(_Hp, _Hp2, lt, <, >=)                                            \
    __KC_NARROW_ORDER(_Hp, _Hp2, le, <=, >)                                            \
    __KC_NARROW_ORDER(_Hp, _Hp2, gt, >, <=)                                            \
    __KC_NARROW_ORDER(_Hp, _Hp2, ge, >=, <)                                            \
    __KC_INLINE int __hisinf(_Hp __a) { return __cl_isinf(__a.__x); }                  \
    __KC_INLINE bool __hisnan(_Hp __a) { return __cl_isnan(__a.__x); }                 \
    __KC_INLINE _Hp2 __hisnan2(_Hp2 __a) { return {__hisnan(__a.x), __hisnan(__a.y)}; }

// `__word` is the format as the names of functions spell it. A conversion is one instruction in every rounding mode.
#define __KC_NARROW_INTEGER(_Hp, __word, __mode, __type, __name)                           \
    __KC_INLINE _Hp __##__name##2##__word##_##__mode(__type __v) { return __v; }           \
    __KC_INLINE __type __##__word##2##__name##_##__mode(_Hp __a) { return __a.__x; }
#define __KC_NARROW_MODE(_Hp, __word, __mode)                                              \
    constexpr _Hp __float2##__word##_##__mode(float __v) { return __v; }                   \
    __KC_NARROW_INTEGER(_Hp, __word, __mode, short, short)                                 \
    __KC_NARROW_INTEGER(_Hp, __word, __mode, unsigned short, ushort)                       \
    __KC_NARROW_INTEGER(_Hp, __word, __mode, int, int)                                     \
    __KC_NARROW_INTEGER(_Hp, __word, __mode, unsigned, uint)                               \
    __KC_NARROW_INTEGER(_Hp, __word, __mode, long long, ll)                                \
    __KC_NARROW_INTEGER(_Hp, __word, __mode, unsigned long long, ull)

#define __KC_NARROW_CONVERSIONS(_Hp, _Hp2, __word)                                                     \
    __KC_NARROW_MODE(_Hp, __word, rn)                                                                  \
    __KC_NARROW_MODE(_Hp, __word, rz)                                                                  \
    __KC_NARROW_MODE(_Hp, __word, ru)                                                                  \
    __KC_NARROW_MODE(_Hp, __word, rd)                                                                  \
    constexpr _Hp __float2##__word(float __v) { return __v; }                                          \
    constexpr _Hp __double2##__word(double __v) { return __v; }                                        \
    constexpr float __##__word##2float(_Hp __a) { return __a.__x; }                                    \
    constexpr signed char __##__word##2char_rz(_Hp __a) { return __a.__x; }                            \
    constexpr unsigned char __##__word##2uchar_rz(_Hp __a) { return __a.__x; }                         \
    constexpr _Hp2 make_##__word##2(_Hp __low, _Hp __high) { return {__low, __high}; }                 \
    constexpr _Hp2 __halves2##__word##2(_Hp __low, _Hp __high) { return {__low, __high}; }             \
    constexpr _Hp2 __floats2##__word##2_rn(float __low, float __high) { return {__low, __high}; }      \
    constexpr _Hp2 __float2##__word##2_rn(float __v) { return {__v, __v}; }                            \
    constexpr _Hp2 __float22##__word##2_rn(float2 __v) { return {__v.x, __v.y}; }                      \
    constexpr _Hp2 __##__word##2##__word##2(_Hp __a) { return {__a, __a}; }                            \
    constexpr float2 __##__word##22float2(_Hp2 __a) { return {__a.x, __a.y}; }                         \
    constexpr float __low2float(_Hp2 __a) { return __a.x; }                                            \
    constexpr float __high2float(_Hp2 __a) { return __a.y; }                                           \
    constexpr _Hp __low2##__word(_Hp2 __a) { return __a.x; }                                           \
    constexpr _Hp __high2##__word(_Hp2 __a) { return __a.y; }                                          \
    constexpr _Hp2 __low2##__word##2(_Hp2 __a) { return {__a.x, __a.x}; }                              \
    constexpr _Hp2 __high2##__word##2(_Hp2 __a) { return {__a.y, __a.y}; }                             \
    constexpr _Hp2 __lows2##__word##2(_Hp2 __a, _Hp2 __b) { return {__a.x, __b.x}; }                   \
    constexpr _Hp2 __highs2##__word##2(_Hp2 __a, _Hp2 __b) { return {__a.y, __b.y}; }                  \
    constexpr _Hp2 __lowhigh2highlow(_Hp2 __a) { return {__a.y, __a.x}; }                              \
    __KC_REINTERPRET(short, __##__word##_as_short, _Hp)                                                \
    __KC_REINTERPRET(unsigned short, __##__word##_as_ushort, _Hp)                                      \
    __KC_REINTERPRET(_Hp, __short_as_##__word, short)                                                  \
    __KC_REINTERPRET(_Hp, __ushort_as_##__word, unsigned short)

// A value crosses lanes as its bits, in one shuffle.
#define __KC_BITS_SHUFFLE(_Vp, _Bits, __name, __builtin)                                                   \
    __KC_INLINE _Vp __name(_Vp __v, unsigned __lane, int = warpSize) {                                     \
        return __builtin_bit_cast(_Vp, (_Bits)__builtin(__builtin_bit_cast(_Bits, __v), __lane));          \
    }                                                                                                      \
    __KC_INLINE _Vp __name##_sync(__kc_lanes, _Vp __v, unsigned __lane, int = warpSize) { return __name(__v, __lane); }
#define __KC_BITS_SHUFFLES(_Vp, _Bits)                                    \
    __KC_BITS_SHUFFLE(_Vp, _Bits, __shfl, __cl_sub_group_shuffle)         \
    __KC_BITS_SHUFFLE(_Vp, _Bits, __shfl_xor, __cl_sub_group_shuffle_xor) \
    __KC_BITS_SHUFFLE(_Vp, _Bits, __shfl_up, __cl_sub_group_shuffle_up)   \
    __KC_BITS_SHUFFLE(_Vp, _Bits, __shfl_down, __cl_sub_group_shuffle_down)

// A pair is added in one atomic operation on its word. These are templates so that a program's own come first.
#define __KC_NARROW_ATOMIC(_Hp, _Hp2, __name)                                                       \
    template <class = void> __device__ _Hp __name(_Hp *__p, _Hp __v) { return __cl_atomic_add(&__p->__x, __v.__x); } \
    template <class = void> __device__ _Hp2 __name(_Hp2 *__p, _Hp2 __v) {                           \
        return __builtin_bit_cast(_Hp2, __cl_atomic_add((float *)__p, __builtin_bit_cast(float, __v))); \
    }

#define __KC_NARROW_FUNCTIONS(_Hp, _Hp2, __word) \
    __KC_NARROW_ARITHMETIC(_Hp, _Hp2)            \
    __KC_NARROW_COMPARISONS(_Hp, _Hp2)           \
    __KC_NARROW_CONVERSIONS(_Hp, _Hp2, __word)   \
    __KC_BITS_SHUFFLES(_Hp, unsigned short)      \
    __KC_BITS_SHUFFLES(_Hp2, unsigned)           \
    __KC_NARROW_ATOMIC(_Hp, _Hp2, atomicAdd)     \
    __KC_NARROW_ATOMIC(_Hp, _Hp2, unsafeAtomicAdd)
