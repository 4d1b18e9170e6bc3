// Asynchronous copies, barriers and pipelines. A copy is counted as plain loads and stores that are done at once.
#pragma once

#include "cuda_atomic.h"
#include "kerncast_collectives.h"

__KC_INLINE void __pipeline_memcpy_async(void *__to, const void *__from, size_t __bytes, size_t = 0) {
    if (__bytes == 16) *(int4 *)__to = *(const int4 *)__from;
    else if (__bytes == 8) *(long *)__to = *(const long *)__from;
    else *(int *)__to = *(const int *)__from;
}
__KC_INLINE void __pipeline_commit() {}
__KC_INLINE void __pipeline_wait_prior(size_t) {}

namespace cuda {

// Waiting is counted as a barrier of the block, and arriving is free.
template <thread_scope _Scope, class _Completion = void> struct barrier {
    typedef unsigned long arrival_token;
    unsigned long __state;

    barrier() = default;
    constexpr barrier(ptrdiff_t __threads) : __state(__threads) {}
    friend __device__ void init(barrier *__barrier, ptrdiff_t __threads) { __barrier->__state = __threads; }
    __device__ arrival_token arrive(ptrdiff_t = 1) { return 0; }
    __device__ void arrive_and_drop() {}
    __device__ void wait(arrival_token) const { __cl_barrier(1); }
    __device__ void arrive_and_wait() { __cl_barrier(1); }
};

enum class pipeline_role { producer, consumer };
template <thread_scope _Scope, unsigned char _Stages> struct pipeline_shared_state { unsigned long __barriers[2 * _Stages + 1]; };

template <thread_scope _Scope> struct pipeline {
    __device__ void producer_acquire() {}
    __device__ void producer_commit() {}
    __device__ void consumer_wait() {
        if constexpr (_Scope != thread_scope_thread) __cl_barrier(1);
    }
    __device__ void consumer_release() {}
    __device__ bool quit() { return true; }
};

__KC_INLINE pipeline<thread_scope_thread> make_pipeline() { return {}; }
template <class _Group, thread_scope _Scope, unsigned char _Stages, class... _Role>
__device__ pipeline<_Scope> make_pipeline(const _Group &__group, pipeline_shared_state<_Scope, _Stages> *, _Role...) {
    __group.sync();
    return {};
}
template <unsigned char _Prior> __device__ void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &) {}
template <class _Barrier> __device__ void pipeline_producer_commit(pipeline<thread_scope_thread> &, _Barrier &) {}

template <class _Tp, class _Size, class _Sync> __device__ void memcpy_async(_Tp *__to, const void *__from, _Size __bytes, _Sync &) {
    __kc_group_copy(__to, __from, __bytes, 0, 1);
}
template <class _Group, class _Tp, class _Size, class _Sync>
__device__ void memcpy_async(const _Group &__group, _Tp *__to, const void *__from, _Size __bytes, _Sync &) {
    __kc_group_copy(__to, __from, __bytes, __group.thread_rank(), __group.size());
}

}
