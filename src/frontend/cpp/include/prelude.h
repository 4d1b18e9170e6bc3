// What every CUDA or HIP file sees without including anything.
//
// Code that uses these headers is counted and never run. A function named `__cl_NAME` has no body and stands for
// the OpenCL builtin NAME, so that a kernel gives the same IR in each language. A call of `__kerncast_rough_WHAT`
// becomes a warning that WHAT is counted roughly.
//
// Users may define any name that CUDA leaves free, even as a macro, so all of our own names are reserved ones.
#pragma once

constexpr int warpSize = __KERNCAST_WARP_SIZE;

#include "kerncast_qualifiers.h"
#include "kerncast_c_library.h"
#include "kerncast_overloads.h"
#include "kerncast_vectors.h"
#include "kerncast_ids.h"
#include "kerncast_math.h"
#include "kerncast_special_math.h"
#include "kerncast_integers.h"
#include "kerncast_intrinsics.h"
#include "kerncast_atomics.h"
#include "kerncast_warps.h"
#include "kerncast_runtime.h"
#include "kerncast_textures.h"

#ifdef __HIPCC__
#include "kerncast_hip.h"
#else
#include "kerncast_packed_integers.h"
#endif
