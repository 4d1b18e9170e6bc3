// Matrix operations of a warp on tensor cores: `nvcuda::wmma` and `rocwmma`.
//
// Each lane loads and stores its share of a matrix. A product is counted as one multiply-add for each element of the
// lane's fragments, since a tensor core does in one step what takes many on other units.
#pragma once

#include "kerncast_bfloat16.h"

__KC_ROUGH(tensor_cores)

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}
template <class _Tp> struct __kc_element { typedef _Tp __type; };
template <> struct __kc_element<precision::tf32> { typedef float __type; };
__KC_INLINE float __float_to_tf32(float __v) { return __v; }

template <class _Use, int _Mm, int _Nn, int _Kk, class _Tp, class _Layout = void> struct fragment {
    typedef typename __kc_element<_Tp>::__type element_type;
    static constexpr int __rows = __is_same(_Use, matrix_b) ? _Kk : _Mm;
    static constexpr int __columns = __is_same(_Use, matrix_a) ? _Kk : _Nn;
    static constexpr layout_t __layout = __is_same(_Layout, col_major) ? mem_col_major : mem_row_major;
    static constexpr int num_elements = (__rows * __columns + warpSize - 1) / warpSize;
    static constexpr int num_storage_elements = num_elements;
    element_type x[num_elements];

    // Neighbouring lanes hold neighbouring elements.
    static __device__ unsigned __offset(int __element, unsigned __stride, layout_t __order) {
        unsigned __place = __element * warpSize + __kc_lane();
        unsigned __length = __order == mem_row_major ? __columns : __rows;
        return __place / __length * __stride + __place % __length;
    }
};

#define __KC_EACH_ELEMENT(_Fragment) _Pragma("unroll") for (int __i = 0; __i < _Fragment::num_elements; ++__i)

template <class _Fragment> __device__ void fill_fragment(_Fragment &__part, const typename _Fragment::element_type &__v) {
    __KC_EACH_ELEMENT(_Fragment) __part.x[__i] = __v;
}
template <class _Fragment, class _Tp>
__device__ void load_matrix_sync(_Fragment &__part, const _Tp *__from, unsigned __stride, layout_t __order = _Fragment::__layout) {
    __kerncast_rough_tensor_cores();
    __KC_EACH_ELEMENT(_Fragment) __part.x[__i] = __from[_Fragment::__offset(__i, __stride, __order)];
}
template <class _Fragment, class _Tp>
__device__ void store_matrix_sync(_Tp *__to, const _Fragment &__part, unsigned __stride, layout_t __order = _Fragment::__layout) {
    __kerncast_rough_tensor_cores();
    __KC_EACH_ELEMENT(_Fragment) __to[_Fragment::__offset(__i, __stride, __order)] = __part.x[__i];
}
template <class _Result, class _Left, class _Right, class _Sum>
__device__ void mma_sync(_Result &__result, const _Left &__a, const _Right &__b, const _Sum &__c, bool = false) {
    typedef typename _Result::element_type _Tp;
    __kerncast_rough_tensor_cores();
    __KC_EACH_ELEMENT(_Result) __result.x[__i] = _Tp(__c.x[__i]);
    constexpr int __factors = _Left::num_elements > _Right::num_elements ? _Left::num_elements : _Right::num_elements;
#pragma unroll
    for (int __i = 0; __i < (__factors > _Result::num_elements ? __factors : _Result::num_elements); ++__i) {
        _Tp &__sum = __result.x[__i % _Result::num_elements];
        _Tp __x = _Tp(__a.x[__i % _Left::num_elements]);
        _Tp __y = _Tp(__b.x[__i % _Right::num_elements]);
        if constexpr (__is_class(_Tp)) __sum = __hfma(__x, __y, __sum);
        else __sum += __x * __y;
    }
}

}
}

#ifdef __HIPCC__
namespace rocwmma {
using namespace nvcuda::wmma;
typedef _Float16 float16_t;
typedef __half hfloat16_t;
typedef __nv_bfloat16 bfloat16_t;
typedef float float32_t;
typedef double float64_t;
__KC_INLINE void synchronize_workgroup() { __cl_barrier(1); }
}
#endif
