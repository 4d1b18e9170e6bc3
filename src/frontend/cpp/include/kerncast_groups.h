// Cooperative groups, with their reductions, scans and copies.
#pragma once

#include "kerncast_collectives.h"
#include "std_library.h"

__KC_ROUGH(grid_synchronisation)
__KC_ROUGH(thread_block_clusters)
__KC_ROUGH(groups_of_active_threads)

namespace cooperative_groups {

// A group whose kind is not in its type. After inlining, the members are usually known.
class thread_group {
protected:
    unsigned __rank, __threads;
    bool __is_within_warp;

public:
    __device__ thread_group(unsigned __place, unsigned __count, bool __is_narrow)
        : __rank(__place), __threads(__count), __is_within_warp(__is_narrow) {}
    __device__ unsigned thread_rank() const { return __rank; }
    __device__ unsigned size() const { return __threads; }
    __device__ unsigned num_threads() const { return __threads; }
    __device__ void sync() const {
        if (__is_within_warp) __cl_sub_group_barrier(1);
        else __cl_barrier(1);
    }
};

struct thread_block : thread_group {
    struct arrival_token {};
    __device__ thread_block() : thread_group(__kc_thread_rank(), __kc_block_size(), false) {}
    static __device__ void sync() { __cl_barrier(1); }
    static __device__ arrival_token barrier_arrive() { return {}; }
    static __device__ void barrier_wait(arrival_token) { __cl_barrier(1); }
    static __device__ unsigned thread_rank() { return __kc_thread_rank(); }
    static __device__ unsigned size() { return __kc_block_size(); }
    static __device__ unsigned num_threads() { return __kc_block_size(); }
    static __device__ dim3 group_index() { return blockIdx; }
    static __device__ dim3 thread_index() { return threadIdx; }
    static __device__ dim3 group_dim() { return blockDim; }
    static __device__ dim3 dim_threads() { return blockDim; }
};
template <unsigned _Threads = 1024> struct block_tile_memory {};
__KC_INLINE thread_block this_thread_block() { return {}; }
template <unsigned _Threads> __device__ thread_block this_thread_block(block_tile_memory<_Threads> &) { return {}; }

struct grid_group : thread_group {
    __device__ grid_group() : thread_group(thread_rank(), size(), false) {}
    static __device__ bool is_valid() { return true; }
    static __device__ void sync() {
        __kerncast_rough_grid_synchronisation();
        __cl_barrier(3);
    }
    static __device__ unsigned long long block_rank() {
        return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static __device__ unsigned long long num_blocks() { return (unsigned long long)gridDim.x * gridDim.y * gridDim.z; }
    static __device__ unsigned long long thread_rank() { return block_rank() * __kc_block_size() + __kc_thread_rank(); }
    static __device__ unsigned long long size() { return num_blocks() * __kc_block_size(); }
    static __device__ unsigned long long num_threads() { return size(); }
    static __device__ dim3 block_index() { return blockIdx; }
    static __device__ dim3 group_dim() { return gridDim; }
    static __device__ dim3 dim_blocks() { return gridDim; }
};
__KC_INLINE grid_group this_grid() { return {}; }

// A cluster is counted as one block.
struct cluster_group : thread_block {
    static __device__ unsigned block_rank() { return 0; }
    static __device__ unsigned num_blocks() { return 1; }
    static __device__ dim3 block_index() { return {0, 0, 0}; }
    static __device__ dim3 dim_blocks() { return {}; }
    template <class _Tp> static __device__ _Tp *map_shared_rank(_Tp *__p, int) { return __p; }
};
__KC_INLINE cluster_group this_cluster() {
    __kerncast_rough_thread_block_clusters();
    return {};
}

// One of the equal parts of a parent group.
class __kc_tile : public thread_group {
    unsigned __tile, __tiles;

public:
    __device__ __kc_tile(unsigned __parent_rank, unsigned __parent_size, unsigned __size)
        : thread_group(__parent_rank % __size, __size, __size <= warpSize), __tile(__parent_rank / __size),
          __tiles((__parent_size + __size - 1) / __size) {}
    __device__ unsigned meta_group_rank() const { return __tile; }
    __device__ unsigned meta_group_size() const { return __tiles; }

    template <class _Tp> __device__ _Tp shfl(_Tp __v, int __lane) const { return __kc_shuffle<__kc_from_lane>(__v, __lane); }
    template <class _Tp> __device__ _Tp shfl_xor(_Tp __v, int __bits) const { return __kc_shuffle<__kc_from_xor>(__v, __bits); }
    template <class _Tp> __device__ _Tp shfl_up(_Tp __v, int __by) const { return __kc_shuffle<__kc_from_below>(__v, __by); }
    template <class _Tp> __device__ _Tp shfl_down(_Tp __v, int __by) const { return __kc_shuffle<__kc_from_above>(__v, __by); }
    __device__ int any(int __holds) const { return __cl_sub_group_any(__holds); }
    __device__ int all(int __holds) const { return __cl_sub_group_all(__holds); }
    __device__ __kc_lanes ballot(int __holds) const { return __cl_sub_group_ballot(__holds); }
    template <class _Tp> __device__ __kc_lanes match_any(_Tp __v) const { return __match_any_sync(-1, __v); }
    template <class _Tp> __device__ __kc_lanes match_all(_Tp __v, int &__equal) const { return __match_all_sync(-1, __v, &__equal); }
};

template <unsigned _Size, class _Parent = void> struct thread_block_tile : __kc_tile {
    __device__ thread_block_tile(const __kc_tile &__part) : __kc_tile(__part) {}
    static constexpr unsigned size() { return _Size; }
    static constexpr unsigned num_threads() { return _Size; }
    static __device__ unsigned thread_rank() { return __kc_thread_rank() % _Size; }
    static __device__ void sync() {
        if constexpr (_Size <= warpSize) __cl_sub_group_barrier(1);
        else __cl_barrier(1);
    }
};
template <unsigned _Size, class _Parent> __device__ thread_block_tile<_Size, _Parent> tiled_partition(const _Parent &__parent) {
    return __kc_tile(__parent.thread_rank(), __parent.size(), _Size);
}
__KC_INLINE thread_block_tile<1> this_thread() { return __kc_tile(0, 1, 1); }

// The active threads are counted as a whole warp.
struct coalesced_group : __kc_tile {
    __device__ coalesced_group(const __kc_tile &__part) : __kc_tile(__part) {}
};
__KC_INLINE coalesced_group coalesced_threads() {
    __kerncast_rough_groups_of_active_threads();
    return __kc_tile(__kc_lane(), warpSize, warpSize);
}
template <class _Label> __device__ coalesced_group labeled_partition(const __kc_tile &, _Label) { return coalesced_threads(); }
__KC_INLINE coalesced_group binary_partition(const __kc_tile &, bool) { return coalesced_threads(); }
__KC_INLINE coalesced_group tiled_partition(const thread_group &__parent, unsigned __size) {
    return __kc_tile(__parent.thread_rank(), __parent.size(), __size);
}

template <class _Group> __device__ void sync(const _Group &__group) { __group.sync(); }
template <class _Group> __device__ void synchronize(const _Group &__group) { __group.sync(); }
template <class _Group> __device__ auto thread_rank(const _Group &__group) { return __group.thread_rank(); }
template <class _Group> __device__ auto group_size(const _Group &__group) { return __group.size(); }

// `less` and `greater` give the smaller and the larger value.
__KC_FUNCTOR(plus, _Tp, __a + __b)
__KC_FUNCTOR(less, _Tp, __b < __a ? __b : __a)
__KC_FUNCTOR(greater, _Tp, __a < __b ? __b : __a)
__KC_FUNCTOR(bit_and, _Tp, __a & __b)
__KC_FUNCTOR(bit_or, _Tp, __a | __b)
__KC_FUNCTOR(bit_xor, _Tp, __a ^ __b)

// A tile of several warps also combines their results, which is counted as a barrier and a second round.
template <class _Group, class _Tp, class _Op> __device__ _Tp reduce(const _Group &__group, _Tp __v, _Op __op) {
    __v = __kc_warp_reduce(__v, __op, __group.size());
    if (__group.size() <= warpSize) return __v;
    __cl_barrier(1);
    return __kc_warp_reduce(__v, __op, __group.size() / warpSize);
}
template <class _Group, class _Tp, class _Op = plus<_Tp>>
__device__ _Tp inclusive_scan(const _Group &__group, _Tp __v, _Op __op = {}) {
    return __kc_warp_scan(__v, __op, __group.thread_rank(), __group.size());
}
template <class _Group, class _Tp, class _Op = plus<_Tp>>
__device__ _Tp exclusive_scan(const _Group &__group, _Tp __v, _Op __op = {}) {
    return __kc_warp_shift(inclusive_scan(__group, __v, __op), __group.thread_rank(), _Tp());
}

template <class _Group, class _Fn, class... _Args>
__device__ void invoke_one(const _Group &__group, _Fn &&__function, _Args &&...__args) {
    if (__group.thread_rank() == 0) __function(__args...);
}
template <class _Group, class _Fn, class... _Args>
__device__ auto invoke_one_broadcast(const _Group &__group, _Fn &&__function, _Args &&...__args) {
    decltype(__function(__args...)) __result{};
    if (__group.thread_rank() == 0) __result = __function(__args...);
    return __group.shfl(__result, 0);
}

// A copy is done at once, and waiting for it is a barrier of the group.
template <class _Group, class _Tp, class _Size>
__device__ void memcpy_async(const _Group &__group, _Tp *__to, const void *__from, _Size __bytes) {
    __kc_group_copy(__to, __from, __bytes, __group.thread_rank(), __group.size());
}
template <class _Group, class _Tp>
__device__ void memcpy_async(const _Group &__group, _Tp *__to, size_t __room, const _Tp *__from, size_t __count) {
    __kc_group_copy(__to, __from, __cl_min(__room, __count) * sizeof(_Tp), __group.thread_rank(), __group.size());
}
template <class _Group> __device__ void wait(const _Group &__group) { __group.sync(); }
template <unsigned _Stage, class _Group> __device__ void wait_prior(const _Group &__group) { __group.sync(); }

}
