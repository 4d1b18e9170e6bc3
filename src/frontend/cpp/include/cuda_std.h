// libcu++, whose `cuda::std` is the C++ library under another name.
#pragma once

#include "std_complex.h"

namespace cuda {
namespace std = ::std;

__KC_FUNCTOR(minimum, _Tp, __b < __a ? __b : __a)
__KC_FUNCTOR(maximum, _Tp, __a < __b ? __b : __a)
template <class _Tp, class _Up> constexpr auto ceil_div(_Tp __a, _Up __b) { return (__a + __b - 1) / __b; }

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };
}
