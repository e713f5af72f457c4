#pragma once

#include "support/files.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <span>
#include <sstream>

// A bundle holds a record that is mostly large arrays: their bytes as they lie in memory, then the rest of the record
// as CBOR, with each array's place and checksum, and last where that CBOR begins. A field that a bundle lacks keeps its
// default, so a record may gain fields.

#define GNNSCOPE_VISIT_FIELD(name) visit(#name, record.name);
/// Lists the fields of a record that a bundle holds.
#define GNNSCOPE_BUNDLED(Type, ...)                                                                                    \
    template <class Record, class Visit>                                                                               \
        requires std::same_as<std::remove_const_t<Record>, Type>                                                       \
    void forEachField(Record& record, const Visit& visit)                                                              \
    {                                                                                                                  \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GNNSCOPE_VISIT_FIELD, __VA_ARGS__))                                   \
    }

namespace gnnscope {

struct IgnoreField {
    void operator()(const char* /*name*/, const auto& /*field*/) const {}
};

template <class Value>
concept Bundled = requires(Value& value) { forEachField(value, IgnoreField()); };

/// A list of plain numbers, or of plain records that list no fields.
template <class Value>
concept ArrayOfBytes = std::same_as<Value, std::vector<typename Value::value_type>> &&
                       std::is_trivially_copyable_v<typename Value::value_type> &&
                       !Bundled<typename Value::value_type> && !std::same_as<Value, std::vector<bool>>;

/// A list whose items JSON may not know.
template <class Value>
concept ListOfItems = std::ranges::contiguous_range<Value> && !std::same_as<Value, std::string>;

class BundleWriter {
public:
    explicit BundleWriter(std::ostream& stream) : m_stream(stream) {}

    template <class Record>
    void write(const Record& record)
    {
        finish(indexOf(record));
    }

private:
    template <class Value>
    nlohmann::json indexOf(const Value& value)
    {
        nlohmann::json index;
        if constexpr (Bundled<Value>) {
            forEachField(value, [&](const char* name, const auto& field) { index[name] = this->indexOf(field); });
        } else if constexpr (ArrayOfBytes<Value>) {
            index = writeArray(std::as_bytes(std::span(value)));
        } else if constexpr (ListOfItems<Value>) {
            index = nlohmann::json::array();
            for (const auto& item : value) {
                index.push_back(indexOf(item));
            }
        } else {
            index = value;
        }
        return index;
    }
    template <class Value>
    nlohmann::json indexOf(const std::optional<Value>& value)
    {
        return value ? indexOf(*value) : nlohmann::json();
    }
    template <class Value>
    nlohmann::json indexOf(const std::shared_ptr<const Value>& value)
    {
        return value ? indexOf(*value) : nlohmann::json();
    }

    nlohmann::json writeArray(std::span<const std::byte> bytes);
    void finish(const nlohmann::json& index);

    std::ostream& m_stream;
    std::int64_t m_written = 0;
};

/// Throws std::exception if the bundle is damaged.
class BundleReader {
public:
    explicit BundleReader(std::istream& stream) : m_stream(stream) {}

    template <class Record>
    Record read()
    {
        Record record;
        fill(readIndex(), record);
        return record;
    }

private:
    template <class Value>
    void fill(const nlohmann::json& index, Value& value)
    {
        if constexpr (Bundled<Value>) {
            forEachField(value, [&](const char* name, auto& field) {
                if (index.contains(name)) {
                    this->fill(index.at(name), field);
                }
            });
        } else if constexpr (ArrayOfBytes<Value>) {
            value.resize(bytesOfArray(index) / sizeof(typename Value::value_type));
            readArray(index, std::as_writable_bytes(std::span(value)));
        } else if constexpr (ListOfItems<Value>) {
            if constexpr (requires { value.resize(0); }) {
                value.resize(index.size());
            }
            for (std::size_t item = 0; item < value.size(); ++item) {
                fill(index.at(item), value[item]);
            }
        } else {
            index.get_to(value);
        }
    }
    template <class Value>
    void fill(const nlohmann::json& index, std::optional<Value>& value)
    {
        if (!index.is_null()) {
            fill(index, value.emplace());
        }
    }
    template <class Value>
    void fill(const nlohmann::json& index, std::shared_ptr<const Value>& value)
    {
        if (!index.is_null()) {
            const auto made = std::make_shared<Value>();
            fill(index, *made);
            value = made;
        }
    }

    nlohmann::json readIndex();
    std::size_t bytesOfArray(const nlohmann::json& index) const;
    void readArray(const nlohmann::json& index, std::span<std::byte> bytes);

    std::istream& m_stream;
    std::uint64_t m_size = 0;
};

/// A failure leaves the file that was there before.
void writeBundleFile(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write);
/// Throws InputError, which names the file.
void readBundleFile(const std::filesystem::path& file, const std::function<void(std::istream&)>& read);

template <class Record>
void saveBundle(const std::filesystem::path& file, const Record& record)
{
    writeBundleFile(file, [&](std::ostream& stream) { BundleWriter(stream).write(record); });
}

template <class Record>
Record loadBundle(const std::filesystem::path& file)
{
    Record record;
    readBundleFile(file, [&](std::istream& stream) { record = BundleReader(stream).read<Record>(); });
    return record;
}

} // namespace gnnscope
