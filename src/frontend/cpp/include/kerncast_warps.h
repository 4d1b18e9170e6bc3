// Barriers and fences, and the functions by which the threads of a warp exchange values.
#pragma once

// The argument is OpenCL's: 1 orders shared memory, and 2 orders global memory.
__KC_TEAM void __cl_barrier(unsigned);
__KC_TEAM void __cl_sub_group_barrier(unsigned);
__KC_TEAM void __cl_mem_fence(unsigned);

// clang has a builtin named `__syncthreads`, which no function may redefine.
#define __syncthreads __kc_syncthreads
__KC_INLINE void __syncthreads() { __cl_barrier(1); }
__KC_INLINE void __syncwarp(unsigned long long = ~0ull) { __cl_sub_group_barrier(1); }
__KC_INLINE void __threadfence_block() { __cl_mem_fence(1); }
__KC_INLINE void __threadfence() { __cl_mem_fence(2); }
__KC_INLINE void __threadfence_system() { __cl_mem_fence(2); }

__KC_TEAM int __cl_work_group_all(int);
__KC_TEAM int __cl_work_group_any(int);
__KC_TEAM int __cl_work_group_reduce_add(int);
__KC_INLINE int __syncthreads_and(int __holds) { return __cl_work_group_all(__holds); }
__KC_INLINE int __syncthreads_or(int __holds) { return __cl_work_group_any(__holds); }
__KC_INLINE int __syncthreads_count(int __holds) { return __cl_work_group_reduce_add(__holds != 0); }

// A set of lanes, one bit for each.
#ifdef __HIPCC__
typedef unsigned long long __kc_lanes;
#else
typedef unsigned __kc_lanes;
#endif

// Votes
__KC_TEAM int __cl_sub_group_all(int);
__KC_TEAM int __cl_sub_group_any(int);
__KC_TEAM int __cl_sub_group_non_uniform_all_equal(int);
__KC_TEAM __kc_lanes __cl_sub_group_ballot(int);
__KC_INLINE int __all(int __holds) { return __cl_sub_group_all(__holds); }
__KC_INLINE int __any(int __holds) { return __cl_sub_group_any(__holds); }
__KC_INLINE __kc_lanes __ballot(int __holds) { return __cl_sub_group_ballot(__holds); }
__KC_INLINE int __all_sync(__kc_lanes, int __holds) { return __cl_sub_group_all(__holds); }
__KC_INLINE int __any_sync(__kc_lanes, int __holds) { return __cl_sub_group_any(__holds); }
__KC_INLINE int __uni_sync(__kc_lanes, int __holds) { return __cl_sub_group_non_uniform_all_equal(__holds); }
__KC_INLINE __kc_lanes __ballot_sync(__kc_lanes, int __holds) { return __cl_sub_group_ballot(__holds); }
__KC_INLINE __kc_lanes __activemask() { return __cl_sub_group_ballot(1); }

// A match is counted as one vote on the value.
template <class _Tp> __device__ __kc_lanes __match_any_sync(__kc_lanes, _Tp __v) { return __cl_sub_group_ballot(__v); }
template <class _Tp> __device__ __kc_lanes __match_all_sync(__kc_lanes __mask, _Tp __v, int *__equal) {
    *__equal = __cl_sub_group_non_uniform_all_equal(__v);
    return *__equal ? __mask : 0;
}

// Shuffles. Narrow integers are promoted by the choice among these overloads.
#define __KC_SHUFFLE_BUILTINS(__type)                                  \
    __KC_TEAM __type __cl_sub_group_shuffle(__type, unsigned);         \
    __KC_TEAM __type __cl_sub_group_shuffle_xor(__type, unsigned);     \
    __KC_TEAM __type __cl_sub_group_shuffle_up(__type, unsigned);      \
    __KC_TEAM __type __cl_sub_group_shuffle_down(__type, unsigned);
__KC_SHUFFLE_BUILTINS(int)
__KC_SHUFFLE_BUILTINS(unsigned)
__KC_SHUFFLE_BUILTINS(long)
__KC_SHUFFLE_BUILTINS(unsigned long)
__KC_SHUFFLE_BUILTINS(long long)
__KC_SHUFFLE_BUILTINS(unsigned long long)
__KC_SHUFFLE_BUILTINS(float)
__KC_SHUFFLE_BUILTINS(double)

// The instruction applies the width itself, so the width adds no arithmetic.
#define __KC_SHUFFLE(__name, __builtin)                                                                           \
    template <class _Tp>                                                                                          \
    __device__ auto __name(_Tp __v, unsigned __lane, int = warpSize) -> decltype(__builtin(__v, __lane)) {        \
        return __builtin(__v, __lane);                                                                            \
    }                                                                                                             \
    template <class _Tp>                                                                                          \
    __device__ auto __name##_sync(__kc_lanes, _Tp __v, unsigned __lane, int = warpSize) -> decltype(__builtin(__v, __lane)) { \
        return __builtin(__v, __lane);                                                                            \
    }
__KC_SHUFFLE(__shfl, __cl_sub_group_shuffle)
__KC_SHUFFLE(__shfl_xor, __cl_sub_group_shuffle_xor)
__KC_SHUFFLE(__shfl_up, __cl_sub_group_shuffle_up)
__KC_SHUFFLE(__shfl_down, __cl_sub_group_shuffle_down)

// Reductions
#define __KC_WARP_REDUCE(__type, __name, __builtin) \
    __KC_TEAM __type __builtin(__type);             \
    __KC_INLINE __type __name(__kc_lanes, __type __v) { return __builtin(__v); }
__KC_WARP_REDUCE(int, __reduce_add_sync, __cl_sub_group_reduce_add)
__KC_WARP_REDUCE(int, __reduce_min_sync, __cl_sub_group_reduce_min)
__KC_WARP_REDUCE(int, __reduce_max_sync, __cl_sub_group_reduce_max)
__KC_WARP_REDUCE(unsigned, __reduce_add_sync, __cl_sub_group_reduce_add)
__KC_WARP_REDUCE(unsigned, __reduce_min_sync, __cl_sub_group_reduce_min)
__KC_WARP_REDUCE(unsigned, __reduce_max_sync, __cl_sub_group_reduce_max)
__KC_WARP_REDUCE(unsigned, __reduce_and_sync, __cl_sub_group_non_uniform_reduce_and)
__KC_WARP_REDUCE(unsigned, __reduce_or_sync, __cl_sub_group_non_uniform_reduce_or)
__KC_WARP_REDUCE(unsigned, __reduce_xor_sync, __cl_sub_group_non_uniform_reduce_xor)
