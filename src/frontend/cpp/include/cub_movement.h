// CUB's loads, stores and exchanges, which move a tile of items between memory and the threads of a team.
#pragma once

#include "cub_basics.h"

namespace cub {

// Where in the tile a thread's item lies. With a stripe of one thread, a thread's items are neighbours.
template <int _Stripe, int _Items> __device__ int __kc_place(unsigned __rank, int __item) {
    return __rank / _Stripe * _Stripe * _Items + __item * _Stripe + __rank % _Stripe;
}
constexpr int __kc_whole_tile = INT_MAX;

template <int _Stripe, class _It, class _Tp, int _Items>
__device__ void __kc_load(int __rank, _It __from, _Tp (&__items)[_Items], int __valid = __kc_whole_tile) {
    __KC_EACH_ITEM {
        int __place = __kc_place<_Stripe, _Items>(__rank, __i);
        if (__valid == __kc_whole_tile || __place < __valid) __items[__i] = __from[__place];
    }
}
template <int _Stripe, class _It, class _Tp, int _Items, class _Default>
__device__ void __kc_load(int __rank, _It __from, _Tp (&__items)[_Items], int __valid, _Default __beyond) {
    __KC_EACH_ITEM __items[__i] = __beyond;
    __kc_load<_Stripe>(__rank, __from, __items, __valid);
}
template <int _Stripe, class _It, class _Tp, int _Items>
__device__ void __kc_store(int __rank, _It __to, _Tp (&__items)[_Items], int __valid = __kc_whole_tile) {
    __KC_EACH_ITEM {
        int __place = __kc_place<_Stripe, _Items>(__rank, __i);
        if (__valid == __kc_whole_tile || __place < __valid) __to[__place] = __items[__i];
    }
}

template <class... _Args> __device__ void LoadDirectBlocked(_Args &&...__args) { __kc_load<1>(__args...); }
template <class... _Args> __device__ void LoadDirectBlockedVectorized(_Args &&...__args) { __kc_load<1>(__args...); }
template <class... _Args> __device__ void LoadDirectWarpStriped(_Args &&...__args) { __kc_load<warpSize>(__args...); }
template <int _Threads, class... _Args> __device__ void LoadDirectStriped(_Args &&...__args) { __kc_load<_Threads>(__args...); }
template <class... _Args> __device__ void StoreDirectBlocked(_Args &&...__args) { __kc_store<1>(__args...); }
template <class... _Args> __device__ void StoreDirectBlockedVectorized(_Args &&...__args) { __kc_store<1>(__args...); }
template <class... _Args> __device__ void StoreDirectWarpStriped(_Args &&...__args) { __kc_store<warpSize>(__args...); }
template <int _Threads, class... _Args> __device__ void StoreDirectStriped(_Args &&...__args) { __kc_store<_Threads>(__args...); }

// Threads write their items to shared memory in one arrangement, and read them in another.
template <class _Tp, int _Items, class _Team> struct __kc_exchange {
    static constexpr int __threads = _Team::__threads;
    // A gap after every 32 items keeps threads with many items in different banks.
    static constexpr bool __has_gaps = _Items > 4 && PowerOfTwo<_Items>::VALUE;
    struct TempStorage { __kc_slots<_Tp, __threads * _Items + __has_gaps * __threads * _Items / 32> __tile; };
    __KC_STORAGE(__kc_exchange)

    __device__ _Tp &__slot(unsigned __place) { return __storage.__tile[__place + (__has_gaps ? __place / 32 : 0)]; }
    template <int _Stripe, class _Out> __device__ void __gather(_Out *__results) {
        __KC_EACH_ITEM __results[__i] = __slot(__kc_place<_Stripe, _Items>(_Team::__rank(), __i));
    }
    template <int _From, int _To, class _Out> __device__ void __rearrange(const _Tp *__items, _Out *__results) {
        __KC_EACH_ITEM __slot(__kc_place<_From, _Items>(_Team::__rank(), __i)) = __items[__i];
        if constexpr (_From * _To <= warpSize) __cl_sub_group_barrier(1);
        else _Team::__wait();
        __gather<_To>(__results);
    }
    template <int _To, class _Out, class _Rank, class _Holds>
    __device__ void __scatter(const _Tp *__items, _Out *__results, const _Rank *__ranks, _Holds __is_valid) {
        __KC_EACH_ITEM if (__is_valid(__i)) __slot(__ranks[__i]) = __items[__i];
        _Team::__wait();
        __gather<_To>(__results);
    }

#define __KC_REARRANGE(__name, __from, __to)                                                                             \
    template <class _Out> __device__ void __name(const _Tp *__items, _Out *__results) { __rearrange<__from, __to>(__items, __results); } \
    __device__ void __name(_Tp *__items) { __name(__items, __items); }
    __KC_REARRANGE(BlockedToStriped, 1, __threads)
    __KC_REARRANGE(StripedToBlocked, __threads, 1)
    __KC_REARRANGE(BlockedToWarpStriped, 1, warpSize)
    __KC_REARRANGE(WarpStripedToBlocked, warpSize, 1)

#define __KC_SCATTER(__name, __to, ...)                                                                               \
    template <class _Out, class _Rank> __device__ void __name(const _Tp *__items, _Out *__results, const _Rank *__ranks) { \
        __scatter<__to>(__items, __results, __ranks, [&]([[__maybe_unused__]] int __i) { return __VA_ARGS__; });      \
    }                                                                                                                 \
    template <class _Rank> __device__ void __name(_Tp *__items, const _Rank *__ranks) { __name(__items, __items, __ranks); }
    __KC_SCATTER(ScatterToBlocked, 1, true)
    __KC_SCATTER(ScatterToStriped, __threads, true)
    __KC_SCATTER(ScatterToStripedGuarded, __threads, __ranks[__i] >= 0)
    template <class _Out, class _Rank, class _Flag>
    __device__ void ScatterToStripedFlagged(const _Tp *__items, _Out *__results, const _Rank *__ranks, const _Flag *__flags) {
        __scatter<__threads>(__items, __results, __ranks, [&](int __i) { return __flags[__i]; });
    }
};

enum WarpExchangeAlgorithm { WARP_EXCHANGE_SMEM, WARP_EXCHANGE_SHUFFLE };
template <class _Tp, int _Width, int _Items, bool _Sliced = false, int _Height = 1, int _Depth = 1, int _Arch = 0>
using BlockExchange = __kc_exchange<_Tp, _Items, __kc_block<_Width, _Height, _Depth>>;
template <class _Tp, int _Items, int _Width = warpSize, int _Arch = 0, WarpExchangeAlgorithm _Algorithm = WARP_EXCHANGE_SMEM>
using WarpExchange = __kc_exchange<_Tp, _Items, __kc_warp<_Width>>;

// The algorithms of all four classes are numbered alike.
#define __KC_ALGORITHMS(__prefix) __prefix##_DIRECT, __prefix##_STRIPED, __prefix##_VECTORIZE, __prefix##_TRANSPOSE
enum BlockLoadAlgorithm { __KC_ALGORITHMS(BLOCK_LOAD), BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED };
enum BlockStoreAlgorithm { __KC_ALGORITHMS(BLOCK_STORE), BLOCK_STORE_WARP_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED };
enum WarpLoadAlgorithm { __KC_ALGORITHMS(WARP_LOAD) };
enum WarpStoreAlgorithm { __KC_ALGORITHMS(WARP_STORE) };

template <class _Tp, int _Items, class _Team, int _Algorithm> struct __kc_transfer {
    static constexpr bool __transposes = _Algorithm >= BLOCK_LOAD_TRANSPOSE;
    static constexpr bool __is_striped = _Algorithm == BLOCK_LOAD_STRIPED || _Algorithm == BLOCK_LOAD_TRANSPOSE;
    static constexpr int __stripe = __is_striped ? _Team::__threads : __transposes ? warpSize : 1;
    typedef __kc_exchange<_Tp, _Items, _Team> _Exchange;
    struct TempStorage { ::std::conditional_t<__transposes, typename _Exchange::TempStorage, NullType> __exchange; };
    __KC_STORAGE(__kc_transfer)

    template <class _It, class... _Guard> __device__ void Load(_It __from, _Tp (&__items)[_Items], _Guard... __guard) {
        __kc_load<__stripe>(_Team::__rank(), __from, __items, __guard...);
        if constexpr (__transposes) _Exchange(__storage.__exchange).template __rearrange<__stripe, 1>(__items, __items);
    }
    template <class _It, class... _Guard> __device__ void Store(_It __to, _Tp (&__items)[_Items], _Guard... __guard) {
        if constexpr (__transposes) _Exchange(__storage.__exchange).template __rearrange<1, __stripe>(__items, __items);
        __kc_store<__stripe>(_Team::__rank(), __to, __items, __guard...);
    }
};

#define __KC_TRANSFERS(__verb, __word)                                                                                     \
    template <class _Tp, int _Width, int _Items, Block##__verb##Algorithm _Algorithm = BLOCK_##__word##_DIRECT, int _Height = 1, \
              int _Depth = 1, int _Arch = 0>                                                                               \
    using Block##__verb = __kc_transfer<_Tp, _Items, __kc_block<_Width, _Height, _Depth>, _Algorithm>;                     \
    template <class _Tp, int _Items, Warp##__verb##Algorithm _Algorithm = WARP_##__word##_DIRECT, int _Width = warpSize,   \
              int _Arch = 0>                                                                                               \
    using Warp##__verb = __kc_transfer<_Tp, _Items, __kc_warp<_Width>, _Algorithm>;
__KC_TRANSFERS(Load, LOAD)
__KC_TRANSFERS(Store, STORE)

}
