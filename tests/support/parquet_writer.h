#pragma once

#include <arrow/io/file.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace gnnscope {

struct ParquetColumn {
    std::string name;
    std::variant<std::vector<std::int64_t>, std::vector<float>, std::vector<std::string>> values;
    int listLength = 0; ///< of each row, if the column holds lists
    bool holdsMilliseconds = false;
};

/// `rowGroup` gives the columns of each of that many.
inline void writeParquet(const std::string& path, int rowGroups,
                         const std::function<std::vector<ParquetColumn>(int)>& rowGroup)
{
    namespace schema = parquet::schema;
    std::unique_ptr<parquet::ParquetFileWriter> file;
    for (int group = 0; group < rowGroups; ++group) {
        const std::vector<ParquetColumn> columns = rowGroup(group);
        schema::NodeVector fields;
        for (const ParquetColumn& column : columns) {
            constexpr std::array types{parquet::Type::INT64, parquet::Type::FLOAT, parquet::Type::BYTE_ARRAY};
            fields.push_back(schema::PrimitiveNode::Make(
                column.name, column.listLength > 0 ? parquet::Repetition::REPEATED : parquet::Repetition::REQUIRED,
                types.at(column.values.index()),
                column.holdsMilliseconds ? parquet::ConvertedType::TIMESTAMP_MILLIS : parquet::ConvertedType::NONE));
        }
        if (!file) {
            file = parquet::ParquetFileWriter::Open(
                arrow::io::FileOutputStream::Open(path).ValueOrDie(),
                std::static_pointer_cast<schema::GroupNode>(
                    schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, fields)),
                parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build());
        }
        parquet::RowGroupWriter& rows = *file->AppendRowGroup();
        for (const ParquetColumn& column : columns) {
            const auto count = std::visit([](const auto& values) { return std::ssize(values); }, column.values);
            const std::vector<std::int16_t> definitions(count, 1);
            std::vector<std::int16_t> repetitions(count, 1);
            for (std::int64_t first = 0; column.listLength > 0 && first < count; first += column.listLength) {
                repetitions[first] = 0;
            }
            parquet::ColumnWriter& writer = *rows.NextColumn();
            if (const auto* integers = std::get_if<0>(&column.values)) {
                dynamic_cast<parquet::Int64Writer&>(writer).WriteBatch(count, definitions.data(), repetitions.data(),
                                                                       integers->data());
            } else if (const auto* floats = std::get_if<1>(&column.values)) {
                dynamic_cast<parquet::FloatWriter&>(writer).WriteBatch(count, definitions.data(), repetitions.data(),
                                                                       floats->data());
            } else {
                const std::vector<std::string_view> views(std::get<2>(column.values).begin(),
                                                          std::get<2>(column.values).end());
                const std::vector<parquet::ByteArray> texts(views.begin(), views.end());
                dynamic_cast<parquet::ByteArrayWriter&>(writer).WriteBatch(count, definitions.data(),
                                                                           repetitions.data(), texts.data());
            }
        }
    }
    file->Close();
}

} // namespace gnnscope
