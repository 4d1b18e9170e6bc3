// The few type traits with which the other headers choose overloads.
#pragma once

template <bool _Holds, class _Tp> struct __kc_condition {};
template <class _Tp> struct __kc_condition<true, _Tp> { typedef _Tp __type; };

// This is `_Tp` where the condition holds. Elsewhere it removes the overload.
template <bool _Holds, class _Tp = void> using __kc_if = typename __kc_condition<_Holds, _Tp>::__type;

// A parameter of this type takes no part in deduction, so its argument is converted.
template <class _Tp> using __kc_same = typename __kc_condition<true, _Tp>::__type;

// A math function computes in double precision when its arguments are integers or differ in type.
template <class _Tp, class _Up = int, class _Vp = int>
using __kc_double = __kc_if<(__is_arithmetic(_Tp) || __is_enum(_Tp)) && (__is_arithmetic(_Up) || __is_enum(_Up)) &&
                            __is_arithmetic(_Vp), double>;

// An expression of a type, for use in `decltype`.
template <class _Tp> __device__ _Tp __kc_value();
