// `threadIdx`, `blockIdx`, `blockDim` and `gridDim`, and a thread's place in its block and warp.
#pragma once

// Each member is a property, so reading `threadIdx.x` asks for that one id.
#define __KC_IDS(__variable, __query)                                                      \
    __KC_PURE unsigned __query(unsigned);                                                  \
    struct __kc_##__variable {                                                             \
        __declspec(property(get = __get_x)) unsigned x;                                    \
        __declspec(property(get = __get_y)) unsigned y;                                    \
        __declspec(property(get = __get_z)) unsigned z;                                    \
        static __device__ unsigned __get_x() { return __query(0); }                        \
        static __device__ unsigned __get_y() { return __query(1); }                        \
        static __device__ unsigned __get_z() { return __query(2); }                        \
        __device__ operator dim3() const { return {__get_x(), __get_y(), __get_z()}; }     \
        __device__ operator uint3() const { return {__get_x(), __get_y(), __get_z()}; }    \
    };                                                                                     \
    extern const __device__ __kc_##__variable __variable;

__KC_IDS(threadIdx, __cl_get_local_id)
__KC_IDS(blockIdx, __cl_get_group_id)
__KC_IDS(blockDim, __cl_get_local_size)
__KC_IDS(gridDim, __cl_get_num_groups)

__KC_INLINE unsigned __kc_block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__KC_INLINE unsigned __kc_thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__KC_INLINE unsigned __kc_lane() { return __kc_thread_rank() % warpSize; }
