#pragma once

// Reaches every field of a plain struct, with no list of them to keep up to date. The fields are counted and
// then named by a structured binding, which compiles only if it names all of them. So a type with a
// constructor, a private member, a base class or a C array is a compile error, and never loses a field.

#include <cstddef>
#include <type_traits>

namespace h5prism::protocol {
namespace detail {

/// Stands in for the initialiser of any field. It is never evaluated.
struct AnyValue {
    template <class Field>
    operator Field() const;
};

/// An aggregate takes at most one initialiser for each of its fields.
template <class Record, class... Values>
consteval std::size_t countFields() {
    if constexpr (requires { Record{Values{}..., AnyValue{}}; })
        return countFields<Record, Values..., AnyValue>();
    else return sizeof...(Values);
}

} // namespace detail

/// Returns `use(field, field, ...)`, with the fields of `record` in the order of their declaration.
template <class Record, class Function>
auto withFields(Record& record, const Function& use) {
    static_assert(std::is_aggregate_v<Record>, "A message holds only plain structs, with no constructors");
    constexpr std::size_t kCount = detail::countFields<std::remove_const_t<Record>>();
    static_assert(kCount <= 26, "Group some of this struct's fields in a struct of their own");
    static_assert(kCount != 0 || std::is_empty_v<Record>, "A field of this struct cannot be counted");
    if constexpr (kCount == 0) return use();

#define H5PRISM_USE_FIELDS(count, ...)                                                                       \
    if constexpr (kCount == (count)) {                                                                       \
        auto& [__VA_ARGS__] = record;                                                                        \
        return use(__VA_ARGS__);                                                                             \
    }
    H5PRISM_USE_FIELDS(1, a)
    H5PRISM_USE_FIELDS(2, a, b)
    H5PRISM_USE_FIELDS(3, a, b, c)
    H5PRISM_USE_FIELDS(4, a, b, c, d)
    H5PRISM_USE_FIELDS(5, a, b, c, d, e)
    H5PRISM_USE_FIELDS(6, a, b, c, d, e, f)
    H5PRISM_USE_FIELDS(7, a, b, c, d, e, f, g)
    H5PRISM_USE_FIELDS(8, a, b, c, d, e, f, g, h)
    H5PRISM_USE_FIELDS(9, a, b, c, d, e, f, g, h, i)
    H5PRISM_USE_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
    H5PRISM_USE_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
    H5PRISM_USE_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
    H5PRISM_USE_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
    H5PRISM_USE_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
    H5PRISM_USE_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
    H5PRISM_USE_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
    H5PRISM_USE_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
    H5PRISM_USE_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
    H5PRISM_USE_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
    H5PRISM_USE_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
    H5PRISM_USE_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
    H5PRISM_USE_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
    H5PRISM_USE_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
    H5PRISM_USE_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
    H5PRISM_USE_FIELDS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
    H5PRISM_USE_FIELDS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
#undef H5PRISM_USE_FIELDS
}

/// Calls `visit` with each field of `record` in turn.
template <class Record, class Visitor>
void forEachField(Record& record, const Visitor& visit) {
    withFields(record, [&](auto&... fields) { (visit(fields), ...); });
}

} // namespace h5prism::protocol
