// The types that the headers of the BLAS libraries bring to device code. The libraries themselves run on the host.
#pragma once

#include "kerncast_bfloat16.h"
#include "kerncast_c_complex.h"
