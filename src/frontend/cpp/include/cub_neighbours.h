// CUB's operations on neighbouring items of a block: differences, flags and shifts.
#pragma once

#include "cub_basics.h"

namespace cub {

template <class _Tp, int _Width, int _Height, int _Depth> struct __kc_neighbours {
    typedef __kc_block<_Width, _Height, _Depth> _Block;
    struct TempStorage { __kc_slots<_Tp, _Block::__threads> __firsts, __lasts; };
    __KC_STORAGE(__kc_neighbours)

    // Each item is combined with the one before it, or with the one after it. At the edge of the tile the neighbour
    // is `__outside`. Where that is not given, the result there is `__alone` of the item.
    template <bool _Left, int _Items, class _Out, class _Op, class _Alone, class... _Outside>
    __device__ void __combine(_Tp (&__items)[_Items], _Out *__results, _Op __op, _Alone __alone, _Outside... __outside) {
        constexpr int __edge = _Left ? 0 : _Items - 1;
        constexpr int __step = _Left ? -1 : 1;
        auto &__offered = _Left ? __storage.__lasts : __storage.__firsts;
        int __rank = _Block::__rank();
        __offered[__rank] = __items[_Items - 1 - __edge];
        _Block::__wait();

        _Out __combined[_Items];
        __KC_EACH_ITEM if (__i != __edge) __combined[__i] = __op(__items[__i], __items[__i + __step]);
        if (__rank != (_Left ? 0 : _Block::__threads - 1)) __combined[__edge] = __op(__items[__edge], __offered[__rank + __step]);
        else if constexpr (sizeof...(_Outside) == 0) __combined[__edge] = __alone(__items[__edge]);
        else __combined[__edge] = __op(__items[__edge], __outside...);
        __KC_EACH_ITEM __results[__i] = __combined[__i];
    }

    template <int _Items, class _Out, class _Op, class... _Outside>
    __device__ void SubtractLeft(_Tp (&__items)[_Items], _Out *__results, _Op __op, _Outside... __outside) {
        __combine<true>(__items, __results, __op, [](_Tp __v) { return __v; }, __outside...);
    }
    template <int _Items, class _Out, class _Op, class... _Outside>
    __device__ void SubtractRight(_Tp (&__items)[_Items], _Out *__results, _Op __op, _Outside... __outside) {
        __combine<false>(__items, __results, __op, [](_Tp __v) { return __v; }, __outside...);
    }
    // A partial tile is counted as a whole one.
    template <int _Items, class _Out, class _Op, class... _Outside>
    __device__ void SubtractLeftPartialTile(_Tp (&__items)[_Items], _Out *__results, _Op __op, int, _Outside... __outside) {
        SubtractLeft(__items, __results, __op, __outside...);
    }
    template <int _Items, class _Out, class _Op>
    __device__ void SubtractRightPartialTile(_Tp (&__items)[_Items], _Out *__results, _Op __op, int) {
        SubtractRight(__items, __results, __op);
    }

    template <int _Items, class _Flag, class _Op, class... _Outside>
    __device__ void FlagHeads(_Flag *__flags, _Tp (&__items)[_Items], _Op __op, _Outside... __outside) {
        auto __in_order = [&](_Tp __item, _Tp __before) { return __op(__before, __item); };
        __combine<true>(__items, __flags, __in_order, [](_Tp) { return 1; }, __outside...);
    }
    template <int _Items, class _Flag, class _Op, class... _Outside>
    __device__ void FlagTails(_Flag *__flags, _Tp (&__items)[_Items], _Op __op, _Outside... __outside) {
        __combine<false>(__items, __flags, __op, [](_Tp) { return 1; }, __outside...);
    }
    template <int _Items, class _Flag, class _Op>
    __device__ void FlagHeadsAndTails(_Flag *__heads, _Flag *__tails, _Tp (&__items)[_Items], _Op __op) {
        FlagHeads(__heads, __items, __op);
        FlagTails(__tails, __items, __op);
    }

    template <int _Items> __device__ void Up(_Tp (&__items)[_Items], _Tp *__results) {
        SubtractLeft(__items, __results, [](_Tp, _Tp __before) { return __before; });
    }
    template <int _Items> __device__ void Down(_Tp (&__items)[_Items], _Tp *__results) {
        SubtractRight(__items, __results, [](_Tp, _Tp __after) { return __after; });
    }
    __device__ void Offset(_Tp __v, _Tp &__result, int __distance = 1) {
        __storage.__firsts[_Block::__rank()] = __v;
        _Block::__wait();
        unsigned __source = _Block::__rank() + __distance;
        if (__source < _Block::__threads) __result = __storage.__firsts[__source];
    }
    __device__ void Rotate(_Tp __v, _Tp &__result, unsigned __distance = 1) {
        Offset(__v, __result, (_Block::__rank() + __distance) % _Block::__threads - _Block::__rank());
    }
};

#define __KC_NEIGHBOURS(__name)                                                         \
    template <class _Tp, int _Width, int _Height = 1, int _Depth = 1, int _Arch = 0>    \
    using __name = __kc_neighbours<_Tp, _Width, _Height, _Depth>;
__KC_NEIGHBOURS(BlockAdjacentDifference)
__KC_NEIGHBOURS(BlockDiscontinuity)
__KC_NEIGHBOURS(BlockShuffle)

}
