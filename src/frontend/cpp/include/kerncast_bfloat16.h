// bfloat16. It is held and counted as half precision, which has the same size and speed but a smaller range.
#pragma once

#include "kerncast_half.h"

__KC_NARROW_TYPES(__nv_bfloat16, __nv_bfloat162, __KC_BFLOAT16_OPERATORS, __KC_BFLOAT162_OPERATORS)
__KC_NARROW_FUNCTIONS(__nv_bfloat16, __nv_bfloat162, bfloat16)

#ifdef __HIPCC__
typedef __nv_bfloat16 hip_bfloat16;
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
typedef __nv_bfloat16_raw __hip_bfloat16_raw;
typedef __nv_bfloat162_raw __hip_bfloat162_raw;
#else
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif

#define CUDART_ZERO_BF16 __nv_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __nv_bfloat16(-0.0f)
#define CUDART_ONE_BF16 __nv_bfloat16(1)
#define CUDART_INF_BF16 __nv_bfloat16(INFINITY)
#define CUDART_NAN_BF16 __nv_bfloat16(NAN)
#define CUDART_MAX_NORMAL_BF16 __nv_bfloat16(65504)
#define CUDART_MIN_DENORM_BF16 __nv_bfloat16(0x1p-24f)
