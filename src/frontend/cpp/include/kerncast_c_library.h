// The types, limits and constants of the C library on 64-bit Linux.
#pragma once

// Programs name these types both with and without `std::`.
#define __KC_TYPE(__name, __type) \
    typedef __type __name;        \
    namespace std { using ::__name; }

__KC_TYPE(size_t, unsigned long)
__KC_TYPE(ptrdiff_t, long)
__KC_TYPE(intptr_t, long)
__KC_TYPE(uintptr_t, unsigned long)
__KC_TYPE(intmax_t, long)
__KC_TYPE(uintmax_t, unsigned long)
__KC_TYPE(clock_t, long)
__KC_TYPE(time_t, long)
__KC_TYPE(float_t, float)
__KC_TYPE(double_t, double)
__KC_TYPE(nullptr_t, decltype(nullptr))

#define __KC_SIZED_TYPES(__bits, __exact, __fast)    \
    __KC_TYPE(int##__bits##_t, signed __exact)         \
    __KC_TYPE(uint##__bits##_t, unsigned __exact)      \
    __KC_TYPE(int_least##__bits##_t, signed __exact)   \
    __KC_TYPE(uint_least##__bits##_t, unsigned __exact) \
    __KC_TYPE(int_fast##__bits##_t, signed __fast)     \
    __KC_TYPE(uint_fast##__bits##_t, unsigned __fast)  \
    typedef signed __exact __int##__bits##_t;          \
    typedef unsigned __exact __uint##__bits##_t;       \
    typedef unsigned __exact u_int##__bits##_t;

__KC_SIZED_TYPES(8, char, char)
__KC_SIZED_TYPES(16, short, long)
__KC_SIZED_TYPES(32, int, long)
__KC_SIZED_TYPES(64, long, long)

typedef long ssize_t;
typedef long off_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned char u_char;
typedef unsigned short u_short;
typedef unsigned int u_int;
typedef unsigned long u_long;

#define NULL __null
#define offsetof(__type, __member) __builtin_offsetof(__type, __member)
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define EOF (-1)
#define RAND_MAX 2147483647
#define CLOCKS_PER_SEC 1000000L

// An assertion costs nothing, as in a release build.
#define assert(...) ((void)sizeof((__VA_ARGS__) ? 1 : 0))

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-2147483647 - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-9223372036854775807L - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-9223372036854775807LL - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define LONG_LONG_MIN LLONG_MIN
#define LONG_LONG_MAX LLONG_MAX
#define ULONG_LONG_MAX ULLONG_MAX

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-9223372036854775807L - 1)
#define INT64_MAX 9223372036854775807L
#define UINT64_MAX 18446744073709551615UL
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX

#define INT8_C(__x) __x
#define UINT8_C(__x) __x
#define INT16_C(__x) __x
#define UINT16_C(__x) __x
#define INT32_C(__x) __x
#define UINT32_C(__x) __x##U
#define INT64_C(__x) __x##L
#define UINT64_C(__x) __x##UL

#define PRId32 "d"
#define PRIi32 "i"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRIX32 "X"
#define PRId64 "ld"
#define PRIi64 "li"
#define PRIu64 "lu"
#define PRIx64 "lx"
#define PRIX64 "lX"

#define FLT_RADIX 2
#define FLT_MIN __FLT_MIN__
#define FLT_MAX __FLT_MAX__
#define FLT_EPSILON __FLT_EPSILON__
#define FLT_DIG __FLT_DIG__
#define FLT_MANT_DIG __FLT_MANT_DIG__
#define FLT_MIN_EXP __FLT_MIN_EXP__
#define FLT_MAX_EXP __FLT_MAX_EXP__
#define FLT_MIN_10_EXP __FLT_MIN_10_EXP__
#define FLT_MAX_10_EXP __FLT_MAX_10_EXP__
#define FLT_DECIMAL_DIG __FLT_DECIMAL_DIG__
#define FLT_TRUE_MIN __FLT_DENORM_MIN__
#define DBL_MIN __DBL_MIN__
#define DBL_MAX __DBL_MAX__
#define DBL_EPSILON __DBL_EPSILON__
#define DBL_DIG __DBL_DIG__
#define DBL_MANT_DIG __DBL_MANT_DIG__
#define DBL_MIN_EXP __DBL_MIN_EXP__
#define DBL_MAX_EXP __DBL_MAX_EXP__
#define DBL_MIN_10_EXP __DBL_MIN_10_EXP__
#define DBL_MAX_10_EXP __DBL_MAX_10_EXP__
#define DBL_DECIMAL_DIG __DBL_DECIMAL_DIG__
#define DBL_TRUE_MIN __DBL_DENORM_MIN__

#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define HUGE_VAL (__builtin_inf())
#define HUGE_VALF (__builtin_inff())
#define MAXFLOAT __FLT_MAX__
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
