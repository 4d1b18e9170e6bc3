// CUB's functors, small types and operations of one thread.
#pragma once

#include "cuda_std.h"
#include "kerncast_bfloat16.h"
#include "kerncast_collectives.h"

#define CUB_VERSION 200500
#define CUB_PTX_ARCH __CUDA_ARCH__
#define CUB_WARP_THREADS(__arch) warpSize
#define CUB_LOG_WARP_THREADS(__arch) 5
#define CUB_SMEM_BANKS(__arch) 32
#define CUB_LOG_SMEM_BANKS(__arch) 5
#define CUB_PTX_WARP_THREADS warpSize
#define CUB_PTX_LOG_WARP_THREADS 5
#define CUB_PTX_LOG_SMEM_BANKS 5
#define CUB_NAMESPACE_BEGIN namespace cub {
#define CUB_NAMESPACE_END }
#define HIPCUB_WARP_THREADS warpSize
#define HIPCUB_DEVICE_WARP_THREADS warpSize
#define CUB_MIN(__a, __b) ((__b) < (__a) ? (__b) : (__a))
#define CUB_MAX(__a, __b) ((__b) > (__a) ? (__b) : (__a))

enum cudaSharedMemConfig { cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte };

namespace cub {

struct NullType {};
template <int _Value> struct Int2Type { enum { VALUE = _Value }; };
template <int _Value> struct Log2 { enum { VALUE = _Value < 2 ? 0 : 32 - __builtin_clz(_Value - 1) }; };
template <int _Value> struct PowerOfTwo { enum { VALUE = (_Value & (_Value - 1)) == 0 }; };

// Room for a value whose constructor must not run, as in shared memory.
template <class _Tp> struct Uninitialized {
    alignas(_Tp) char __bytes[sizeof(_Tp)];
    __device__ _Tp &Alias() { return *(_Tp *)__bytes; }
};
template <class _Tp, int _Count> struct __kc_slots {
    alignas(_Tp) char __bytes[sizeof(_Tp) * _Count];
    __device__ _Tp &operator[](int __i) { return ((_Tp *)__bytes)[__i]; }
};

template <class _Key, class _Value> struct KeyValuePair {
    typedef _Key Key;
    typedef _Value Value;
    _Key key;
    _Value value;
    KeyValuePair() = default;
    constexpr KeyValuePair(const _Key &__key, const _Value &__value) : key(__key), value(__value) {}
};

template <class _Tp> struct Traits {
    static constexpr _Tp Max() { return (::std::numeric_limits<_Tp>::max)(); }
    static constexpr _Tp Lowest() { return ::std::numeric_limits<_Tp>::lowest(); }
};
template <class _Tp> struct FpLimits : Traits<_Tp> {};

#define __KC_CUB_FUNCTOR(__name, ...)                                                                          \
    struct __name {                                                                                            \
        template <class _Tp, class _Up> constexpr auto operator()(const _Tp &__a, const _Up &__b) const { return __VA_ARGS__; } \
    };
__KC_CUB_FUNCTOR(Sum, __a + __b)
__KC_CUB_FUNCTOR(Difference, __a - __b)
__KC_CUB_FUNCTOR(Division, __a / __b)
__KC_CUB_FUNCTOR(Min, __b < __a ? __b : __a)
__KC_CUB_FUNCTOR(Max, __b > __a ? __b : __a)
__KC_CUB_FUNCTOR(Equality, __a == __b)
__KC_CUB_FUNCTOR(Inequality, __a != __b)
__KC_CUB_FUNCTOR(ArgMin, __b.value < __a.value || (__b.value == __a.value && __b.key < __a.key) ? __b : __a)
__KC_CUB_FUNCTOR(ArgMax, __b.value > __a.value || (__b.value == __a.value && __b.key < __a.key) ? __b : __a)

template <class _Tp, class _Up> constexpr _Tp DivideAndRoundUp(_Tp __a, _Up __b) { return (__a + __b - 1) / __b; }
template <class _Tp> __device__ unsigned BFE(_Tp __v, unsigned __first, unsigned __bits) {
    return __v >> __first & ((1u << __bits) - 1);
}

__KC_INLINE unsigned LaneId() { return __kc_lane(); }
__KC_INLINE unsigned WarpId() { return __kc_thread_rank() / warpSize; }
__KC_INLINE __kc_lanes LaneMaskLt() { return (__kc_lanes(1) << __kc_lane()) - 1; }
__KC_INLINE __kc_lanes LaneMaskLe() { return (__kc_lanes(2) << __kc_lane()) - 1; }
__KC_INLINE __kc_lanes LaneMaskGt() { return ~LaneMaskLe(); }
__KC_INLINE __kc_lanes LaneMaskGe() { return ~LaneMaskLt(); }
__KC_INLINE int RowMajorTid(int __width, int __height, int __depth) {
    return (__depth == 1 ? 0 : threadIdx.z * __width * __height) + (__height == 1 ? 0 : threadIdx.y * __width) + threadIdx.x;
}
__KC_INLINE void CTA_SYNC() { __cl_barrier(1); }
__KC_INLINE void WARP_SYNC(__kc_lanes) { __cl_sub_group_barrier(1); }

template <int _Width, class _Tp> __device__ _Tp ShuffleIndex(_Tp __v, int __lane, __kc_lanes) {
    return __kc_shuffle<__kc_from_lane>(__v, __lane);
}
template <int _Width, class _Tp> __device__ _Tp ShuffleUp(_Tp __v, int __by, int, __kc_lanes) {
    return __kc_shuffle<__kc_from_below>(__v, __by);
}
template <int _Width, class _Tp> __device__ _Tp ShuffleDown(_Tp __v, int __by, int, __kc_lanes) {
    return __kc_shuffle<__kc_from_above>(__v, __by);
}

enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };
template <CacheLoadModifier _Hint, class _It> __device__ auto ThreadLoad(_It __from) { return *__from; }
template <CacheStoreModifier _Hint, class _It, class _Tp> __device__ void ThreadStore(_It __to, _Tp __v) { *__to = __v; }

// Repeats a statement for each of a thread's `_Items` items, with the index `__i`.
#define __KC_EACH_ITEM _Pragma("unroll") for (int __i = 0; __i < _Items; ++__i)

template <class _Tp, int _Items, class _Op> __device__ auto ThreadReduce(_Tp (&__items)[_Items], _Op __op) {
    auto __sum = __items[0];
    __KC_EACH_ITEM if (__i > 0) __sum = __op(__sum, __items[__i]);
    return __sum;
}

// The threads that do an operation together: a block of known shape, or a part of a warp.
template <int _Width, int _Height, int _Depth> struct __kc_block {
    static constexpr int __threads = _Width * _Height * _Depth;
    static constexpr int __warps = (__threads + warpSize - 1) / warpSize;
    static constexpr int __lanes = __threads < warpSize ? __threads : warpSize;
    static __device__ unsigned __rank() { return RowMajorTid(_Width, _Height, _Depth); }
    static __device__ void __wait() { __cl_barrier(1); }
};
template <int _Width> struct __kc_warp {
    static constexpr int __threads = _Width;
    static __device__ unsigned __rank() { return __kc_lane() % _Width; }
    static __device__ void __wait() { __cl_sub_group_barrier(1); }
};

// An operation works in the storage that it is given, or else in shared memory of its own.
template <class _Storage> __device__ _Storage &__kc_own_storage() {
    __shared__ _Storage __own;
    return __own;
}
#define __KC_STORAGE(__class)                                                     \
    TempStorage &__storage;                                                       \
    __device__ __class() : __storage(__kc_own_storage<TempStorage>()) {}          \
    __device__ __class(TempStorage &__given) : __storage(__given) {}

}
