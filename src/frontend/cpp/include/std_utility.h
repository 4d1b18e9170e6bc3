// <utility>, <initializer_list> and <array>.
#pragma once

#include "std_type_traits.h"

namespace std {

enum class byte : unsigned char {};

template <class _Tp> constexpr remove_reference_t<_Tp> &&move(_Tp &&__v) noexcept { return (remove_reference_t<_Tp> &&)__v; }
template <class _Tp> constexpr _Tp &&forward(remove_reference_t<_Tp> &__v) noexcept { return (_Tp &&)__v; }
template <class _Tp> constexpr _Tp &&forward(remove_reference_t<_Tp> &&__v) noexcept { return (_Tp &&)__v; }
template <class _Tp> constexpr _Tp *addressof(_Tp &__v) noexcept { return __builtin_addressof(__v); }
template <class _Tp> constexpr void swap(_Tp &__a, _Tp &__b) {
    _Tp __old = (_Tp &&)__a;
    __a = (_Tp &&)__b;
    __b = (_Tp &&)__old;
}
template <class _Tp, class _Up> constexpr _Tp exchange(_Tp &__place, _Up &&__v) {
    _Tp __old = (_Tp &&)__place;
    __place = (_Up &&)__v;
    return __old;
}

template <class _Tp, _Tp... _Values> struct integer_sequence {
    static constexpr size_t size() { return sizeof...(_Values); }
};
template <size_t... _Values> using index_sequence = integer_sequence<size_t, _Values...>;
template <class _Tp, _Tp _Count> using make_integer_sequence = __make_integer_seq<integer_sequence, _Tp, _Count>;
template <size_t _Count> using make_index_sequence = make_integer_sequence<size_t, _Count>;
template <class... _Types> using index_sequence_for = make_index_sequence<sizeof...(_Types)>;

// The compiler fills in the two members.
template <class _Tp> class initializer_list {
    const _Tp *__first = nullptr;
    size_t __count = 0;

public:
    typedef _Tp value_type;
    constexpr initializer_list() {}
    constexpr size_t size() const { return __count; }
    constexpr const _Tp *begin() const { return __first; }
    constexpr const _Tp *end() const { return __first + __count; }
};

template <class _Tp> struct tuple_size;
template <class _Tp> struct tuple_size<const _Tp> : tuple_size<_Tp> {};
template <class _Tp> constexpr size_t tuple_size_v = tuple_size<_Tp>::value;
template <size_t _Index, class _Tp> struct tuple_element;
template <size_t _Index, class _Tp> using tuple_element_t = typename tuple_element<_Index, _Tp>::type;
template <size_t _Index, class _Tp> struct tuple_element<_Index, const _Tp> { typedef const tuple_element_t<_Index, _Tp> type; };

// Each of the classes that are like tuples has a member `__item`, which this calls.
template <size_t _Index, class _Tuple, size_t = tuple_size<remove_reference_t<_Tuple>>::value>
constexpr decltype(auto) get(_Tuple &&__tuple) {
    typedef tuple_element_t<_Index, remove_reference_t<_Tuple>> _Item;
    typedef conditional_t<__is_lvalue_reference(_Tuple), _Item &, _Item &&> _Reference;
    return (_Reference)const_cast<remove_cvref_t<_Tuple> &>(__tuple).template __item<_Index>();
}

template <class _First, class _Second> struct pair {
    typedef _First first_type;
    typedef _Second second_type;
    _First first;
    _Second second;

    constexpr pair() : first(), second() {}
    constexpr pair(const _First &__a, const _Second &__b) : first(__a), second(__b) {}
    template <class _Ap, class _Bp> constexpr pair(const pair<_Ap, _Bp> &__other) : first(__other.first), second(__other.second) {}
    template <size_t _Index> constexpr auto &__item() {
        if constexpr (_Index == 0) return first;
        else return second;
    }
    friend constexpr bool operator==(const pair &__a, const pair &__b) { return __a.first == __b.first && __a.second == __b.second; }
    friend constexpr bool operator!=(const pair &__a, const pair &__b) { return !(__a == __b); }
    friend constexpr bool operator<(const pair &__a, const pair &__b) {
        return __a.first < __b.first || (!(__b.first < __a.first) && __a.second < __b.second);
    }
    friend constexpr bool operator>(const pair &__a, const pair &__b) { return __b < __a; }
};
template <class _First, class _Second> constexpr pair<_First, _Second> make_pair(_First __a, _Second __b) { return {__a, __b}; }
template <class _First, class _Second> struct tuple_size<pair<_First, _Second>> : integral_constant<size_t, 2> {};
template <size_t _Index, class _First, class _Second>
struct tuple_element<_Index, pair<_First, _Second>> : conditional<_Index == 0, _First, _Second> {};

template <class _Tp, size_t _Count> struct array {
    typedef _Tp value_type;
    typedef size_t size_type;
    typedef _Tp *iterator;
    typedef const _Tp *const_iterator;
    _Tp __items[_Count ? _Count : 1];

    constexpr size_t size() const { return _Count; }
    constexpr bool empty() const { return _Count == 0; }
    constexpr void fill(const _Tp &__v) {
        for (size_t __i = 0; __i < _Count; ++__i) __items[__i] = __v;
    }
    template <size_t _Index> constexpr _Tp &__item() { return __items[_Index]; }
#define __KC_ARRAY_ACCESS(__qualifier)                                                   \
    constexpr __qualifier _Tp &operator[](size_t __i) __qualifier { return __items[__i]; }   \
    constexpr __qualifier _Tp &at(size_t __i) __qualifier { return __items[__i]; }           \
    constexpr __qualifier _Tp &front() __qualifier { return __items[0]; }                    \
    constexpr __qualifier _Tp &back() __qualifier { return __items[_Count - 1]; }            \
    constexpr __qualifier _Tp *data() __qualifier { return __items; }                        \
    constexpr __qualifier _Tp *begin() __qualifier { return __items; }                       \
    constexpr __qualifier _Tp *end() __qualifier { return __items + _Count; }
    __KC_ARRAY_ACCESS()
    __KC_ARRAY_ACCESS(const)
};
template <class _Tp, class... _Rest> __host__ __device__ array(_Tp, _Rest...) -> array<_Tp, 1 + sizeof...(_Rest)>;
template <class _Tp, size_t _Count> struct tuple_size<array<_Tp, _Count>> : integral_constant<size_t, _Count> {};
template <size_t _Index, class _Tp, size_t _Count> struct tuple_element<_Index, array<_Tp, _Count>> { typedef _Tp type; };

template <class _Tp, size_t _Count> constexpr _Tp *begin(_Tp (&__items)[_Count]) { return __items; }
template <class _Tp, size_t _Count> constexpr _Tp *end(_Tp (&__items)[_Count]) { return __items + _Count; }
template <class _Tp, size_t _Count> constexpr size_t size(_Tp (&)[_Count]) { return _Count; }
template <class _Range> constexpr auto begin(_Range &__range) -> decltype(__range.begin()) { return __range.begin(); }
template <class _Range> constexpr auto end(_Range &__range) -> decltype(__range.end()) { return __range.end(); }
template <class _Range> constexpr auto size(_Range &__range) -> decltype(__range.size()) { return __range.size(); }

}
