// What host code commonly uses. Only the search for a template kernel's launches reads this file, and it ignores
// errors, so a declaration needs no more than to give each expression the right type.
#pragma once

#include "host_library.h"
#include "std_library.h"

// The runtime. Each function takes any arguments.
#ifdef __HIPCC__
#define __KC_ERROR hipError_t
#else
#define __KC_ERROR cudaError_t
#endif
#define __KC_HOST_CALL(__name) template <class... _Args> __KC_ERROR __KC_API(__name)(_Args &&...);

__KC_HOST_CALL(Malloc)
__KC_HOST_CALL(MallocAsync)
__KC_HOST_CALL(MallocHost)
__KC_HOST_CALL(MallocManaged)
__KC_HOST_CALL(MallocPitch)
__KC_HOST_CALL(HostAlloc)
__KC_HOST_CALL(HostMalloc)
__KC_HOST_CALL(Free)
__KC_HOST_CALL(FreeAsync)
__KC_HOST_CALL(FreeHost)
__KC_HOST_CALL(HostFree)
__KC_HOST_CALL(Memcpy)
__KC_HOST_CALL(Memcpy2D)
__KC_HOST_CALL(MemcpyAsync)
__KC_HOST_CALL(MemcpyToSymbol)
__KC_HOST_CALL(MemcpyToSymbolAsync)
__KC_HOST_CALL(MemcpyFromSymbol)
__KC_HOST_CALL(Memset)
__KC_HOST_CALL(MemsetAsync)
__KC_HOST_CALL(MemGetInfo)
__KC_HOST_CALL(MemPrefetchAsync)
__KC_HOST_CALL(GetDevice)
__KC_HOST_CALL(SetDevice)
__KC_HOST_CALL(GetDeviceCount)
__KC_HOST_CALL(GetDeviceProperties)
__KC_HOST_CALL(DeviceGetAttribute)
__KC_HOST_CALL(DeviceSynchronize)
__KC_HOST_CALL(DeviceReset)
__KC_HOST_CALL(GetLastError)
__KC_HOST_CALL(PeekAtLastError)
__KC_HOST_CALL(StreamCreate)
__KC_HOST_CALL(StreamCreateWithFlags)
__KC_HOST_CALL(StreamSynchronize)
__KC_HOST_CALL(StreamWaitEvent)
__KC_HOST_CALL(StreamDestroy)
__KC_HOST_CALL(EventCreate)
__KC_HOST_CALL(EventRecord)
__KC_HOST_CALL(EventSynchronize)
__KC_HOST_CALL(EventElapsedTime)
__KC_HOST_CALL(EventDestroy)
__KC_HOST_CALL(FuncSetAttribute)
__KC_HOST_CALL(FuncSetCacheConfig)
__KC_HOST_CALL(LaunchKernel)
__KC_HOST_CALL(LaunchCooperativeKernel)
__KC_HOST_CALL(OccupancyMaxActiveBlocksPerMultiprocessor)
__KC_HOST_CALL(OccupancyMaxPotentialBlockSize)
const char *__KC_API(GetErrorString)(__KC_ERROR);
const char *__KC_API(GetErrorName)(__KC_ERROR);

enum __KC_API(MemcpyKind) {
    __KC_API(MemcpyHostToHost),
    __KC_API(MemcpyHostToDevice),
    __KC_API(MemcpyDeviceToHost),
    __KC_API(MemcpyDeviceToDevice),
    __KC_API(MemcpyDefault),
};
enum { __KC_API(FuncAttributeMaxDynamicSharedMemorySize) = 8, cudaDevAttrMultiProcessorCount = 16 };

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerMultiprocessor;
    int major, minor, warpSize, clockRate, regsPerBlock, l2CacheSize, multiProcessorCount;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
};
typedef cudaDeviceProp hipDeviceProp_t;

// clang turns `<<<>>>` into a call of one of these, by the version of CUDA that it assumes.
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, __KC_API(Stream_t) = 0);
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, __KC_API(Stream_t) = 0);

// The C library
typedef struct _IO_FILE FILE;
extern FILE *stdin, *stdout, *stderr;
struct timeval { long tv_sec, tv_usec; };
struct timespec { long tv_sec, tv_nsec; };

#define __KC_HOST_FUNCTION(__result, __name, ...) \
    extern "C" __result __name(__VA_ARGS__);      \
    namespace std { using ::__name; }
__KC_HOST_FUNCTION(void *, malloc, size_t)
__KC_HOST_FUNCTION(void *, calloc, size_t, size_t)
__KC_HOST_FUNCTION(void *, realloc, void *, size_t)
__KC_HOST_FUNCTION(void *, aligned_alloc, size_t, size_t)
__KC_HOST_FUNCTION(int, posix_memalign, void **, size_t, size_t)
__KC_HOST_FUNCTION(void, free, void *)
__KC_HOST_FUNCTION(void *, memcpy, void *, const void *, size_t)
__KC_HOST_FUNCTION(void *, memset, void *, int, size_t)
__KC_HOST_FUNCTION(int, memcmp, const void *, const void *, size_t)
__KC_HOST_FUNCTION(int, strcmp, const char *, const char *)
__KC_HOST_FUNCTION(size_t, strlen, const char *)
__KC_HOST_FUNCTION(int, atoi, const char *)
__KC_HOST_FUNCTION(long, atol, const char *)
__KC_HOST_FUNCTION(long long, atoll, const char *)
__KC_HOST_FUNCTION(double, atof, const char *)
__KC_HOST_FUNCTION(long, strtol, const char *, char **, int)
__KC_HOST_FUNCTION(unsigned long, strtoul, const char *, char **, int)
__KC_HOST_FUNCTION(double, strtod, const char *, char **)
__KC_HOST_FUNCTION(int, sscanf, const char *, const char *, ...)
__KC_HOST_FUNCTION(int, rand)
__KC_HOST_FUNCTION(void, srand, unsigned)
__KC_HOST_FUNCTION(double, drand48)
__KC_HOST_FUNCTION(void, exit, int)
__KC_HOST_FUNCTION(void, abort)
__KC_HOST_FUNCTION(int, printf, const char *, ...)
__KC_HOST_FUNCTION(int, fprintf, FILE *, const char *, ...)
__KC_HOST_FUNCTION(int, sprintf, char *, const char *, ...)
__KC_HOST_FUNCTION(int, fscanf, FILE *, const char *, ...)
__KC_HOST_FUNCTION(int, puts, const char *)
__KC_HOST_FUNCTION(FILE *, fopen, const char *, const char *)
__KC_HOST_FUNCTION(size_t, fread, void *, size_t, size_t, FILE *)
__KC_HOST_FUNCTION(size_t, fwrite, const void *, size_t, size_t, FILE *)
__KC_HOST_FUNCTION(int, fflush, FILE *)
__KC_HOST_FUNCTION(int, fclose, FILE *)
__KC_HOST_FUNCTION(time_t, time, time_t *)
__KC_HOST_FUNCTION(clock_t, clock)
__KC_HOST_FUNCTION(int, gettimeofday, timeval *, void *)

// The prelude's math is for the device only.
#define __KC_HOST_MATH(__name)                                                                                      \
    template <class... _Args, class _Common = std::common_type_t<_Args...>, class = __kc_double<_Common>>           \
    std::conditional_t<__is_same(_Common, float), float, double> __name(_Args...);                                  \
    template <class... _Args> float __name##f(_Args...);                                                            \
    __KC_IN_STD(__name)
__KC_HOST_MATH(ceil)
__KC_HOST_MATH(floor)
__KC_HOST_MATH(round)
__KC_HOST_MATH(sqrt)
__KC_HOST_MATH(rsqrt)
__KC_HOST_MATH(pow)
__KC_HOST_MATH(exp)
__KC_HOST_MATH(log)
__KC_HOST_MATH(log2)
__KC_HOST_MATH(log10)
__KC_HOST_MATH(sin)
__KC_HOST_MATH(cos)
__KC_HOST_MATH(acos)
__KC_HOST_MATH(atan)
__KC_HOST_MATH(atan2)
__KC_HOST_MATH(cbrt)
__KC_HOST_MATH(trunc)
__KC_HOST_MATH(tanh)
__KC_HOST_MATH(fabs)
__KC_HOST_MATH(fmin)
__KC_HOST_MATH(fmax)
template <class _Tp, class _Up, class = __kc_double<_Tp, _Up>> std::common_type_t<_Tp, _Up> min(const _Tp &, const _Up &);
template <class _Tp, class _Up, class = __kc_double<_Tp, _Up>> std::common_type_t<_Tp, _Up> max(const _Tp &, const _Up &);
template <class _Tp, class = __kc_double<_Tp>> _Tp abs(_Tp);
template <class... _Args> bool isnan(_Args...);
template <class... _Args> bool isinf(_Args...);
template <class... _Args> bool isfinite(_Args...);
namespace std {
using ::abs;
using ::isfinite;
using ::isinf;
using ::isnan;
}
