// Half precision.
#pragma once

#include "kerncast_narrow_floats.h"

__KC_NARROW_TYPES(__half, __half2, __KC_HALF_OPERATORS, __KC_HALF2_OPERATORS)
__KC_NARROW_FUNCTIONS(__half, __half2, half)

#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
#endif
typedef __half __nv_half;
typedef __half2 __nv_half2;
typedef __half nv_half;
typedef __half2 nv_half2;

#define CUDART_ZERO_FP16 __half(0)
#define CUDART_NEG_ZERO_FP16 __half(-0.0f)
#define CUDART_ONE_FP16 __half(1)
#define CUDART_INF_FP16 __half(INFINITY)
#define CUDART_NAN_FP16 __half(NAN)
#define CUDART_MAX_NORMAL_FP16 __half(65504)
#define CUDART_MIN_DENORM_FP16 __half(0x1p-24f)
