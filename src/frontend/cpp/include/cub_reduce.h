// CUB's reductions over a warp and over a block.
#pragma once

#include "cub_basics.h"

namespace cub {

template <class _Tp, int _Width = warpSize, int _Arch = 0> struct WarpReduce {
    struct TempStorage {};
    __device__ WarpReduce(TempStorage &) {}

    template <class _Op> __device__ _Tp Reduce(_Tp __v, _Op __op) { return __kc_warp_reduce(__v, __op, _Width); }
    template <class _Op> __device__ _Tp Reduce(_Tp __v, _Op __op, int __valid) {
#pragma unroll
        for (int __step = 1; __step < _Width; __step *= 2) {
            _Tp __other = __kc_shuffle<__kc_from_above>(__v, __step);
            _Tp __sum = __op(__v, __other);
            __v = (int)__kc_warp<_Width>::__rank() + __step < __valid ? __sum : __v;
        }
        return __v;
    }
    template <class... _Valid> __device__ _Tp Sum(_Tp __v, _Valid... __valid) { return Reduce(__v, cub::Sum(), __valid...); }

    // A segment ends at the first flag from this lane on.
    template <class _Flag, class _Op> __device__ _Tp TailSegmentedReduce(_Tp __v, _Flag __is_tail, _Op __op) {
        return Reduce(__v, __op, __ffsll(__cl_sub_group_ballot(__is_tail) & LaneMaskGe()));
    }
    template <class _Flag, class _Op> __device__ _Tp HeadSegmentedReduce(_Tp __v, _Flag __is_head, _Op __op) {
        return Reduce(__v, __op, __ffsll(__cl_sub_group_ballot(__is_head) >> 1 & LaneMaskGe()));
    }
    template <class _Flag> __device__ _Tp TailSegmentedSum(_Tp __v, _Flag __flag) { return TailSegmentedReduce(__v, __flag, cub::Sum()); }
    template <class _Flag> __device__ _Tp HeadSegmentedSum(_Tp __v, _Flag __flag) { return HeadSegmentedReduce(__v, __flag, cub::Sum()); }
};

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };

// Each warp reduces its values, and the first thread combines the warps' results.
template <class _Tp, int _Width, BlockReduceAlgorithm _Algorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int _Height = 1, int _Depth = 1,
          int _Arch = 0>
struct BlockReduce {
    typedef __kc_block<_Width, _Height, _Depth> _Block;
    struct TempStorage { __kc_slots<_Tp, _Block::__warps> __of_warp; };
    __KC_STORAGE(BlockReduce)

    template <class _Op> __device__ _Tp Reduce(_Tp __v, _Op __op, int __valid = _Block::__threads) {
        unsigned __rank = _Block::__rank();
        __v = __kc_warp_reduce(__v, __op, _Block::__lanes);
        if (__rank % warpSize == 0) __storage.__of_warp[__rank / warpSize] = __v;
        _Block::__wait();
        if (__rank == 0) {
#pragma unroll
            for (int __warp = 1; __warp < _Block::__warps; ++__warp) {
                if (__warp * warpSize < __valid) __v = __op(__v, __storage.__of_warp[__warp]);
            }
        }
        return __v;
    }
    template <int _Items, class _Op> __device__ _Tp Reduce(_Tp (&__items)[_Items], _Op __op) {
        return Reduce(ThreadReduce(__items, __op), __op);
    }
    __device__ _Tp Sum(_Tp __v, int __valid = _Block::__threads) { return Reduce(__v, cub::Sum(), __valid); }
    template <int _Items> __device__ _Tp Sum(_Tp (&__items)[_Items]) { return Reduce(__items, cub::Sum()); }
};

}
