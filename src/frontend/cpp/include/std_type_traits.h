// <type_traits>, on clang's builtin traits.
#pragma once

namespace std {

template <class _Tp, _Tp _Value> struct integral_constant {
    static constexpr _Tp value = _Value;
    typedef _Tp value_type;
    typedef integral_constant type;
    constexpr operator _Tp() const { return _Value; }
    constexpr _Tp operator()() const { return _Value; }
};
template <bool _Value> using bool_constant = integral_constant<bool, _Value>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <class...> using void_t = void;
template <class _Tp> __host__ __device__ __add_rvalue_reference(_Tp) declval() noexcept;

template <bool _Holds, class _Tp = void> struct enable_if {};
template <class _Tp> struct enable_if<true, _Tp> { typedef _Tp type; };
template <bool _Holds, class _Tp = void> using enable_if_t = typename enable_if<_Holds, _Tp>::type;

template <bool _Holds, class _Then, class _Else> struct conditional { typedef _Then type; };
template <class _Then, class _Else> struct conditional<false, _Then, _Else> { typedef _Else type; };
template <bool _Holds, class _Then, class _Else> using conditional_t = typename conditional<_Holds, _Then, _Else>::type;

// Questions about one type
#define __KC_TRAIT_AS(__name, ...)                                            \
    template <class _Tp> struct __name : bool_constant<(__VA_ARGS__)> {};     \
    template <class _Tp> constexpr bool __name##_v = __name<_Tp>::value;
#define __KC_TRAIT(__name) __KC_TRAIT_AS(__name, __##__name(_Tp))

__KC_TRAIT(is_void)
__KC_TRAIT(is_integral)
__KC_TRAIT(is_floating_point)
__KC_TRAIT(is_arithmetic)
__KC_TRAIT(is_fundamental)
__KC_TRAIT(is_scalar)
__KC_TRAIT(is_object)
__KC_TRAIT(is_signed)
__KC_TRAIT(is_unsigned)
__KC_TRAIT(is_const)
__KC_TRAIT(is_volatile)
__KC_TRAIT(is_array)
__KC_TRAIT(is_pointer)
__KC_TRAIT(is_member_pointer)
__KC_TRAIT(is_reference)
__KC_TRAIT(is_lvalue_reference)
__KC_TRAIT(is_rvalue_reference)
__KC_TRAIT(is_function)
__KC_TRAIT(is_enum)
__KC_TRAIT(is_union)
__KC_TRAIT(is_class)
__KC_TRAIT(is_empty)
__KC_TRAIT(is_abstract)
__KC_TRAIT(is_polymorphic)
__KC_TRAIT(is_aggregate)
__KC_TRAIT(is_pod)
__KC_TRAIT(is_trivial)
__KC_TRAIT(is_trivially_copyable)
__KC_TRAIT(is_standard_layout)
__KC_TRAIT(is_destructible)
__KC_TRAIT(is_trivially_destructible)
__KC_TRAIT_AS(is_null_pointer, __is_same(__remove_cv(_Tp), nullptr_t))
__KC_TRAIT_AS(is_default_constructible, __is_constructible(_Tp))
__KC_TRAIT_AS(is_trivially_default_constructible, __is_trivially_constructible(_Tp))
__KC_TRAIT_AS(is_copy_constructible, __is_constructible(_Tp, const _Tp &))
__KC_TRAIT_AS(is_move_constructible, __is_constructible(_Tp, _Tp &&))
__KC_TRAIT_AS(is_copy_assignable, __is_assignable(_Tp &, const _Tp &))
__KC_TRAIT_AS(is_move_assignable, __is_assignable(_Tp &, _Tp &&))
__KC_TRAIT_AS(negation, !_Tp::value)

template <class _Tp> struct alignment_of : integral_constant<size_t, alignof(_Tp)> {};
template <class _Tp> constexpr size_t alignment_of_v = alignof(_Tp);
template <class _Tp> struct rank : integral_constant<size_t, __array_rank(_Tp)> {};
template <class _Tp, unsigned _Axis = 0> struct extent : integral_constant<size_t, __array_extent(_Tp, _Axis)> {};
template <class _Tp, unsigned _Axis = 0> constexpr size_t extent_v = extent<_Tp, _Axis>::value;

// Questions about several types
#define __KC_RELATION(__name)                                                              \
    template <class _Tp, class _Up> struct __name : bool_constant<__##__name(_Tp, _Up)> {}; \
    template <class _Tp, class _Up> constexpr bool __name##_v = __name<_Tp, _Up>::value;
__KC_RELATION(is_same)
__KC_RELATION(is_base_of)
__KC_RELATION(is_convertible)
__KC_RELATION(is_assignable)

template <class _Tp, class... _Args> struct is_constructible : bool_constant<__is_constructible(_Tp, _Args...)> {};
template <class _Tp, class... _Args> constexpr bool is_constructible_v = __is_constructible(_Tp, _Args...);
template <class... _Traits> struct conjunction : bool_constant<(_Traits::value && ...)> {};
template <class... _Traits> constexpr bool conjunction_v = conjunction<_Traits...>::value;
template <class... _Traits> struct disjunction : bool_constant<(_Traits::value || ...)> {};
template <class... _Traits> constexpr bool disjunction_v = disjunction<_Traits...>::value;

// Changes to a type
#define __KC_CHANGE_AS(__name, ...)                                       \
    template <class _Tp> struct __name { using type = __VA_ARGS__; };     \
    template <class _Tp> using __name##_t = typename __name<_Tp>::type;
#define __KC_CHANGE(__name) __KC_CHANGE_AS(__name, __##__name(_Tp))

__KC_CHANGE(remove_const)
__KC_CHANGE(remove_volatile)
__KC_CHANGE(remove_cv)
__KC_CHANGE(remove_cvref)
__KC_CHANGE(remove_pointer)
__KC_CHANGE(remove_extent)
__KC_CHANGE(remove_all_extents)
__KC_CHANGE(add_pointer)
__KC_CHANGE(add_lvalue_reference)
__KC_CHANGE(add_rvalue_reference)
__KC_CHANGE(make_signed)
__KC_CHANGE(make_unsigned)
__KC_CHANGE(decay)
__KC_CHANGE(underlying_type)
__KC_CHANGE_AS(remove_reference, __remove_reference_t(_Tp))
__KC_CHANGE_AS(add_const, const _Tp)
__KC_CHANGE_AS(add_volatile, volatile _Tp)
__KC_CHANGE_AS(type_identity, _Tp)

template <class _Tp, class... _Rest> struct common_type : decay<_Tp> {};
template <class _Tp, class _Up, class... _Rest>
struct common_type<_Tp, _Up, _Rest...> : common_type<decltype(true ? declval<_Tp>() : declval<_Up>()), _Rest...> {};
template <class... _Types> using common_type_t = typename common_type<_Types...>::type;

template <class _Fn, class... _Args> using invoke_result_t = decltype(declval<_Fn>()(declval<_Args>()...));
template <class _Fn, class... _Args> struct invoke_result { using type = invoke_result_t<_Fn, _Args...>; };
template <class _Call> struct result_of;
template <class _Fn, class... _Args> struct result_of<_Fn(_Args...)> : invoke_result<_Fn, _Args...> {};
template <class _Call> using result_of_t = typename result_of<_Call>::type;

template <class _Void, class... _Call> struct __kc_invocable : false_type {};
template <class _Fn, class... _Args> struct __kc_invocable<void_t<invoke_result_t<_Fn, _Args...>>, _Fn, _Args...> : true_type {};
template <class... _Call> struct is_invocable : __kc_invocable<void, _Call...> {};
template <class... _Call> constexpr bool is_invocable_v = is_invocable<_Call...>::value;

template <size_t _Bytes, size_t _Alignment = 16> struct aligned_storage {
    struct type { alignas(_Alignment) unsigned char __bytes[_Bytes]; };
};
template <size_t _Bytes, size_t _Alignment = 16> using aligned_storage_t = typename aligned_storage<_Bytes, _Alignment>::type;

constexpr bool is_constant_evaluated() noexcept { return __builtin_is_constant_evaluated(); }

#if __cplusplus >= 202002L
template <class _Tp> concept integral = __is_integral(_Tp);
template <class _Tp> concept signed_integral = integral<_Tp> && __is_signed(_Tp);
template <class _Tp> concept unsigned_integral = integral<_Tp> && __is_unsigned(_Tp);
template <class _Tp> concept floating_point = __is_floating_point(_Tp);
template <class _Tp, class _Up> concept same_as = __is_same(_Tp, _Up);
template <class _Tp, class _Up> concept convertible_to = __is_convertible(_Tp, _Up);
template <class... _Call> concept invocable = is_invocable_v<_Call...>;
#endif

}
