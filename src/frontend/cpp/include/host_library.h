// Skeletons of the C++ library's host classes, for `host.h`.
#pragma once

#include "std_library.h"

namespace std {

template <class _Tp> struct allocator {};
template <class _Tp, class _Allocator = allocator<_Tp>> struct vector {
    typedef _Tp value_type;
    typedef size_t size_type;
    typedef _Tp *iterator;
    typedef const _Tp *const_iterator;
    template <class... _Args> vector(const _Args &...);
    vector(initializer_list<_Tp>);
    size_t size() const;
    bool empty() const;
    _Tp *data();
    const _Tp *data() const;
    _Tp *begin() const;
    _Tp *end() const;
    _Tp &operator[](size_t) const;
    _Tp &at(size_t) const;
    _Tp &front() const;
    _Tp &back() const;
    void push_back(const _Tp &);
    template <class... _Args> void emplace_back(_Args &&...);
    template <class... _Args> void resize(_Args...);
    template <class... _Args> void assign(_Args...);
    void reserve(size_t);
    void clear();
};

template <class _Key, class _Value> struct map {
    _Value &operator[](const _Key &);
    size_t size() const;
};
template <class... _Args> void sort(_Args...);

template <class _Tp> struct unique_ptr {
    template <class... _Args> unique_ptr(_Args &&...);
    remove_extent_t<_Tp> *get() const;
    remove_extent_t<_Tp> *operator->() const;
    remove_extent_t<_Tp> &operator*() const;
    remove_extent_t<_Tp> &operator[](size_t) const;
    template <class... _Args> void reset(_Args...);
};
template <class _Tp> struct shared_ptr : unique_ptr<_Tp> {
    template <class... _Args> shared_ptr(_Args &&...);
};
template <class _Tp, class... _Args> unique_ptr<_Tp> make_unique(_Args &&...);
template <class _Tp, class... _Args> shared_ptr<_Tp> make_shared(_Args &&...);

template <class _Signature> struct function;
template <class _Result, class... _Args> struct function<_Result(_Args...)> {
    template <class... _Fn> function(_Fn...);
    _Result operator()(_Args...) const;
};

struct string {
    string();
    string(const char *);
    string(size_t, char);
    const char *c_str() const;
    size_t size() const;
    size_t length() const;
    bool empty() const;
    char &operator[](size_t) const;
    string &operator+=(const string &);
    friend string operator+(const string &, const string &);
    friend bool operator==(const string &, const string &);
    friend bool operator!=(const string &, const string &);
};
template <class _Tp> string to_string(_Tp);
int stoi(const string &);
long stol(const string &);
unsigned long stoul(const string &);
float stof(const string &);
double stod(const string &);

struct exception { const char *what() const; };
struct runtime_error : exception { runtime_error(const string &); };
struct invalid_argument : exception { invalid_argument(const string &); };

struct ostream {
    template <class... _Args> explicit ostream(const _Args &...);
    template <class _Tp> ostream &operator<<(const _Tp &);
    string str() const;
};
typedef ostream ofstream, ostringstream, stringstream;
extern ostream cout, cerr;
extern const int endl, flush, fixed, scientific;
int setw(int);
int setprecision(int);

template <long _Numerator, long _Denominator = 1> struct ratio {};
typedef ratio<1, 1000> milli;
typedef ratio<1, 1000000> micro;
typedef ratio<1, 1000000000> nano;

namespace chrono {
template <class _Count, class _Period = ratio<1>> struct duration {
    template <class... _Args> duration(const _Args &...);
    _Count count() const;
    template <class _Other> duration &operator+=(const _Other &);
};
typedef duration<long> seconds;
typedef duration<long, milli> milliseconds;
typedef duration<long, micro> microseconds;
typedef duration<long, nano> nanoseconds;
template <class _To, class _From> _To duration_cast(const _From &);

template <class _Clock> struct time_point { nanoseconds operator-(const time_point &) const; };
struct steady_clock {
    typedef chrono::time_point<steady_clock> time_point;
    static time_point now();
};
typedef steady_clock system_clock, high_resolution_clock;
}

struct mt19937 {
    explicit mt19937(unsigned long = 0);
    void seed(unsigned long);
    unsigned long operator()();
};
typedef mt19937 mt19937_64, default_random_engine, minstd_rand, random_device;

#define __KC_DISTRIBUTION(__name, __default)                      \
    template <class _Tp = __default> struct __name {              \
        explicit __name(_Tp = 0, _Tp = 1);                        \
        template <class _Engine> _Tp operator()(_Engine &);       \
    };
__KC_DISTRIBUTION(uniform_int_distribution, int)
__KC_DISTRIBUTION(uniform_real_distribution, double)
__KC_DISTRIBUTION(normal_distribution, double)

}

namespace thrust {
template <class _Tp> using host_vector = std::vector<_Tp>;
template <class _Tp> using device_vector = std::vector<_Tp>;
}
