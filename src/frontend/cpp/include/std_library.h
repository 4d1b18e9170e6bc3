// The part of the C++ library that device code uses. The host's headers lead here too, since they bring it in.
#pragma once

#include "std_algorithm.h"
#include "std_limits.h"
#include "std_tuple.h"
