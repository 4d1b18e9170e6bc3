// The steps that cooperative groups and CUB are built from: shuffles of any type, reductions, scans and copies.
#pragma once

enum __kc_direction { __kc_from_lane, __kc_from_xor, __kc_from_below, __kc_from_above };

template <__kc_direction _Direction, class _Tp> __device__ _Tp __kc_shuffle(_Tp __v, unsigned __lane) {
    if constexpr (__is_same(_Tp, float) || __is_same(_Tp, double) || (__is_integral(_Tp) && sizeof(_Tp) <= 8)) {
        if constexpr (_Direction == __kc_from_lane) return __cl_sub_group_shuffle(__v, __lane);
        else if constexpr (_Direction == __kc_from_xor) return __cl_sub_group_shuffle_xor(__v, __lane);
        else if constexpr (_Direction == __kc_from_below) return __cl_sub_group_shuffle_up(__v, __lane);
        else return __cl_sub_group_shuffle_down(__v, __lane);
    } else {
        // Any other type goes word by word.
        unsigned __words[(sizeof(_Tp) + 3) / 4] = {};
        __builtin_memcpy(__words, (const void *)&__v, sizeof(_Tp));
#pragma unroll
        for (unsigned __i = 0; __i < sizeof __words / 4; ++__i) __words[__i] = __kc_shuffle<_Direction>(__words[__i], __lane);
        __builtin_memcpy((void *)&__v, __words, sizeof(_Tp));
        return __v;
    }
}

// Each group of `__width` lanes reduces its values, and every lane gets the result.
template <class _Tp, class _Op> __device__ _Tp __kc_warp_reduce(_Tp __v, _Op __op, unsigned __width) {
#pragma unroll
    for (unsigned __step = 1; __step < warpSize; __step *= 2) {
        if (__step < __width) {
            _Tp __other = __kc_shuffle<__kc_from_xor>(__v, __step);
            __v = __op(__v, __other);
        }
    }
    return __v;
}

// The inclusive scan over a group of `__width` lanes, in which this lane has the place `__rank`.
template <class _Tp, class _Op> __device__ _Tp __kc_warp_scan(_Tp __v, _Op __op, unsigned __rank, unsigned __width) {
#pragma unroll
    for (unsigned __step = 1; __step < warpSize; __step *= 2) {
        if (__step < __width) {
            _Tp __other = __kc_shuffle<__kc_from_below>(__v, __step);
            _Tp __sum = __op(__other, __v);
            __v = __rank >= __step ? __sum : __v;
        }
    }
    return __v;
}

// Turns an inclusive scan into an exclusive one.
template <class _Tp> __device__ _Tp __kc_warp_shift(_Tp __inclusive, unsigned __rank, _Tp __first) {
    _Tp __before = __kc_shuffle<__kc_from_below>(__inclusive, 1);
    return __rank == 0 ? __first : __before;
}

// A number of bytes, with the promise that it and both addresses are multiples of the alignment.
namespace cuda {
template <size_t _Alignment> struct aligned_size_t {
    size_t value;
    constexpr explicit aligned_size_t(size_t __bytes) : value(__bytes) {}
    constexpr operator size_t() const { return value; }
};
}

// A copy moves pieces of the promised alignment, or else of the type that is pointed to.
template <class _Tp, class _Size> constexpr size_t __kc_piece_bytes = alignof(_Tp);
template <> constexpr size_t __kc_piece_bytes<void, size_t> = 4;
template <class _Tp, size_t _Alignment>
constexpr size_t __kc_piece_bytes<_Tp, cuda::aligned_size_t<_Alignment>> = _Alignment < 16 ? _Alignment : 16;

// Threads share a copy. This one has the place `__rank` among `__threads`.
template <class _Tp, class _Size>
__device__ void __kc_group_copy(_Tp *__to, const void *__from, _Size __bytes, unsigned __rank, unsigned __threads) {
    if constexpr (__is_integral(_Size) && !__is_same(_Size, size_t)) {
        __kc_group_copy(__to, __from, (size_t)__bytes, __rank, __threads);
    } else {
        constexpr size_t __width = __kc_piece_bytes<_Tp, _Size>;
        typedef char _Piece __attribute__((__vector_size__(__width)));
        for (size_t __i = __rank; __i < __bytes / __width; __i += __threads) ((_Piece *)__to)[__i] = ((const _Piece *)__from)[__i];
    }
}
