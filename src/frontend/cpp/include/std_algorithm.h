// The parts of <algorithm>, <numeric>, <iterator> and <functional> that one thread can use.
#pragma once

#include "std_utility.h"

// A functor takes one type, or any two types when it is written as `plus<>`.
#define __KC_FUNCTOR(__name, __result, ...)                                                                    \
    template <class _Tp = void> struct __name {                                                                \
        constexpr __result operator()(const _Tp &__a, const _Tp &__b) const { return __VA_ARGS__; }            \
    };                                                                                                         \
    template <> struct __name<void> {                                                                          \
        template <class _Tp, class _Up> constexpr auto operator()(const _Tp &__a, const _Up &__b) const { return __VA_ARGS__; } \
    };

namespace std {

__KC_FUNCTOR(plus, _Tp, __a + __b)
__KC_FUNCTOR(minus, _Tp, __a - __b)
__KC_FUNCTOR(multiplies, _Tp, __a * __b)
__KC_FUNCTOR(divides, _Tp, __a / __b)
__KC_FUNCTOR(modulus, _Tp, __a % __b)
__KC_FUNCTOR(bit_and, _Tp, __a & __b)
__KC_FUNCTOR(bit_or, _Tp, __a | __b)
__KC_FUNCTOR(bit_xor, _Tp, __a ^ __b)
__KC_FUNCTOR(equal_to, bool, __a == __b)
__KC_FUNCTOR(not_equal_to, bool, __a != __b)
__KC_FUNCTOR(less, bool, __a < __b)
__KC_FUNCTOR(less_equal, bool, __a <= __b)
__KC_FUNCTOR(greater, bool, __a > __b)
__KC_FUNCTOR(greater_equal, bool, __a >= __b)
__KC_FUNCTOR(logical_and, bool, __a && __b)
__KC_FUNCTOR(logical_or, bool, __a || __b)
template <class _Tp> struct negate {
    constexpr _Tp operator()(const _Tp &__a) const { return -__a; }
};
template <class _Fn, class... _Args> constexpr decltype(auto) invoke(_Fn &&__function, _Args &&...__args) {
    return __function((_Args &&)__args...);
}

struct random_access_iterator_tag {};
template <class _It> struct iterator_traits {
    typedef typename _It::value_type value_type;
    typedef ptrdiff_t difference_type;
};
template <class _Tp> struct iterator_traits<_Tp *> {
    typedef remove_cv_t<_Tp> value_type;
    typedef ptrdiff_t difference_type;
    typedef _Tp *pointer;
    typedef _Tp &reference;
    typedef random_access_iterator_tag iterator_category;
};
template <class _It> constexpr ptrdiff_t distance(_It __first, _It __last) { return __last - __first; }

template <class _It, class _Less = less<>> constexpr _It min_element(_It __first, _It __last, _Less __less = {}) {
    _It __best = __first;
    for (; __first != __last; ++__first) {
        if (__less(*__first, *__best)) __best = __first;
    }
    return __best;
}
template <class _It, class _Less = less<>> constexpr _It max_element(_It __first, _It __last, _Less __less = {}) {
    _It __best = __first;
    for (; __first != __last; ++__first) {
        if (__less(*__best, *__first)) __best = __first;
    }
    return __best;
}

// A program may have macros with these names by now.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("clamp")
#undef min
#undef max
#undef clamp
template <class _Tp, class _Less> constexpr const _Tp &min(const _Tp &__a, const _Tp &__b, _Less __less) {
    return __less(__b, __a) ? __b : __a;
}
template <class _Tp, class _Less> constexpr const _Tp &max(const _Tp &__a, const _Tp &__b, _Less __less) {
    return __less(__a, __b) ? __b : __a;
}
template <class _Tp> constexpr _Tp min(initializer_list<_Tp> __list) { return *std::min_element(__list.begin(), __list.end()); }
template <class _Tp> constexpr _Tp max(initializer_list<_Tp> __list) { return *std::max_element(__list.begin(), __list.end()); }
template <class _Tp> constexpr const _Tp &clamp(const _Tp &__v, const _Tp &__low, const _Tp &__high) {
    return __v < __low ? __low : __high < __v ? __high : __v;
}
#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("clamp")

template <class _It, class _Tp> constexpr void fill(_It __first, _It __last, const _Tp &__v) {
    for (; __first != __last; ++__first) *__first = __v;
}
template <class _It, class _Out> constexpr _Out copy(_It __first, _It __last, _Out __to) {
    for (; __first != __last; ++__first, ++__to) *__to = *__first;
    return __to;
}
template <class _It, class _Tp, class _Op = plus<>> constexpr _Tp accumulate(_It __first, _It __last, _Tp __sum, _Op __op = {}) {
    for (; __first != __last; ++__first) __sum = __op(__sum, *__first);
    return __sum;
}

template <class _It, class _Holds> constexpr _It partition_point(_It __first, _It __last, _Holds __holds) {
    while (__first < __last) {
        _It __middle = __first + (__last - __first) / 2;
        if (__holds(*__middle)) __first = __middle + 1;
        else __last = __middle;
    }
    return __first;
}
template <class _It, class _Tp> constexpr _It lower_bound(_It __first, _It __last, const _Tp &__v) {
    return std::partition_point(__first, __last, [&](const auto &__item) { return __item < __v; });
}
template <class _It, class _Tp> constexpr _It upper_bound(_It __first, _It __last, const _Tp &__v) {
    return std::partition_point(__first, __last, [&](const auto &__item) { return !(__v < __item); });
}

}
