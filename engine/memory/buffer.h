#pragma once

#include "engine/kernels/interface/operands.h"

#include <memory>
#include <span>
#include <vector>

namespace gnnscope {

class Device;

/// A matrix of floats in one device's memory. Copies of a Buffer refer to the same numbers, which are freed with the
/// last of them. A vector is one row, and a Buffer that is not defined has no numbers.
class Buffer {
public:
    /// Each kind of device adds what owns the memory.
    struct Storage {
        virtual ~Storage() = default;

        std::shared_ptr<Device> device;
        Matrix matrix;
        std::shared_ptr<const Storage> whole; ///< of which this is a part, if it is one
    };

    Buffer() = default;
    explicit Buffer(std::shared_ptr<const Storage> storage) : m_storage(std::move(storage)) {}

    bool defined() const { return m_storage != nullptr; }
    Matrix matrix() const { return defined() ? m_storage->matrix : Matrix(); }
    std::int64_t rows() const { return matrix().rows; }
    std::int64_t columns() const { return matrix().columns; }
    NumberFormat format() const { return matrix().format; }
    std::int64_t count() const { return rows() * columns(); }
    /// In the device's memory.
    float* data() const { return matrix().data; }
    /// For one that Device::store() or Device::allocateBytes() made.
    template <class Item>
    Item* as() const
    {
        return reinterpret_cast<Item*>(data());
    }

    /// The same for copies, and different for any part.
    const Storage* storage() const { return m_storage.get(); }
    /// Whether another Buffer would see a change to these numbers.
    bool isShared() const;

    /// Some of the rows, without a copy.
    Buffer slice(std::int64_t firstRow, std::int64_t rowCount) const;
    /// Neighbouring numbers in another shape, without a copy. libtorch's autograd does not follow this one.
    Buffer part(std::int64_t firstNumber, std::int64_t rowCount, std::int64_t columnCount) const;

    /// Its memory, or some of it, seen as that matrix.
    Buffer viewedAs(Matrix view) const;
    /// As float32. It is a copy only if it lies elsewhere or has another format.
    Buffer onHost() const;
    std::vector<float> toVector() const;

private:
    std::shared_ptr<const Storage> m_storage;
};

using Buffers = std::vector<Buffer>;

// What a kernel takes for its result and for an input.

inline Matrix out(const Buffer& buffer)
{
    return buffer.matrix();
}

inline ConstMatrix in(const Buffer& buffer)
{
    return {buffer.data(), buffer.rows(), buffer.columns(), buffer.format()};
}

} // namespace gnnscope
