#include "engine/memory/buffer.h"
#include "engine/memory/device.h"

namespace gnnscope {

bool Buffer::isShared() const
{
    return m_storage.use_count() > 1 || (defined() && m_storage->whole.use_count() > 1);
}

Buffer Buffer::slice(std::int64_t firstRow, std::int64_t rowCount) const
{
    return m_storage->device->slice(*this, firstRow, rowCount);
}

Buffer Buffer::part(std::int64_t firstNumber, std::int64_t rowCount, std::int64_t columnCount) const
{
    return viewedAs({data() + firstNumber, rowCount, columnCount});
}

Buffer Buffer::viewedAs(Matrix view) const
{
    auto storage = std::make_shared<Storage>();
    storage->device = m_storage->device;
    storage->matrix = view;
    storage->whole = m_storage->whole ? m_storage->whole : m_storage;
    return Buffer(std::move(storage));
}

Buffer Buffer::onHost() const
{
    return defined() ? m_storage->device->onHost(*this) : Buffer();
}

std::vector<float> Buffer::toVector() const
{
    const Buffer here = onHost();
    return {here.data(), here.data() + here.count()};
}

} // namespace gnnscope
