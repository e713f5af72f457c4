#include "stored_array.h"
#include "support/linux/huge_pages.h"

#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace gnnscope {
namespace {

constexpr std::int64_t secondsInDay = 86'400;
constexpr std::int64_t nanosecondsInSecond = 1'000'000'000;

/// Collects one column from all row groups.
class ColumnCollector {
public:
    ColumnCollector(const parquet::ColumnDescriptor& schema, const ModuleRequest& request)
        : m_schema(schema), m_request(request), m_logical(*schema.logical_type())
    {
        const std::vector<std::string> path = schema.path()->ToDotVector();
        m_column.name = isList() ? path.front() : schema.path()->ToDotString();
        if (const auto* stamp = dynamic_cast<const parquet::TimestampLogicalType*>(&m_logical)) {
            using Unit = parquet::LogicalType::TimeUnit;
            const int digits = stamp->time_unit() == Unit::MILLIS ? 3 : (stamp->time_unit() == Unit::MICROS ? 6 : 9);
            m_column.divisor = std::llround(std::pow(10, digits));
        } else if (schema.physical_type() == parquet::Type::INT96) {
            m_column.divisor = nanosecondsInSecond;
        } else if (m_logical.is_decimal()) {
            m_column.divisor = std::llround(std::pow(10, std::clamp(schema.type_scale(), 0, 18)));
        }
        m_column.holdsTimes =
            m_logical.is_timestamp() || m_logical.is_date() || schema.physical_type() == parquet::Type::INT96;
    }

    StoredArray collect(parquet::ParquetFileReader& file, int index)
    {
        const auto* integer = dynamic_cast<const parquet::IntLogicalType*>(&m_logical);
        const std::string sign = integer != nullptr && !integer->is_signed() ? "<u" : "<i";
        switch (m_schema.max_repetition_level() > 1 ? parquet::Type::UNDEFINED : m_schema.physical_type()) {
        case parquet::Type::BOOLEAN:
            return readAll<parquet::BooleanType>(file, index, "<b1");
        case parquet::Type::INT32:
            return readAll<parquet::Int32Type>(file, index, m_logical.is_date() ? "<i8" : sign + "4");
        case parquet::Type::INT64:
            return readAll<parquet::Int64Type>(file, index, sign + "8");
        case parquet::Type::INT96:
            return readAll<parquet::Int96Type>(file, index, "<i8");
        case parquet::Type::FLOAT:
            return readAll<parquet::FloatType>(file, index, "<f4");
        case parquet::Type::DOUBLE:
            return readAll<parquet::DoubleType>(file, index, "<f8");
        case parquet::Type::BYTE_ARRAY:
            return readAll<parquet::ByteArrayType>(file, index, "");
        default:
            return {.name = m_column.name, .shape = {0}, .unread = true};
        }
    }

private:
    static constexpr std::int64_t batchSize = 1 << 14;

    bool isList() const { return m_schema.max_repetition_level() > 0; }

    template <class Type>
    StoredArray readAll(parquet::ParquetFileReader& file, int index, const std::string& type)
    {
        m_column.type = type;
        reserve(*file.metadata(), index);
        std::vector<std::int16_t> definitions(batchSize);
        std::vector<std::int16_t> repetitions(batchSize);
        const auto values = std::make_unique<std::array<typename Type::c_type, batchSize>>();
        for (int group = 0; group < file.metadata()->num_row_groups() && m_rows <= m_request.mostRows; ++group) {
            const std::shared_ptr<parquet::ColumnReader> any = file.RowGroup(group)->Column(index);
            auto& reader = dynamic_cast<parquet::TypedColumnReader<Type>&>(*any);
            while (reader.HasNext() && m_rows <= m_request.mostRows) {
                std::int64_t present = 0;
                const std::int64_t levels =
                    reader.ReadBatch(batchSize, definitions.data(), repetitions.data(), values->data(), &present);
                if (levels == 0) {
                    throw parquet::ParquetException("a page holds fewer values than it declares");
                }
                addBatch(std::span(definitions).first(levels), repetitions, std::span(*values).first(present));
                m_request.requireRoom(m_column.bytes.size() > m_reserved ? static_cast<double>(m_column.bytes.size())
                                                                         : 0);
                m_reserved = std::max(m_reserved, m_column.bytes.capacity());
            }
        }
        m_column.shape = {m_rows};
        return std::move(m_column);
    }

    void reserve(const parquet::FileMetaData& file, int index)
    {
        double values = 0;
        for (int group = 0; group < file.num_row_groups() && m_request.mostRows == INT64_MAX; ++group) {
            values +=
                static_cast<double>(std::max<std::int64_t>(0, file.RowGroup(group)->ColumnChunk(index)->num_values()));
        }
        // Repeated values are stored once, so a small file can declare very many.
        const double bytes = values * (m_column.type.empty() ? 8 : m_column.type.back() - '0');
        m_request.requireRoom(2 * bytes);
        m_reserved = static_cast<std::size_t>(bytes);
        reserveOnHugePages(m_column.bytes, m_reserved);
        if (isList()) {
            reserveOnHugePages(m_column.listEnds,
                               static_cast<std::size_t>(std::clamp(static_cast<double>(file.num_rows()), 0.0, values)));
        }
    }

    template <class Value>
    void addBatch(std::span<const std::int16_t> definitions, std::span<const std::int16_t> repetitions,
                  std::span<Value> values)
    {
        const bool isPlain = std::is_arithmetic_v<Value> && !m_logical.is_date() && values.size() == definitions.size();
        if (!isPlain || (isList() && m_rows == 0)) {
            const Value* next = values.data();
            for (std::size_t level = 0; level < definitions.size(); ++level) {
                addLevel(definitions[level], repetitions[level], next);
            }
            return;
        }
        // Nearly every batch is numbers without a gap, which need only be copied.
        m_column.bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
        std::vector<std::int64_t>& ends = m_column.listEnds;
        for (std::size_t level = 0; level < values.size() && !ends.empty(); ++level) {
            if (repetitions[level] == 0) {
                ends.push_back(0);
            }
            ends.back() = m_values + static_cast<std::int64_t>(level) + 1;
        }
        m_values += std::ssize(values);
        m_rows = isList() ? std::ssize(ends) : m_values;
    }

    template <class Value>
    void addLevel(int definition, int repetition, const Value*& next)
    {
        const bool present = m_schema.max_definition_level() == 0 || definition == m_schema.max_definition_level();
        if (!isList() || repetition == 0 || m_rows == 0) {
            ++m_rows;
            m_column.listEnds.resize(isList() ? m_rows : 0, m_values);
        }
        if (!present && isList() && repetition == 0) {
            return;
        }
        if (!present) {
            m_column.gaps.push_back(m_values);
        }
        addValue(present ? *next++ : Value{});
        ++m_values;
        if (isList()) {
            m_column.listEnds.back() = m_values;
        }
    }

    template <class Value>
    void addValue(const Value& value)
    {
        if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
            m_column.addText({reinterpret_cast<const char*>(value.ptr), value.len});
        } else if constexpr (std::is_same_v<Value, parquet::Int96>) {
            addBytesOf(parquet::Int96GetNanoSeconds(value));
        } else if (std::is_same_v<Value, std::int32_t> && m_column.holdsTimes) {
            addBytesOf(static_cast<std::int64_t>(value) * secondsInDay);
        } else {
            addBytesOf(value);
        }
    }

    template <class Number>
    void addBytesOf(Number number)
    {
        m_column.bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    }

    const parquet::ColumnDescriptor& m_schema;
    const ModuleRequest& m_request;
    const parquet::LogicalType& m_logical;
    StoredArray m_column;
    std::int64_t m_rows = 0;
    std::int64_t m_values = 0;
    std::size_t m_reserved = 0;
};

} // namespace
} // namespace gnnscope

void readStoredArrays(const gnnscope::ModuleRequest& request, std::vector<gnnscope::StoredArray>& arrays)
{
    const auto file = parquet::ParquetFileReader::OpenFile(request.path, false);
    const parquet::SchemaDescriptor& schema = *file->metadata()->schema();
    for (int column = 0; column < schema.num_columns(); ++column) {
        if (request.column < 0 || request.column == column) {
            arrays.push_back(gnnscope::ColumnCollector(*schema.Column(column), request).collect(*file, column));
        }
    }
}
