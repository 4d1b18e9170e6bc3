// The qualifiers of functions and variables, and the versions that programs test for.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __align__(__bytes) __attribute__((aligned(__bytes)))
#define __builtin_align__(__bytes) __align__(__bytes)

// These change nothing that is counted.
#define __grid_constant__
#define __inline_hint__
#define __device_builtin__
#define __cluster_dims__(...)
#define __maxnreg__(...)
#define CUDARTAPI
#define CUDART_CB

// How these headers begin a wrapper, a builtin without effects, and a builtin that involves other threads.
#define __KC_INLINE __device__ inline
#define __KC_PURE __device__ __attribute__((const))
#define __KC_TEAM __device__ __attribute__((convergent))

// Declares the marker of something that is counted roughly.
#define __KC_ROUGH(__what) extern "C" __device__ void __kerncast_rough_##__what();

#ifdef __HIPCC__
#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 2
#define HIP_VERSION_PATCH 0
#define HIP_VERSION 60200000
#else
#define CUDA_VERSION 12060
#define CUDART_VERSION 12060
#define __CUDA_API_VER_MAJOR__ 12
#define __CUDA_API_VER_MINOR__ 6
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 6
#define __CUDACC_VER_BUILD__ 0

// Helper headers test these include guards to learn whether the runtime is there.
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
#endif
