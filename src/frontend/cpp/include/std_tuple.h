// <tuple>.
#pragma once

#include "std_utility.h"

namespace std {

template <size_t _Index, class _Tp> struct __kc_tuple_item { _Tp __value; };

template <class _Indices, class... _Types> struct __kc_tuple_items;
template <size_t... _Index, class... _Types>
struct __kc_tuple_items<index_sequence<_Index...>, _Types...> : __kc_tuple_item<_Index, _Types>... {
    constexpr __kc_tuple_items() : __kc_tuple_item<_Index, _Types>()... {}
    template <class... _Args>
    constexpr __kc_tuple_items(int, _Args &&...__args) : __kc_tuple_item<_Index, _Types>{static_cast<_Types>(__args)}... {}
    template <class _Other>
    constexpr __kc_tuple_items(nullptr_t, const _Other &__other) : __kc_tuple_items(0, std::get<_Index>(__other)...) {}
    template <class _Other> constexpr void __assign(const _Other &__other) {
        ((__kc_tuple_item<_Index, _Types>::__value = std::get<_Index>(__other)), ...);
    }
    template <class _Other> constexpr bool __equals(const _Other &__other) const {
        return ((__kc_tuple_item<_Index, _Types>::__value == std::get<_Index>(__other)) && ...);
    }
};

template <class... _Types> struct tuple : __kc_tuple_items<index_sequence_for<_Types...>, _Types...> {
    typedef __kc_tuple_items<index_sequence_for<_Types...>, _Types...> _Items;

    constexpr tuple() {}
    template <size_t _Count = sizeof...(_Types), class = __kc_if<_Count != 0>>
    constexpr tuple(const _Types &...__values) : _Items(0, __values...) {}
    template <class... _Others, class = __kc_if<sizeof...(_Others) == sizeof...(_Types)>>
    constexpr tuple(const tuple<_Others...> &__other) : _Items(nullptr, __other) {}
    template <class _First, class _Second> constexpr tuple(const pair<_First, _Second> &__other) : _Items(nullptr, __other) {}

    // A tuple of references, as from `tie`, is assigned to through this.
    template <class _Other, size_t = tuple_size<_Other>::value> constexpr tuple &operator=(const _Other &__other) {
        this->__assign(__other);
        return *this;
    }
    template <class _Other> constexpr bool operator==(const _Other &__other) const { return this->__equals(__other); }
    template <class _Other> constexpr bool operator!=(const _Other &__other) const { return !this->__equals(__other); }
    template <size_t _Index> constexpr auto &__item() {
        return this->__kc_tuple_item<_Index, __type_pack_element<_Index, _Types...>>::__value;
    }
};
template <class... _Types> struct tuple_size<tuple<_Types...>> : integral_constant<size_t, sizeof...(_Types)> {};
template <size_t _Index, class... _Types> struct tuple_element<_Index, tuple<_Types...>> {
    using type = __type_pack_element<_Index, _Types...>;
};

struct __kc_ignore {
    template <class _Tp> constexpr const __kc_ignore &operator=(const _Tp &) const { return *this; }
};
constexpr __kc_ignore ignore{};

template <class... _Types> constexpr tuple<_Types...> make_tuple(_Types... __values) { return {__values...}; }
template <class... _Types> constexpr tuple<_Types &...> tie(_Types &...__places) { return {__places...}; }

template <class _Fn, class _Tuple, size_t... _Index>
constexpr decltype(auto) __kc_apply(_Fn &__function, _Tuple &__tuple, index_sequence<_Index...>) {
    return __function(std::get<_Index>(__tuple)...);
}
template <class _Fn, class _Tuple> constexpr decltype(auto) apply(_Fn &&__function, _Tuple &&__tuple) {
    return std::__kc_apply(__function, __tuple, make_index_sequence<tuple_size<remove_reference_t<_Tuple>>::value>());
}

}
