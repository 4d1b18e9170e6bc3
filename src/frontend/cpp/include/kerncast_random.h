// The device functions of cuRAND and hipRAND.
//
// Each state has the size of the real one, but every generator is counted as a short round of shifts over its first
// words. Seeding is counted without the skip to a subsequence, which can take long.
#pragma once

__KC_ROUGH(random_number_generators)

template <class _State> __device__ unsigned __kc_random_word(_State *__state) {
    __kerncast_rough_random_number_generators();
    unsigned *__words = __state->__words;
    unsigned __mixed = __words[1] ^ __words[1] >> 3;
#pragma unroll
    for (int __i = 1; __i < 5; ++__i) __words[__i] = __words[__i + 1];
    __words[5] ^= __words[5] << 5 ^ __mixed ^ __mixed << 2;
    __words[0] += 0x9e3779b9;
    return __words[0] + __words[5];
}
template <class _State> __device__ void __kc_random_seed(_State *__state, unsigned long long __seed) {
    __kerncast_rough_random_number_generators();
#pragma unroll
    for (int __i = 0; __i < 6; ++__i) __state->__words[__i] = __seed * (2 * __i + 0x9e3779b9) >> 16;
}
template <class _Fp, class _State> __device__ _Fp __kc_uniform(_State *__state) {
    return __kc_random_word(__state) * _Fp(0x1p-32) + _Fp(0x1p-33);
}
// The Box-Muller transform
template <class _Pair, class _State> __device__ _Pair __kc_normal_pair(_State *__state) {
    typedef decltype(_Pair::x) _Fp;
    _Fp __length = __cl_sqrt(-2 * __cl_log(__kc_uniform<_Fp>(__state)));
    _Fp __turns = 2 * __kc_uniform<_Fp>(__state);
    return {__length * __cl_sinpi(__turns), __length * __cl_cospi(__turns)};
}

#define __KC_RANDOM_STATE(__name, __bytes)                           \
    struct __align__(8) __name { unsigned __words[__bytes / 4]; };   \
    typedef __name __name##_t;

// The state is `__s` in the formula.
#define __KC_DRAW(__type, __name, ...) template <class _State> __device__ __type __name(_State *__s) { return __VA_ARGS__; }

#define __KC_DISTRIBUTIONS(__api, _Fp, __suffix)                                                                       \
    __KC_DRAW(_Fp, __api##_uniform##__suffix, __kc_uniform<_Fp>(__s))                                                  \
    __KC_DRAW(_Fp##2, __api##_uniform2##__suffix, {__kc_uniform<_Fp>(__s), __kc_uniform<_Fp>(__s)})                    \
    __KC_DRAW(_Fp##4, __api##_uniform4##__suffix,                                                                      \
              {__kc_uniform<_Fp>(__s), __kc_uniform<_Fp>(__s), __kc_uniform<_Fp>(__s), __kc_uniform<_Fp>(__s)})        \
    __KC_DRAW(_Fp, __api##_normal##__suffix, __kc_normal_pair<_Fp##2>(__s).x)                                          \
    __KC_DRAW(_Fp##2, __api##_normal2##__suffix, __kc_normal_pair<_Fp##2>(__s))                                        \
    template <class _State> __device__ _Fp##4 __api##_normal4##__suffix(_State *__s) {                                 \
        _Fp##2 __low = __kc_normal_pair<_Fp##2>(__s);                                                                  \
        _Fp##2 __high = __kc_normal_pair<_Fp##2>(__s);                                                                 \
        return {__low.x, __low.y, __high.x, __high.y};                                                                 \
    }                                                                                                                  \
    template <class _State> __device__ _Fp __api##_log_normal##__suffix(_State *__s, _Fp __mean, _Fp __deviation) {    \
        return __cl_exp(__mean + __deviation * __kc_normal_pair<_Fp##2>(__s).x);                                       \
    }

#define __KC_RANDOM(__api)                                                                                             \
    __KC_RANDOM_STATE(__api##StateXORWOW, 48)                                                                          \
    __KC_RANDOM_STATE(__api##StateMRG32k3a, 48)                                                                        \
    __KC_RANDOM_STATE(__api##StatePhilox4_32_10, 64)                                                                   \
    __KC_RANDOM_STATE(__api##StateSobol32, 144)                                                                        \
    __KC_RANDOM_STATE(__api##StateScrambledSobol32, 144)                                                               \
    typedef __api##StateXORWOW __api##State;                                                                           \
    typedef __api##StateXORWOW __api##State_t;                                                                         \
    typedef unsigned __api##DirectionVectors32_t[32];                                                                  \
    template <class _State>                                                                                            \
    __device__ void __api##_init(unsigned long long __seed, unsigned long long __sequence, unsigned long long __offset, _State *__s) { \
        __kc_random_seed(__s, __seed + (__sequence << 32) + __offset);                                                 \
    }                                                                                                                  \
    template <class _State> __device__ void __api##_init(const unsigned *__directions, unsigned __offset, _State *__s) { \
        __kc_random_seed(__s, *__directions + __offset);                                                               \
    }                                                                                                                  \
    template <class _State> __device__ void __api##_init(const unsigned *__directions, unsigned __scramble, unsigned __offset, _State *__s) { \
        __kc_random_seed(__s, (*__directions ^ __scramble) + __offset);                                                \
    }                                                                                                                  \
    __KC_DRAW(unsigned, __api, __kc_random_word(__s))                                                                  \
    __KC_DRAW(uint4, __api##4, {__kc_random_word(__s), __kc_random_word(__s), __kc_random_word(__s), __kc_random_word(__s)}) \
    __KC_DISTRIBUTIONS(__api, float, )                                                                                 \
    __KC_DISTRIBUTIONS(__api, double, _double)                                                                         \
    template <class _State> __device__ unsigned __api##_poisson(_State *__s, double __mean) {                          \
        return __mean + __cl_sqrt(__mean) * __kc_normal_pair<float2>(__s).x;                                           \
    }

#ifdef __HIPCC__
__KC_RANDOM(hiprand)
#else
__KC_RANDOM(curand)
#endif

template <class _State> __device__ void skipahead(unsigned long long __by, _State *__state) {
    __kc_random_seed(__state, __state->__words[0] + __by);
}
template <class _State> __device__ void skipahead_sequence(unsigned long long __by, _State *__state) { skipahead(__by << 32, __state); }
