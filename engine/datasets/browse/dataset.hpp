#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/source.hpp"
#include "engine/core/type_tree.hpp"
#include "engine/hdf5/objects/locate.hpp"

#include <array>
#include <memory>

namespace h5prism::hdf5 {
struct Object;
}

namespace h5prism::datasets {

/// A number as it is stored, but in the host's byte order.
struct StoredNumber {
    DType dtype = DType::Float64;
    alignas(8) std::array<std::byte, 16> bytes{};
};

/// One element of a compound dataset, which it keeps open. A field is named by its path, with an index
/// for an array member: "rnti", "dmrs/type", "weights[3]".
///
/// Reading throws NoSuchField, FieldNotScalar for an array, list or struct, BadCoordinates for an
/// index outside an array member, and UnsupportedDatatype for a field of the wrong kind.
class StructElement {
public:
    [[nodiscard]] StoredNumber stored(std::string_view field) const;

    /// Converts with one rounding. Throws ValueOutOfRange if the value does not fit.
    [[nodiscard]] StoredNumber converted(std::string_view field, DType dtype) const;
    template <class T>
    [[nodiscard]] T get(std::string_view field) const {
        T value;
        __builtin_memcpy(static_cast<void*>(&value), converted(field, kDTypeOf<T>).bytes.data(),
                         sizeof value);
        return value;
    }

    /// A string itself, an enum's name, or any other field, scalar or not, as a table shows it.
    [[nodiscard]] std::string text(std::string_view field) const;

private:
    friend class Dataset;
    explicit StructElement(std::shared_ptr<const hdf5::Located> element) : element_(std::move(element)) {}

    std::shared_ptr<const hdf5::Located> element_;
};

/// The attributes of a dataset, a group or a file. It keeps that open, and is usable from any thread.
class Attributes {
public:
    /// A field or a slice has the attributes of its dataset.
    explicit Attributes(const Source& source);
    template <StringLike Text>
    explicit Attributes(const Text& source) : Attributes(Source::parse(source)) {}

    /// They are sorted.
    [[nodiscard]] std::vector<std::string> names() const;
    [[nodiscard]] bool has(const std::string& name) const;
    [[nodiscard]] Extents shape(const std::string& name) const;

    /// T is an element type, bool or std::string for an attribute with one value, or a std::vector of these
    /// for all its values in row-major order. An enum gives its number or its name.
    ///
    /// Throws NoSuchName, UnsupportedDatatype for text in place of numbers or the reverse, TensorMismatch
    /// unless there is one value, ValueOutOfRange, and ConversionFailed where a fraction or an imaginary part
    /// would be lost.
    template <class T>
    [[nodiscard]] T get(const std::string& name) const {
        if constexpr (requires { requires std::is_same_v<T, std::vector<typename T::value_type>>; })
            return values<typename T::value_type>(name, Count::Any);
        else return values<T>(name, Count::One).front();
    }

private:
    friend class Dataset;
    enum class Count : bool { Any, One };

    explicit Attributes(std::shared_ptr<const hdf5::Object> object) : object_(std::move(object)) {}

    template <class T>
    [[nodiscard]] std::vector<T> values(const std::string& name, Count count) const {
        if constexpr (std::is_same_v<T, std::string>) {
            return texts(name, count);
        } else {
            using Number = std::conditional_t<std::is_same_v<T, bool>, std::int64_t, T>;
            const HostTensor found = numbers(name, kDTypeOf<Number>, count);
            return std::vector<T>(found.values<Number>().begin(), found.values<Number>().end());
        }
    }
    [[nodiscard]] HostTensor numbers(const std::string& name, DType dtype, Count count) const;
    [[nodiscard]] std::vector<std::string> texts(const std::string& name, Count count) const;

    std::shared_ptr<const hdf5::Object> object_;
};

/// An open dataset, a field of it or a slice of either. Cheap to copy, and usable from any thread.
class Dataset {
public:
    explicit Dataset(const Source& source);
    template <StringLike Text>
    explicit Dataset(const Text& source) : Dataset(Source::parse(source)) {}
    /// The caller's own hid_t, which it may close at once. Throws InvalidDataset unless it is a dataset's.
    [[nodiscard]] static Dataset fromId(std::int64_t dataset);

    /// The axes of an array type count towards the shape, and this is the type of its items.
    [[nodiscard]] const TypeNode& type() const;
    /// Empty for a null dataspace.
    [[nodiscard]] std::optional<Extents> shape() const;
    [[nodiscard]] Attributes attributes() const;
    /// For stream::Array::open and convert.
    [[nodiscard]] const hdf5::DatasetHandle& located() const { return located_; }

    /// Throws NotCompound or BadCoordinates.
    [[nodiscard]] StructElement element(const Coordinates& at) const;
    /// The only element, of a scalar or of a shape such as 1 x 1.
    [[nodiscard]] StructElement element() const;

private:
    explicit Dataset(hdf5::DatasetHandle located) : located_(std::move(located)) {}

    hdf5::DatasetHandle located_;
};

} // namespace h5prism::datasets
