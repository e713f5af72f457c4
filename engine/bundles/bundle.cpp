#include "engine/bundles/bundle.h"

#include "support/errors.h"

#include <zlib.h>

#include <cstring>
#include <format>

namespace gnnscope {
namespace {

std::uint64_t checksumOf(std::span<const std::byte> bytes)
{
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// What writeArray() gives for the index itself.
using Ending = std::array<std::uint64_t, 3>;

} // namespace

nlohmann::json BundleWriter::writeArray(std::span<const std::byte> bytes)
{
    m_stream.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    return {std::exchange(m_written, m_written + std::ssize(bytes)), bytes.size(), checksumOf(bytes)};
}

void BundleWriter::finish(const nlohmann::json& index)
{
    const std::vector<std::uint8_t> cbor = nlohmann::json::to_cbor(index);
    const auto ending = writeArray(std::as_bytes(std::span(cbor))).get<Ending>();
    writeArray(std::as_bytes(std::span(ending)));
}

nlohmann::json BundleReader::readIndex()
{
    Ending ending{};
    m_stream.seekg(-std::streamoff{sizeof ending}, std::ios::end);
    m_size = m_stream ? static_cast<std::uint64_t>(m_stream.tellg()) : 0;
    if (!m_stream.read(reinterpret_cast<char*>(ending.data()), sizeof ending)) {
        throw std::runtime_error("it is cut short");
    }
    std::vector<std::uint8_t> cbor(bytesOfArray(ending));
    readArray(ending, std::as_writable_bytes(std::span(cbor)));
    return nlohmann::json::from_cbor(cbor);
}

std::size_t BundleReader::bytesOfArray(const nlohmann::json& index) const
{
    const auto bytes = index.at(1).get<std::uint64_t>();
    if (bytes > m_size) {
        throw std::runtime_error("it is cut short");
    }
    return bytes;
}

void BundleReader::readArray(const nlohmann::json& index, std::span<std::byte> bytes)
{
    m_stream.seekg(index.at(0).get<std::streamoff>());
    m_stream.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    if (!m_stream || checksumOf(bytes) != index.at(2).get<std::uint64_t>()) {
        throw std::runtime_error("a checksum does not match");
    }
}

void writeBundleFile(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write)
{
    replaceWhole(file, [&](const std::filesystem::path& partial) {
        std::ofstream stream(partial, std::ios::binary);
        write(stream);
        if (!stream.flush()) {
            throw std::runtime_error(std::format("{} cannot be written: {}", file.string(), std::strerror(errno)));
        }
    });
}

void readBundleFile(const std::filesystem::path& file, const std::function<void(std::istream&)>& read)
{
    std::ifstream stream(file, std::ios::binary);
    if (!stream) {
        throw InputError(std::format("{}: cannot be read: {}", file.string(), std::strerror(errno)));
    }
    try {
        read(stream);
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& error) {
        throw InputError(std::format("{} is damaged: {}", file.string(), error.what()));
    }
}

} // namespace gnnscope
