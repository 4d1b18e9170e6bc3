// What device code may ask of the runtime: memory, printing, clocks and child kernels.
#pragma once

// A hint to the cache does not change what is read or written.
#define __KC_LOAD(__name) template <class _Tp> __device__ _Tp __name(const _Tp *__p) { return *__p; }
#define __KC_STORE(__name) template <class _Tp> __device__ void __name(_Tp *__p, __kc_same<_Tp> __v) { *__p = __v; }
__KC_LOAD(__ldg)
__KC_LOAD(__ldca)
__KC_LOAD(__ldcg)
__KC_LOAD(__ldcs)
__KC_LOAD(__ldcv)
__KC_LOAD(__ldlu)
__KC_STORE(__stcg)
__KC_STORE(__stcs)
__KC_STORE(__stwb)
__KC_STORE(__stwt)

__KC_INLINE void *memcpy(void *__to, const void *__from, size_t __bytes) { return __builtin_memcpy(__to, __from, __bytes); }
__KC_INLINE void *memset(void *__to, int __byte, size_t __bytes) { return __builtin_memset(__to, __byte, __bytes); }

#define __KC_ADDRESS_SPACE(__space)                                                            \
    __KC_INLINE size_t __cvta_generic_to_##__space(const void *__p) { return (size_t)__p; }    \
    __KC_INLINE void *__cvta_##__space##_to_generic(size_t __address) { return (void *)__address; }
__KC_ADDRESS_SPACE(global)
__KC_ADDRESS_SPACE(shared)
__KC_ADDRESS_SPACE(constant)
__KC_ADDRESS_SPACE(local)

// These mostly guard a fast path for global memory.
__KC_INLINE unsigned __isGlobal(const void *) { return 1; }
__KC_INLINE unsigned __isShared(const void *) { return 0; }
__KC_INLINE unsigned __isConstant(const void *) { return 0; }
__KC_INLINE unsigned __isLocal(const void *) { return 0; }

// Every allocation is counted as an access to one array in global memory.
__KC_ROUGH(device_allocation)
extern __device__ char __kc_heap[1 << 23];
__KC_INLINE void *malloc(size_t) {
    __kerncast_rough_device_allocation();
    return __kc_heap;
}
__KC_INLINE void free(void *) { __kerncast_rough_device_allocation(); }

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Winline-new-delete"
typedef void *__kc_allocation;
__KC_INLINE __kc_allocation operator new(size_t __bytes) { return malloc(__bytes); }
__KC_INLINE __kc_allocation operator new[](size_t __bytes) { return malloc(__bytes); }
__KC_INLINE void operator delete(__kc_allocation __p) noexcept { free(__p); }
__KC_INLINE void operator delete[](__kc_allocation __p) noexcept { free(__p); }
__KC_INLINE void operator delete(__kc_allocation __p, size_t) noexcept { free(__p); }
__KC_INLINE void operator delete[](__kc_allocation __p, size_t) noexcept { free(__p); }
#pragma clang diagnostic pop
__KC_INLINE void *operator new(size_t, void *__place) noexcept { return __place; }
__KC_INLINE void *operator new[](size_t, void *__place) noexcept { return __place; }

extern "C" __device__ int printf(const char *, ...);

__device__ unsigned long __cl_clock_read_device();
__KC_INLINE clock_t clock() { return __cl_clock_read_device(); }
__KC_INLINE long long clock64() { return __cl_clock_read_device(); }

__KC_ROUGH(sleeping)
__KC_INLINE void __nanosleep(unsigned) { __kerncast_rough_sleeping(); }
__KC_INLINE void __trap() { __builtin_trap(); }
__KC_INLINE void __brkpt() {}
__KC_INLINE void __prof_trigger(int) {}

namespace std {
using ::clock;
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
}

// The handles and error codes of the runtime, which kernels that start kernels use too.
#define __KC_RUNTIME(__api, __error, __stream, __event)                                                      \
    enum __error { __api##Success, __api##ErrorInvalidValue, __api##ErrorMemoryAllocation, __api##ErrorNotReady = 600 }; \
    typedef __error __api##Error_t;                                                                          \
    typedef struct __stream *__api##Stream_t;                                                                \
    typedef struct __event *__api##Event_t;
#ifdef __HIPCC__
__KC_RUNTIME(hip, hipError_t, ihipStream_t, ihipEvent_t)

#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5
#else
__KC_RUNTIME(cuda, cudaError, CUstream_st, CUevent_st)

#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaStreamTailLaunch ((cudaStream_t)3)
#define cudaStreamFireAndForget ((cudaStream_t)4)

__KC_ROUGH(child_launches)
__KC_INLINE cudaError_t __kc_device_runtime() {
    __kerncast_rough_child_launches();
    return cudaSuccess;
}
__KC_INLINE cudaError_t cudaDeviceSynchronize() { return __kc_device_runtime(); }
__KC_INLINE cudaError_t cudaGetLastError() { return cudaSuccess; }
__KC_INLINE cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
__KC_INLINE const char *cudaGetErrorString(cudaError_t) { return ""; }
__KC_INLINE cudaError_t cudaStreamCreateWithFlags(cudaStream_t *, unsigned) { return __kc_device_runtime(); }
__KC_INLINE cudaError_t cudaStreamDestroy(cudaStream_t) { return __kc_device_runtime(); }
__KC_INLINE void cudaGridDependencySynchronize() {}
__KC_INLINE void cudaTriggerProgrammaticLaunchCompletion() {}
#endif
