// `cuda::atomic` and `cuda::atomic_ref`, and their twins in `cuda::std`. Scopes and orders are not counted.
#pragma once

#include "cuda_std.h"

#define __KC_MEMORY_ORDERS(__each) __each(relaxed) __each(consume) __each(acquire) __each(release) __each(acq_rel) __each(seq_cst)
#define __KC_ENUMERATOR(__order) __order,
#define __KC_ORDER_CONSTANT(__order) constexpr memory_order memory_order_##__order = memory_order::__order;
#define __KC_USING_ORDER(__order) using ::std::memory_order_##__order;

namespace std {
enum class memory_order { __KC_MEMORY_ORDERS(__KC_ENUMERATOR) };
__KC_MEMORY_ORDERS(__KC_ORDER_CONSTANT)
__KC_INLINE void atomic_thread_fence(memory_order, int = 0) { __cl_mem_fence(2); }
}

// `_Place` is the value itself or a reference to it. Each operation is const, as those of a reference must be.
template <class _Tp, class _Place> struct __kc_atomic {
    typedef _Tp value_type;
    _Place __value;

    __device__ _Tp *__address() const { return const_cast<_Tp *>(&__value); }
    __device__ _Tp load(std::memory_order = {}) const { return *(volatile _Tp *)__address(); }
    __device__ void store(_Tp __v, std::memory_order = {}) const { *(volatile _Tp *)__address() = __v; }
    __device__ operator _Tp() const { return load(); }

    // Values of other sizes are exchanged as the word that holds them.
    typedef std::conditional_t<sizeof(_Tp) == 8, unsigned long, unsigned> _Word;
    typedef std::conditional_t<(__is_arithmetic(_Tp) && sizeof(_Tp) >= 4), _Tp, _Word> _Operand;
    __device__ _Tp exchange(_Tp __v, std::memory_order = {}) const {
        return (_Tp)__cl_atomic_xchg((_Operand *)__address(), (_Operand)__v);
    }
    template <class... _Orders> __device__ bool compare_exchange_strong(_Tp &__expected, _Tp __v, _Orders...) const {
        _Tp __old = (_Tp)__cl_atomic_cmpxchg((_Operand *)__address(), (_Operand)__expected, (_Operand)__v);
        return std::exchange(__expected, __old) == __old;
    }
    template <class... _Orders> __device__ bool compare_exchange_weak(_Tp &__expected, _Tp __v, _Orders...) const {
        return compare_exchange_strong(__expected, __v);
    }

#define __KC_FETCH_AND(__name)                                                    \
    __device__ _Tp fetch_##__name(_Tp __v, std::memory_order = {}) const {        \
        return (_Tp)__cl_atomic_##__name((_Operand *)__address(), (_Operand)__v); \
    }
    __KC_FETCH_AND(add)
    __KC_FETCH_AND(sub)
    __KC_FETCH_AND(min)
    __KC_FETCH_AND(max)
    __KC_FETCH_AND(and)
    __KC_FETCH_AND(or)
    __KC_FETCH_AND(xor)
    __device__ _Tp operator+=(_Tp __v) const { return fetch_add(__v) + __v; }
    __device__ _Tp operator-=(_Tp __v) const { return fetch_sub(__v) - __v; }
    __device__ _Tp operator&=(_Tp __v) const { return fetch_and(__v) & __v; }
    __device__ _Tp operator|=(_Tp __v) const { return fetch_or(__v) | __v; }
    __device__ _Tp operator^=(_Tp __v) const { return fetch_xor(__v) ^ __v; }
    __device__ _Tp operator++() const { return *this += 1; }
    __device__ _Tp operator--() const { return *this -= 1; }
    __device__ _Tp operator++(int) const { return fetch_add(1); }
    __device__ _Tp operator--(int) const { return fetch_sub(1); }

    __device__ void wait(_Tp __old, std::memory_order = {}) const {
        while (load() == __old) {}
    }
    __device__ void notify_one() const {}
    __device__ void notify_all() const {}
};

#define __KC_ATOMIC_CLASSES(...)                                              \
    template <__VA_ARGS__> struct atomic : __kc_atomic<_Tp, _Tp> {            \
        atomic() = default;                                                   \
        constexpr atomic(_Tp __v) : __kc_atomic<_Tp, _Tp>{__v} {}             \
        __device__ _Tp operator=(_Tp __v) { this->store(__v); return __v; }   \
    };                                                                        \
    template <__VA_ARGS__> struct atomic_ref : __kc_atomic<_Tp, _Tp &> {      \
        constexpr explicit atomic_ref(_Tp &__v) : __kc_atomic<_Tp, _Tp &>{__v} {} \
        __device__ _Tp operator=(_Tp __v) const { this->store(__v); return __v; } \
    };

namespace std {
__KC_ATOMIC_CLASSES(class _Tp)
}

namespace cuda {
__KC_ATOMIC_CLASSES(class _Tp, thread_scope = thread_scope_system)
using ::std::atomic_thread_fence;
using ::std::memory_order;
__KC_MEMORY_ORDERS(__KC_USING_ORDER)
}
