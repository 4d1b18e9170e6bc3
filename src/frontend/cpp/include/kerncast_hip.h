// What HIP has beyond CUDA: its own spellings, operators on vectors, and the builtins of AMD's compiler.
#pragma once

#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)

#define HIP_DYNAMIC_SHARED(__type, __name) extern __shared__ __type __name[];
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(__name) __name
#define hipLaunchKernelGGL(__kernel, __grid, __block, __bytes, __stream, ...) \
    __kernel<<<(__grid), (__block), (__bytes), (__stream)>>>(__VA_ARGS__)

#define __HIP_ARCH_HAS_DOUBLES__ 1
#define __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__ 1
#define __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__ 1
#define __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__ 1
#define __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__ 1
#define __HIP_ARCH_HAS_WARP_BALLOT__ 1
#define __HIP_ARCH_HAS_WARP_SHUFFLE__ 1
#define __HIP_ARCH_HAS_WARP_VOTE__ 1

// An operator works lane by lane, on two vectors or on a vector and a number.
#define __KC_VECTOR HIP_vector_type<_Lane, _Lanes>
#define __KC_VECTOR_OPERATOR(__op, __assign)                                                                      \
    template <class _Lane, unsigned _Lanes>                                                                         \
    constexpr __KC_VECTOR &operator __assign(__KC_VECTOR &__a, const __kc_same<__KC_VECTOR> &__b) {               \
        __a.x __assign __b.x;                                                                                     \
        if constexpr (_Lanes > 1) __a.y __assign __b.y;                                                           \
        if constexpr (_Lanes > 2) __a.z __assign __b.z;                                                           \
        if constexpr (_Lanes > 3) __a.w __assign __b.w;                                                           \
        return __a;                                                                                               \
    }                                                                                                             \
    template <class _Lane, unsigned _Lanes>                                                                         \
    constexpr __KC_VECTOR operator __op(__KC_VECTOR __a, const __kc_same<__KC_VECTOR> &__b) { return __a __assign __b; } \
    template <class _Lane, unsigned _Lanes, class _Up, class = __kc_double<_Up>>                                    \
    constexpr __KC_VECTOR operator __op(_Up __number, const __KC_VECTOR &__b) { return __KC_VECTOR(__number) __op __b; }

__KC_VECTOR_OPERATOR(+, +=)
__KC_VECTOR_OPERATOR(-, -=)
__KC_VECTOR_OPERATOR(*, *=)
__KC_VECTOR_OPERATOR(/, /=)
__KC_VECTOR_OPERATOR(%, %=)
__KC_VECTOR_OPERATOR(&, &=)
__KC_VECTOR_OPERATOR(|, |=)
__KC_VECTOR_OPERATOR(^, ^=)
__KC_VECTOR_OPERATOR(<<, <<=)
__KC_VECTOR_OPERATOR(>>, >>=)

template <class _Lane, unsigned _Lanes> constexpr __KC_VECTOR operator-(__KC_VECTOR __a) {
    __a.x = -__a.x;
    if constexpr (_Lanes > 1) __a.y = -__a.y;
    if constexpr (_Lanes > 2) __a.z = -__a.z;
    if constexpr (_Lanes > 3) __a.w = -__a.w;
    return __a;
}
template <class _Lane, unsigned _Lanes> constexpr __KC_VECTOR operator~(const __KC_VECTOR &__a) { return __a ^ _Lane(-1); }
template <class _Lane, unsigned _Lanes> constexpr bool operator==(const __KC_VECTOR &__a, const __KC_VECTOR &__b) {
    bool __equal = __a.x == __b.x;
    if constexpr (_Lanes > 1) __equal &= __a.y == __b.y;
    if constexpr (_Lanes > 2) __equal &= __a.z == __b.z;
    if constexpr (_Lanes > 3) __equal &= __a.w == __b.w;
    return __equal;
}
template <class _Lane, unsigned _Lanes> constexpr bool operator!=(const __KC_VECTOR &__a, const __KC_VECTOR &__b) {
    return !(__a == __b);
}

__KC_ATOMIC(unsafeAtomicAdd, __cl_atomic_add)
__KC_ATOMIC(unsafeAtomicMin, __cl_atomic_min)
__KC_ATOMIC(unsafeAtomicMax, __cl_atomic_max)
__KC_ATOMIC(safeAtomicAdd, __cl_atomic_add)
__KC_ATOMIC(atomicAddNoRet, __cl_atomic_add)

__KC_INLINE unsigned __lane_id() { return __kc_lane(); }
__KC_INLINE __kc_lanes __lanemask_eq() { return 1ull << __kc_lane(); }
__KC_INLINE __kc_lanes __lanemask_lt() { return __lanemask_eq() - 1; }
__KC_INLINE __kc_lanes __lanemask_gt() { return ~1ull << __kc_lane(); }
__KC_INLINE __kc_lanes __ballot64(int __holds) { return __cl_sub_group_ballot(__holds); }
template <class _Tp> __device__ __kc_lanes __match_any(_Tp __v) { return __cl_sub_group_ballot(__v); }
__KC_INLINE unsigned __bitextract_u32(unsigned __x, unsigned __first, unsigned __bits) {
    return __x >> __first & ((1u << __bits) - 1);
}
__KC_INLINE long long __clock() { return __cl_clock_read_device(); }
__KC_INLINE long long __clock64() { return __cl_clock_read_device(); }
__KC_INLINE long long wall_clock64() { return __cl_clock_read_device(); }
__KC_INLINE void abort() { __builtin_trap(); }

// AMD's builtins are ordinary functions here, since the code is not compiled for AMD's target.
#define __KC_AMD_IDS(__axis)                                                                    \
    __KC_INLINE unsigned __builtin_amdgcn_workitem_id_##__axis() { return threadIdx.__axis; }   \
    __KC_INLINE unsigned __builtin_amdgcn_workgroup_id_##__axis() { return blockIdx.__axis; }   \
    __KC_INLINE unsigned __builtin_amdgcn_workgroup_size_##__axis() { return blockDim.__axis; }
__KC_AMD_IDS(x)
__KC_AMD_IDS(y)
__KC_AMD_IDS(z)
constexpr unsigned __builtin_amdgcn_wavefrontsize() { return warpSize; }

__KC_INLINE void __builtin_amdgcn_s_barrier() { __cl_barrier(1); }
__KC_INLINE void __builtin_amdgcn_wave_barrier() { __cl_sub_group_barrier(1); }
__KC_INLINE void __builtin_amdgcn_fence(int, const char *, const char * = "") { __cl_mem_fence(2); }
__KC_INLINE void __builtin_amdgcn_s_sleep(int) { __kerncast_rough_sleeping(); }
__KC_INLINE void __builtin_amdgcn_s_waitcnt(int) {}
__KC_INLINE void __builtin_amdgcn_s_setprio(int) {}
__KC_INLINE void __builtin_amdgcn_sched_barrier(int) {}
__KC_INLINE void __builtin_amdgcn_sched_group_barrier(int, int, int) {}
__KC_INLINE unsigned long __builtin_amdgcn_s_memtime() { return __cl_clock_read_device(); }
__KC_INLINE unsigned long __builtin_amdgcn_s_memrealtime() { return __cl_clock_read_device(); }

__KC_TEAM int __cl_sub_group_broadcast_first(int);
__KC_INLINE int __builtin_amdgcn_readfirstlane(int __v) { return __cl_sub_group_broadcast_first(__v); }
__KC_INLINE int __builtin_amdgcn_readlane(int __v, int __lane) { return __cl_sub_group_shuffle(__v, __lane); }
__KC_INLINE int __builtin_amdgcn_ds_bpermute(int __byte, int __v) { return __cl_sub_group_shuffle(__v, __byte >> 2); }
__KC_INLINE int __builtin_amdgcn_ds_permute(int __byte, int __v) { return __cl_sub_group_shuffle(__v, __byte >> 2); }
__KC_INLINE int __builtin_amdgcn_ds_swizzle(int __v, int __pattern) { return __cl_sub_group_shuffle_xor(__v, __pattern); }
__KC_INLINE int __builtin_amdgcn_mov_dpp(int __v, int __pattern, int, int, bool) {
    return __cl_sub_group_shuffle_xor(__v, __pattern);
}
__KC_INLINE int __builtin_amdgcn_update_dpp(int, int __v, int __pattern, int, int, bool) {
    return __cl_sub_group_shuffle_xor(__v, __pattern);
}
__KC_INLINE unsigned __builtin_amdgcn_ballot_w32(bool __holds) { return __cl_sub_group_ballot(__holds); }
__KC_INLINE unsigned long __builtin_amdgcn_ballot_w64(bool __holds) { return __cl_sub_group_ballot(__holds); }
__KC_INLINE unsigned long __builtin_amdgcn_read_exec() { return __cl_sub_group_ballot(1); }
__KC_INLINE unsigned __builtin_amdgcn_mbcnt_lo(unsigned __mask, unsigned __sum) {
    return __cl_popcount(__mask & (unsigned)__lanemask_lt()) + __sum;
}
__KC_INLINE unsigned __builtin_amdgcn_mbcnt_hi(unsigned __mask, unsigned __sum) {
    return __cl_popcount(__mask & (unsigned)(__lanemask_lt() >> 32)) + __sum;
}

__KC_INLINE float __builtin_amdgcn_rcpf(float __x) { return __cl_native_recip(__x); }
__KC_INLINE float __builtin_amdgcn_rsqf(float __x) { return __cl_rsqrt(__x); }
__KC_INLINE float __builtin_amdgcn_sqrtf(float __x) { return __cl_sqrt(__x); }
__KC_INLINE float __builtin_amdgcn_exp2f(float __x) { return __cl_native_exp2(__x); }
__KC_INLINE float __builtin_amdgcn_logf(float __x) { return __cl_native_log2(__x); }
__KC_INLINE float __builtin_amdgcn_sinf(float __turns) { return __cl_native_sin(__turns); }
__KC_INLINE float __builtin_amdgcn_cosf(float __turns) { return __cl_native_cos(__turns); }
__KC_INLINE float __builtin_amdgcn_fmed3f(float __x, float __y, float __z) { return __cl_clamp(__x, __y, __z); }
__KC_INLINE unsigned __builtin_amdgcn_perm(unsigned __x, unsigned __y, unsigned __picks) { return __cl_shuffle2(__x, __y, __picks); }
__KC_INLINE unsigned __builtin_amdgcn_alignbit(unsigned __high, unsigned __low, unsigned __by) {
    return __funnelshift_r(__low, __high, __by);
}
__KC_INLINE int __builtin_amdgcn_sdot4(int __x, int __y, int __sum, bool) { return __cl_dot_acc_sat(__x, __y, __sum); }
__KC_INLINE unsigned __builtin_amdgcn_udot4(unsigned __x, unsigned __y, unsigned __sum, bool) {
    return __cl_dot_acc_sat(__x, __y, __sum);
}
