// The parts of Thrust that kernels use: pairs, tuples, complex numbers, functors, and algorithms in one thread.
#pragma once

#include "std_complex.h"

namespace thrust {

// `min`, `get`, `pair`, `complex`, `plus` and the rest are those of the C++ library.
using namespace ::std;

__KC_FUNCTOR(minimum, _Tp, __b < __a ? __b : __a)
__KC_FUNCTOR(maximum, _Tp, __a < __b ? __b : __a)
template <class _Tp> struct identity {
    constexpr const _Tp &operator()(const _Tp &__v) const { return __v; }
};
template <class _Argument, class _Result> struct unary_function { typedef _Result result_type; };
template <class _First, class _Second, class _Result> struct binary_function { typedef _Result result_type; };

template <class _Tp> constexpr _Tp *raw_pointer_cast(_Tp *__p) { return __p; }

struct __kc_sequential {};
constexpr __kc_sequential seq{};

#define __KC_SEQUENTIAL(__name, __algorithm) \
    template <class... _Args> constexpr auto __name(__kc_sequential, _Args... __args) { return ::std::__algorithm(__args...); }
__KC_SEQUENTIAL(copy, copy)
__KC_SEQUENTIAL(fill, fill)
__KC_SEQUENTIAL(lower_bound, lower_bound)
__KC_SEQUENTIAL(upper_bound, upper_bound)
__KC_SEQUENTIAL(min_element, min_element)
__KC_SEQUENTIAL(max_element, max_element)
__KC_SEQUENTIAL(reduce, accumulate)
template <class _It> constexpr auto reduce(__kc_sequential, _It __first, _It __last) {
    return ::std::accumulate(__first, __last, typename ::std::iterator_traits<_It>::value_type());
}

}
