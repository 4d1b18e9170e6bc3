// The atomic functions. They are templates, so a program's own overload, such as one for doubles, is chosen first.
#pragma once

#define __KC_INTEGER_ATOMIC_BUILTINS(__each, __name)                       \
    __each(__name, int) __each(__name, unsigned)                           \
    __each(__name, long) __each(__name, unsigned long)                     \
    __each(__name, long long) __each(__name, unsigned long long)
#define __KC_ATOMIC_BUILTINS(__each, __name) \
    __KC_INTEGER_ATOMIC_BUILTINS(__each, __name) __each(__name, float) __each(__name, double)

#define __KC_UPDATE(__name, __type) __device__ __type __cl_atomic_##__name(__type *, __type);
#define __KC_COMPARE(__name, __type) __device__ __type __cl_atomic_##__name(__type *, __type, __type);

__KC_ATOMIC_BUILTINS(__KC_UPDATE, add)
__KC_ATOMIC_BUILTINS(__KC_UPDATE, sub)
__KC_ATOMIC_BUILTINS(__KC_UPDATE, xchg)
__KC_ATOMIC_BUILTINS(__KC_UPDATE, min)
__KC_ATOMIC_BUILTINS(__KC_UPDATE, max)
__KC_INTEGER_ATOMIC_BUILTINS(__KC_UPDATE, and)
__KC_INTEGER_ATOMIC_BUILTINS(__KC_UPDATE, or)
__KC_INTEGER_ATOMIC_BUILTINS(__KC_UPDATE, xor)
__KC_ATOMIC_BUILTINS(__KC_COMPARE, cmpxchg)
__KC_COMPARE(cmpxchg, unsigned short)

// The second operand is the value at which the counter wraps.
__KC_UPDATE(inc, unsigned)
__KC_UPDATE(dec, unsigned)

// CUDA adds vectors of floats atomically from compute capability 9.0. Each lane is atomic on its own.
__KC_INLINE float2 __kc_atomic_add_lanes(float2 *__p, float2 __v) {
    return {__cl_atomic_add(&__p->x, __v.x), __cl_atomic_add(&__p->y, __v.y)};
}
__KC_INLINE float4 __kc_atomic_add_lanes(float4 *__p, float4 __v) {
    return {__cl_atomic_add(&__p->x, __v.x), __cl_atomic_add(&__p->y, __v.y), __cl_atomic_add(&__p->z, __v.z),
            __cl_atomic_add(&__p->w, __v.w)};
}

#define __KC_ATOMIC(__name, __builtin)                                                                     \
    template <class _Tp> __device__ auto __name(_Tp *__p, __kc_same<_Tp> __v) -> decltype(__builtin(__p, __v)) { \
        return __builtin(__p, __v);                                                                        \
    }

// The scope does not change what is counted.
#define __KC_ATOMICS(__scope)                                                                              \
    __KC_ATOMIC(atomicAdd##__scope, __cl_atomic_add)                                                       \
    __KC_ATOMIC(atomicSub##__scope, __cl_atomic_sub)                                                       \
    __KC_ATOMIC(atomicExch##__scope, __cl_atomic_xchg)                                                     \
    __KC_ATOMIC(atomicMin##__scope, __cl_atomic_min)                                                       \
    __KC_ATOMIC(atomicMax##__scope, __cl_atomic_max)                                                       \
    __KC_ATOMIC(atomicInc##__scope, __cl_atomic_inc)                                                       \
    __KC_ATOMIC(atomicDec##__scope, __cl_atomic_dec)                                                       \
    __KC_ATOMIC(atomicAnd##__scope, __cl_atomic_and)                                                       \
    __KC_ATOMIC(atomicOr##__scope, __cl_atomic_or)                                                         \
    __KC_ATOMIC(atomicXor##__scope, __cl_atomic_xor)                                                       \
    template <class _Tp>                                                                                   \
    __device__ auto atomicCAS##__scope(_Tp *__p, __kc_same<_Tp> __expected, __kc_same<_Tp> __v)            \
        -> decltype(__cl_atomic_cmpxchg(__p, __v, __v)) {                                                  \
        return __cl_atomic_cmpxchg(__p, __expected, __v);                                                  \
    }

__KC_ATOMICS()
__KC_ATOMICS(_block)
__KC_ATOMICS(_system)
__KC_ATOMIC(atomicAdd, __kc_atomic_add_lanes)
