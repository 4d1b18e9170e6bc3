// Textures and surfaces. CUDA declares them without any include.
//
// A fetch is counted as one load from an array in global memory, with rows of a fixed length. Filtering, the
// handling of borders and the texture cache are not counted.
#pragma once

__KC_ROUGH(textures)

#ifdef __HIPCC__
typedef struct __hip_texture *hipTextureObject_t;
typedef struct __hip_surface *hipSurfaceObject_t;
#define __KC_API(__name) hip##__name
#else
typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
typedef unsigned long long CUtexObject;
typedef unsigned long long CUsurfObject;
#define __KC_API(__name) cuda##__name
#endif

enum __KC_API(TextureReadMode) { __KC_API(ReadModeElementType), __KC_API(ReadModeNormalizedFloat) };
enum __KC_API(SurfaceBoundaryMode) { __KC_API(BoundaryModeZero), __KC_API(BoundaryModeClamp), __KC_API(BoundaryModeTrap) };
enum {
    __KC_API(TextureType1D) = 1,
    __KC_API(TextureType2D) = 2,
    __KC_API(TextureType3D) = 3,
    __KC_API(TextureTypeCubemap) = 0x0C,
    __KC_API(TextureType1DLayered) = 0xF1,
    __KC_API(TextureType2DLayered) = 0xF2,
};

// Memory with padded rows, which kernels take by value.
struct __KC_API(PitchedPtr) { void *ptr; size_t pitch, xsize, ysize; };
struct __KC_API(Extent) { size_t width, height, depth; };
struct __KC_API(Pos) { size_t x, y, z; };

extern __device__ char __kc_texels[1 << 30];

template <class _Tp> __device__ _Tp &__kc_texel(int __x, int __y = 0, int __z = 0) {
    __kerncast_rough_textures();
    return ((_Tp *)__kc_texels)[(__z * 1024 + __y) * 1024 + __x];
}

// Before CUDA 12, a texture could be a global variable. Its fetches give floats if it normalises.
template <class _Tp, int _Kind = 1, __KC_API(TextureReadMode) _Mode = __KC_API(ReadModeElementType)>
struct __attribute__((device_builtin_texture_type)) texture {};

template <class _Tp> __device__ float __kc_normalised(_Tp __v, __kc_if<__is_arithmetic(_Tp), int> = 0) { return __v; }
template <class _Tp> __device__ auto __kc_normalised(_Tp __v) -> __kc_if<sizeof __v == 2 * sizeof __v.y, float2> {
    return make_float2(__v.x, __v.y);
}
template <class _Tp> __device__ auto __kc_normalised(_Tp __v) -> __kc_if<sizeof __v == 4 * sizeof __v.w, float4> {
    return make_float4(__v.x, __v.y, __v.z, __v.w);
}

// `__place` is the list of coordinates. The levels of detail, gradients and components after it are ignored.
#define __KC_FETCH(__name, __place, ...)                                                                         \
    template <class _Tp, class... _Rest> __device__ _Tp __name(__KC_API(TextureObject_t), __VA_ARGS__, _Rest...) { \
        return __kc_texel<_Tp> __place;                                                                          \
    }
#define __KC_PLAIN_FETCH(__name, __place, ...)                                                                   \
    __KC_FETCH(__name, __place, __VA_ARGS__)                                                                     \
    template <class _Tp> __device__ void __name(_Tp *__to, __KC_API(TextureObject_t), __VA_ARGS__) {             \
        *__to = __kc_texel<_Tp> __place;                                                                         \
    }                                                                                                            \
    template <class _Tp, int _Kind, __KC_API(TextureReadMode) _Mode>                                             \
    __device__ auto __name(const texture<_Tp, _Kind, _Mode> &, __VA_ARGS__) {                                     \
        if constexpr (_Mode == 0) return __kc_texel<_Tp> __place;                                                \
        else return __kc_normalised(__kc_texel<_Tp> __place);                                                    \
    }

__KC_PLAIN_FETCH(tex1Dfetch, (__x), int __x)
__KC_PLAIN_FETCH(tex1D, (__x), float __x)
__KC_PLAIN_FETCH(tex2D, (__x, __y), float __x, float __y)
__KC_PLAIN_FETCH(tex3D, (__x, __y, __z), float __x, float __y, float __z)
__KC_FETCH(tex1DLod, (__x), float __x)
__KC_FETCH(tex1DGrad, (__x), float __x)
__KC_FETCH(tex1DLayered, (__x, __layer), float __x, int __layer)
__KC_FETCH(tex2DLod, (__x, __y), float __x, float __y)
__KC_FETCH(tex2DGrad, (__x, __y), float __x, float __y)
__KC_FETCH(tex2Dgather, (__x, __y), float __x, float __y)
__KC_FETCH(tex2DLayered, (__x, __y, __layer), float __x, float __y, int __layer)
__KC_FETCH(tex3DLod, (__x, __y, __z), float __x, float __y, float __z)
__KC_FETCH(tex3DGrad, (__x, __y, __z), float __x, float __y, float __z)
__KC_FETCH(texCubemap, (__x, __y, __z), float __x, float __y, float __z)

// A surface's first coordinate counts bytes.
#define __KC_SURFACE(__name, __place, ...)                                                                       \
    template <class _Tp> __device__ _Tp __name##read(__KC_API(SurfaceObject_t), __VA_ARGS__, int = 0) {          \
        return __kc_texel<_Tp> __place;                                                                          \
    }                                                                                                            \
    template <class _Tp> __device__ void __name##read(_Tp *__to, __KC_API(SurfaceObject_t), __VA_ARGS__, int = 0) { \
        *__to = __kc_texel<_Tp> __place;                                                                         \
    }                                                                                                            \
    template <class _Tp> __device__ void __name##write(_Tp __v, __KC_API(SurfaceObject_t), __VA_ARGS__, int = 0) { \
        __kc_texel<_Tp> __place = __v;                                                                           \
    }

__KC_SURFACE(surf1D, (__x / sizeof(_Tp)), int __x)
__KC_SURFACE(surf2D, (__x / sizeof(_Tp), __y), int __x, int __y)
__KC_SURFACE(surf3D, (__x / sizeof(_Tp), __y, __z), int __x, int __y, int __z)
__KC_SURFACE(surf2DLayered, (__x / sizeof(_Tp), __y, __layer), int __x, int __y, int __layer)
