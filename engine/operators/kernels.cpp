#include "engine/operators/kernels.h"

#include <utility>

namespace gnnscope {

Buffer Kernels::zeros(std::int64_t rows, std::int64_t columns)
{
    Buffer result = device.allocate(rows, columns);
    (*this)->fillWithZeros(out(result));
    return result;
}

Buffer Kernels::sumsOfColumns(const Buffer& input)
{
    Buffer result = device.allocate(1, input.columns());
    (*this)->epilogueBackward(in(input), nullptr, nullptr, result.data());
    return result;
}

Buffer Kernels::columnsOf(const Buffer& input, std::int64_t from, std::int64_t count, float scale)
{
    Buffer result = device.allocate(input.rows(), count);
    (*this)->moveColumns(in(input), {.from = from, .count = count, .scale = scale}, out(result));
    return result;
}

Buffer Kernels::converted(Buffer input, NumberFormat format)
{
    if (!input.defined() || input.format() == format) {
        return input;
    }
    Buffer result = device.allocateAs(format, input.rows(), input.columns());
    (*this)->pointwise(in(input), {}, out(result));
    return result;
}

Buffer Kernels::padded(const Buffer& input, std::int64_t rows)
{
    Buffer result = device.allocateAs(input.format(), rows, input.columns());
    (*this)->pointwise(in(input), {}, out(result).someRows(0, input.rows()));
    (*this)->fillWithZeros({out(result).row(input.rows()), rows - input.rows(), out(result).roomOfRow()});
    return result;
}

void Kernels::accumulate(Buffer& total, Buffer& more)
{
    if (!total.defined() || total.rows() < more.rows()) {
        std::swap(total, more);
    }
    const Buffer shorter = std::exchange(more, {});
    if (!shorter.defined()) {
        return;
    }
    // A gradient that was passed on as it is may be another value's too, or evidence.
    if (total.isShared()) {
        total = padded(total, total.rows());
    }
    (*this)->pointwise(in(total).someRows(0, shorter.rows()),
                       {.addend = shorter.data(), .addendFormat = shorter.format()},
                       out(total).someRows(0, shorter.rows()));
}

} // namespace gnnscope
