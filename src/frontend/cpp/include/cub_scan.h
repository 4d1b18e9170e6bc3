// CUB's scans over a warp and over a block.
#pragma once

#include "cub_basics.h"

namespace cub {

template <class _Tp, int _Width = warpSize, int _Arch = 0> struct WarpScan {
    typedef __kc_warp<_Width> _Warp;
    struct TempStorage {};
    __device__ WarpScan(TempStorage &) {}

    __device__ _Tp Broadcast(_Tp __v, unsigned __lane) { return __kc_shuffle<__kc_from_lane>(__v, __lane); }

    // Each scan may also be given a place for the total.
    template <class _Op, class... _Total> __device__ void InclusiveScan(_Tp __v, _Tp &__result, _Op __op, _Total &...__total) {
        __result = __kc_warp_scan(__v, __op, _Warp::__rank(), _Width);
        ((__total = Broadcast(__result, _Width - 1)), ...);
    }
    template <class _Op, class... _Total, class = ::std::invoke_result_t<_Op, _Tp &, _Tp &>>
    __device__ void ExclusiveScan(_Tp __v, _Tp &__result, _Op __op, _Total &...__total) {
        InclusiveScan(__v, __result, __op, __total...);
        __result = __kc_shuffle<__kc_from_below>(__result, 1);
    }
    template <class _Op, class... _Total, class = ::std::invoke_result_t<_Op, _Tp &, _Tp &>>
    __device__ void ExclusiveScan(_Tp __v, _Tp &__result, _Tp __initial, _Op __op, _Total &...__total) {
        InclusiveScan(__v, __result, __op, __total...);
        __result = __kc_warp_shift<_Tp>(__op(__initial, __result), _Warp::__rank(), __initial);
    }
    template <class... _Total> __device__ void InclusiveSum(_Tp __v, _Tp &__result, _Total &...__total) {
        InclusiveScan(__v, __result, Sum(), __total...);
    }
    template <class... _Total> __device__ void ExclusiveSum(_Tp __v, _Tp &__result, _Total &...__total) {
        InclusiveScan(__v, __result, Sum(), __total...);
        __result = __kc_warp_shift(__result, _Warp::__rank(), _Tp());
    }
    template <class _Op> __device__ void Scan(_Tp __v, _Tp &__inclusive, _Tp &__exclusive, _Op __op) {
        InclusiveScan(__v, __inclusive, __op);
        __exclusive = __kc_shuffle<__kc_from_below>(__inclusive, 1);
    }
    template <class _Op> __device__ void Scan(_Tp __v, _Tp &__inclusive, _Tp &__exclusive, _Tp __initial, _Op __op) {
        InclusiveScan(__v, __inclusive, __op);
        __inclusive = __op(__initial, __inclusive);
        __exclusive = __kc_warp_shift(__inclusive, _Warp::__rank(), __initial);
    }
};

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

// Each warp scans its values, and every thread then adds the totals of the warps before its own.
template <class _Tp, int _Width, BlockScanAlgorithm _Algorithm = BLOCK_SCAN_RAKING, int _Height = 1, int _Depth = 1, int _Arch = 0>
struct BlockScan {
    typedef __kc_block<_Width, _Height, _Depth> _Block;
    // The last slot holds the prefix of the whole block.
    struct TempStorage { __kc_slots<_Tp, _Block::__warps + 1> __of_warp; };
    __KC_STORAGE(BlockScan)

    // The input and the result are values or arrays. The last argument, if any, is a place for the total, or a
    // function that takes the total and gives the prefix of the block.
    template <class _In, class _Out, class _Op, class... _Last>
    __device__ void InclusiveScan(_In &&__input, _Out &__result, _Op __op, _Last &...__last) {
        __scan<true, false>(__input, __result, _Tp(), __op, __last...);
    }
    template <class _In, class _Out, class _Op, class... _Last, class = ::std::invoke_result_t<_Op, _Tp &, _Tp &>>
    __device__ void ExclusiveScan(_In &&__input, _Out &__result, _Op __op, _Last &...__last) {
        __scan<false, false>(__input, __result, _Tp(), __op, __last...);
    }
    template <class _In, class _Out, class _Op, class... _Last, class = ::std::invoke_result_t<_Op, _Tp &, _Tp &>>
    __device__ void ExclusiveScan(_In &&__input, _Out &__result, _Tp __initial, _Op __op, _Last &...__last) {
        __scan<false, true>(__input, __result, __initial, __op, __last...);
    }
    template <class _In, class _Out, class... _Last> __device__ void InclusiveSum(_In &&__input, _Out &__result, _Last &...__last) {
        InclusiveScan(__input, __result, Sum(), __last...);
    }
    template <class _In, class _Out, class... _Last> __device__ void ExclusiveSum(_In &&__input, _Out &__result, _Last &...__last) {
        ExclusiveScan(__input, __result, Sum(), __last...);
    }

private:
    template <bool _Inclusive, bool _Seeded, class _Op, class... _Last>
    __device__ void __scan(_Tp __v, _Tp &__result, _Tp __initial, _Op __op, _Last &...__last) {
        _Tp __items[1] = {__v};
        __scan<_Inclusive, _Seeded>(__items, __items, __initial, __op, __last...);
        __result = __items[0];
    }

    template <bool _Inclusive, bool _Seeded, int _Items, class _Op, class... _Last>
    __device__ void __scan(_Tp (&__items)[_Items], _Tp (&__results)[_Items], _Tp __initial, _Op __op, _Last &...__last) {
        _Tp __total = __initial;
        _Tp __before = __sum_before(ThreadReduce(__items, __op), __op, __total);
        bool __has_before = _Block::__rank() != 0;
        if ((__finish(__last, __total, __initial) || ... || _Seeded)) {
            __before = __has_before ? _Tp(__op(__initial, __before)) : __initial;
            __has_before = true;
        }
        if (!__has_before) __before = __initial;
        __KC_EACH_ITEM {
            _Tp __through = __i > 0 || __has_before ? _Tp(__op(__before, __items[__i])) : __items[__i];
            __results[__i] = _Inclusive ? __through : __before;
            __before = __through;
        }
    }

    // The sum over the threads before this one. It means nothing in the first thread.
    template <class _Op> __device__ _Tp __sum_before(_Tp __v, _Op __op, _Tp &__total) {
        unsigned __lane = _Block::__rank() % warpSize;
        unsigned __own_warp = _Block::__rank() / warpSize;
        _Tp __inclusive = __kc_warp_scan(__v, __op, __lane, _Block::__lanes);
        if (__lane == warpSize - 1 || _Block::__rank() == _Block::__threads - 1) __storage.__of_warp[__own_warp] = __inclusive;
        _Block::__wait();
        __total = __storage.__of_warp[0];
        _Tp __of_warps_before = __total;
#pragma unroll
        for (unsigned __warp = 1; __warp < _Block::__warps; ++__warp) {
            __of_warps_before = __warp == __own_warp ? __total : __of_warps_before;
            __total = __op(__total, __storage.__of_warp[__warp]);
        }
        _Tp __in_warp = __kc_shuffle<__kc_from_below>(__inclusive, 1);
        _Tp __both = __op(__of_warps_before, __in_warp);
        return __own_warp == 0 ? __in_warp : __lane == 0 ? __of_warps_before : __both;
    }

    // Each says whether it has set the prefix of the block.
    __device__ bool __finish(_Tp &__place, _Tp __total, _Tp &) {
        __place = __total;
        return false;
    }
    template <class _Callback> __device__ bool __finish(_Callback &__callback, _Tp __total, _Tp &__prefix) {
        if (_Block::__rank() < warpSize) {
            _Tp __given = __callback(__total);
            if (_Block::__rank() == 0) __storage.__of_warp[_Block::__warps] = __given;
        }
        _Block::__wait();
        __prefix = __storage.__of_warp[_Block::__warps];
        return true;
    }
};

}
