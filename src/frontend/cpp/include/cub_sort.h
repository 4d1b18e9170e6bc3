// CUB's sorts and histograms.
#pragma once

#include "cub_movement.h"
#include "cub_scan.h"

namespace cub {

// Each pass ranks the keys by one digit, with a counter for each digit and thread, and then moves them to their ranks.
template <class _Key, int _Width, int _Items, class _Value = NullType, int _Bits = 4, bool _Memoize = true,
          BlockScanAlgorithm _Algorithm = BLOCK_SCAN_WARP_SCANS, cudaSharedMemConfig _Banks = cudaSharedMemBankSizeFourByte,
          int _Height = 1, int _Depth = 1, int _Arch = 0>
struct BlockRadixSort {
    typedef __kc_block<_Width, _Height, _Depth> _Block;
    typedef BlockScan<unsigned, _Width, _Algorithm, _Height, _Depth> _Scan;
    // Two counters share a word. The low halves count the lower half of the digits.
    static constexpr int __words = 1 << (_Bits - 1);
    union TempStorage {
        struct {
            unsigned __counters[__words * _Block::__threads];
            typename _Scan::TempStorage __scan;
        } __ranking;
        typename __kc_exchange<_Key, _Items, _Block>::TempStorage __keys;
        typename __kc_exchange<_Value, _Items, _Block>::TempStorage __values;
    };
    __KC_STORAGE(BlockRadixSort)

#define __KC_RADIX_SORT(__name, __descends, __stripe)                                                                     \
    __device__ void __name(_Key (&__keys)[_Items], int __first_bit = 0, int __end_bit = 8 * sizeof(_Key)) {               \
        __sort<__descends, __stripe, false>(__keys, nullptr, __first_bit, __end_bit);                                     \
    }                                                                                                                     \
    __device__ void __name(_Key (&__keys)[_Items], _Value (&__values)[_Items], int __first_bit = 0, int __end_bit = 8 * sizeof(_Key)) { \
        __sort<__descends, __stripe, true>(__keys, __values, __first_bit, __end_bit);                                     \
    }
    __KC_RADIX_SORT(Sort, false, 1)
    __KC_RADIX_SORT(SortDescending, true, 1)
    __KC_RADIX_SORT(SortBlockedToStriped, false, _Block::__threads)
    __KC_RADIX_SORT(SortDescendingBlockedToStriped, true, _Block::__threads)

private:
    template <bool _Descends, int _Stripe, bool _HasValues>
    __device__ void __sort(_Key *__keys, _Value *__values, int __first_bit, int __end_bit) {
        for (int __bit = __first_bit; __bit < __end_bit; __bit += _Bits) {
            int __ranks[_Items];
            __rank_by_digit<_Descends>(__keys, __bit, __ranks);
            bool __is_last = __bit + _Bits >= __end_bit;
            __move<_Stripe>(__storage.__keys, __keys, __ranks, __is_last);
            if constexpr (_HasValues) __move<_Stripe>(__storage.__values, __values, __ranks, __is_last);
            if (!__is_last) _Block::__wait();
        }
    }

    template <bool _Descends> __device__ void __rank_by_digit(const _Key *__keys, int __bit, int *__ranks) {
        unsigned *__counters = __storage.__ranking.__counters;
        unsigned __rank = _Block::__rank();
#pragma unroll
        for (int __word = 0; __word < __words; ++__word) __counters[__word * _Block::__threads + __rank] = 0;
        int __halves[_Items];
        __KC_EACH_ITEM {
            ::std::conditional_t<(sizeof(_Key) > 4), unsigned long, unsigned> __bits = 0;
            __builtin_memcpy(&__bits, &__keys[__i], sizeof(_Key));
            unsigned __digit = BFE(_Descends ? ~__bits : __bits, __bit, _Bits);
            __halves[__i] = (__digit % __words * _Block::__threads + __rank) * 2 + __digit / __words;
            __ranks[__i] = ((unsigned short *)__counters)[__halves[__i]]++;
        }
        _Block::__wait();
        auto &__share = *(unsigned(*)[__words])(__counters + __rank * __words);
        auto __lower_digits = [](unsigned __total) { return __total << 16; };
        _Scan(__storage.__ranking.__scan).ExclusiveSum(__share, __share, __lower_digits);
        _Block::__wait();
        __KC_EACH_ITEM __ranks[__i] += ((unsigned short *)__counters)[__halves[__i]];
    }

    template <int _Stripe, class _Storage, class _Tp>
    __device__ void __move(_Storage &__room, _Tp *__items, const int *__ranks, bool __is_last) {
        __kc_exchange<_Tp, _Items, _Block> __exchange(__room);
        _Block::__wait();
        if (_Stripe != 1 && __is_last) __exchange.ScatterToStriped(__items, __ranks);
        else __exchange.ScatterToBlocked(__items, __ranks);
    }
};

// In each round, every item finds its place in two sorted runs by a binary search of the other run.
template <class _Key, int _Items, class _Value, class _Team> struct __kc_merge_sort {
    static constexpr int __count = _Team::__threads * _Items;
    struct TempStorage {
        __kc_slots<_Key, __count> __keys;
        __kc_slots<_Value, __is_same(_Value, NullType) ? 1 : __count> __values;
    };
    __KC_STORAGE(__kc_merge_sort)

    // A partial tile is counted as a whole one.
    template <class _Less, class... _Partial, class = ::std::invoke_result_t<_Less, _Key &, _Key &>>
    __device__ void Sort(_Key (&__keys)[_Items], _Less __less, _Partial...) { __sort<false>(__keys, nullptr, __less); }
    template <class _Less, class... _Partial>
    __device__ void Sort(_Key (&__keys)[_Items], _Value (&__values)[_Items], _Less __less, _Partial...) {
        __sort<true>(__keys, __values, __less);
    }
    template <class... _Args> __device__ void StableSort(_Args &&...__args) { Sort(__args...); }

private:
    template <bool _HasValues, class _Less> __device__ void __sort(_Key *__keys, _Value *__values, _Less __less) {
        int __first = _Team::__rank() * _Items;
        __KC_EACH_ITEM __storage.__keys[__first + __i] = __keys[__i];
        for (int __run = 1; __run < __count; __run *= 2) {
            _Team::__wait();
            int __ranks[_Items];
            __KC_EACH_ITEM __ranks[__i] = __merged_place(__keys[__i], __first + __i, __run, __less);
            _Team::__wait();
            __KC_EACH_ITEM __storage.__keys[__ranks[__i]] = __keys[__i];
            if constexpr (_HasValues) __KC_EACH_ITEM __storage.__values[__ranks[__i]] = __values[__i];
            _Team::__wait();
            __KC_EACH_ITEM __keys[__i] = __storage.__keys[__first + __i];
            if constexpr (_HasValues) __KC_EACH_ITEM __values[__i] = __storage.__values[__first + __i];
        }
    }

    template <class _Less> __device__ int __merged_place(_Key __key, int __place, int __run, _Less __less) {
        int __other_run = (__place ^ __run) & -__run;
        int __smaller = 0;
        for (int __step = __run; __step > 0; __step /= 2) {
            int __probe = __cl_min(__other_run + __smaller + __step, __count) - 1;
            __smaller += __less(__storage.__keys[__probe], __key) && __smaller + __step <= __run ? __step : 0;
        }
        return (__place & ~__run) + __smaller;
    }
};
template <class _Key, int _Width, int _Items, class _Value = NullType, int _Height = 1, int _Depth = 1>
using BlockMergeSort = __kc_merge_sort<_Key, _Items, _Value, __kc_block<_Width, _Height, _Depth>>;
template <class _Key, int _Items, int _Width = warpSize, class _Value = NullType, int _Arch = 0>
using WarpMergeSort = __kc_merge_sort<_Key, _Items, _Value, __kc_warp<_Width>>;

enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };

template <class _Tp, int _Width, int _Items, int _Bins, BlockHistogramAlgorithm _Algorithm = BLOCK_HISTO_SORT, int _Height = 1,
          int _Depth = 1, int _Arch = 0>
struct BlockHistogram {
    typedef __kc_block<_Width, _Height, _Depth> _Block;
    struct TempStorage {};
    __KC_STORAGE(BlockHistogram)

    template <class _Count> __device__ void InitHistogram(_Count *__bins) {
        for (int __bin = _Block::__rank(); __bin < _Bins; __bin += _Block::__threads) __bins[__bin] = 0;
    }
    template <class _Count> __device__ void Composite(_Tp (&__items)[_Items], _Count *__bins) {
        __KC_EACH_ITEM __cl_atomic_add(__bins + __items[__i], _Count(1));
    }
    template <class _Count> __device__ void Histogram(_Tp (&__items)[_Items], _Count *__bins) {
        InitHistogram(__bins);
        _Block::__wait();
        Composite(__items, __bins);
    }
};

}
