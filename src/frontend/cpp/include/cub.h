// The warp and block operations of CUB and hipCUB.
//
// Each is a plain implementation with the shuffles, shared memory and barriers that such an operation needs. A choice
// of algorithm changes the count only for loads and stores, where it decides the pattern of accesses.
#pragma once

#include "cub_basics.h"
#include "cub_movement.h"
#include "cub_neighbours.h"
#include "cub_reduce.h"
#include "cub_scan.h"
#include "cub_sort.h"

#ifdef __HIPCC__
namespace hipcub = cub;
#endif
