#pragma once

// Small files in the binary formats that the product reads, written from the formats' descriptions.

#include <archive.h>
#include <archive_entry.h>

#include <cstdint>
#include <format>
#include <string>
#include <vector>

namespace gnnscope {

using Entries = std::vector<std::pair<std::string, std::string>>;

/// Into an open archive, which it then frees.
inline void writeEntries(archive* writer, const Entries& entries)
{
    for (const auto& [name, content] : entries) {
        archive_entry* entry = archive_entry_new();
        archive_entry_set_pathname(entry, name.c_str());
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, std::ssize(content));
        archive_write_header(writer, entry);
        archive_write_data(writer, content.data(), content.size());
        archive_entry_free(entry);
    }
    archive_write_free(writer);
}

/// `format` and `filter` are libarchive's names: zip, pax or raw, and gzip, bzip2, xz or zstd.
inline std::string packed(const Entries& entries, const char* format = "zip", const char* filter = nullptr)
{
    std::string bytes(4 << 20, '\0');
    std::size_t used = 0;
    archive* writer = archive_write_new();
    archive_write_set_format_by_name(writer, format);
    if (filter != nullptr) {
        archive_write_add_filter_by_name(writer, filter);
    }
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
    writeEntries(writer, entries);
    return bytes.substr(0, used);
}

inline std::string compressed(const std::string& bytes, const char* filter = "gzip")
{
    return packed({{"data", bytes}}, "raw", filter);
}

template <class Number>
std::string bytesOf(const std::vector<Number>& numbers)
{
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

template <class Number>
std::string npy(std::string_view type, std::string_view shape, const std::vector<Number>& numbers,
                bool columnMajor = false)
{
    const std::string header = std::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                                           columnMajor ? "True" : "False", shape);
    return "\x93NUMPY" + std::string{1, 0, static_cast<char>(header.size()), 0} + header + bytesOf(numbers);
}

inline std::string npyOfInts(const std::vector<int>& numbers)
{
    return npy("<i4", std::format("{},", numbers.size()), numbers);
}

/// Each gives the steps that leave one value on a pickle's stack.
namespace pickled {

inline std::string integer(int value)
{
    return "J" + bytesOf<int>({value});
}

inline std::string text(const std::string& bytes)
{
    return "T" + bytesOf<int>({static_cast<int>(bytes.size())}) + bytes;
}

inline std::string tuple(const std::vector<int>& values)
{
    std::string steps = "(";
    for (const int value : values) {
        steps += integer(value);
    }
    return steps + "t";
}

template <class Number>
std::string array(const std::string& type, const std::vector<int>& shape, const std::vector<Number>& numbers)
{
    const std::string dtype = "cnumpy\ndtype\n(" + text(type) + "tR(" + integer(3) + text("<") + "tb";
    return "cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\ntR(" + integer(1) + tuple(shape) + dtype + "\x89" +
           text(bytesOf(numbers)) + "tb";
}

/// With one entry in each row.
inline std::string csr(int width, const std::vector<int>& columns, const std::vector<float>& values)
{
    const auto rows = static_cast<int>(columns.size());
    std::vector<int> starts;
    for (int row = 0; row <= rows; ++row) {
        starts.push_back(row);
    }
    return "cscipy.sparse.csr\ncsr_matrix\n)\x81}(" + text("_shape") + tuple({rows, width}) + text("indptr") +
           array("i4", {rows + 1}, starts) + text("indices") + array("i4", {rows}, columns) + text("data") +
           array("f4", {rows}, values) + "ub";
}

inline std::string tensor(const std::string& storage, const std::vector<int>& shape, const std::vector<int>& strides,
                          const std::string& type = "FloatStorage")
{
    return "ctorch._utils\n_rebuild_tensor_v2\n((" + text("storage") + "ctorch\n" + type + "\n" + text(storage) + "tQ" +
           integer(0) + tuple(shape) + tuple(strides) + "tR";
}

inline std::string whole(const std::string& steps)
{
    return "\x80\x02" + steps + ".";
}

} // namespace pickled

/// Five nodes. The test index is out of order and skips node 3, and node 0 lists a neighbour twice.
inline Entries planetoidFiles()
{
    using namespace pickled;
    const auto list = [](const std::vector<int>& nodes) {
        return tuple(nodes).substr(0, 1 + (5 * nodes.size())) + "l";
    };
    return {{"ind.t.allx", whole(csr(2, {0, 1}, {1, 2}))},
            {"ind.t.tx", whole(csr(2, {0, 1}, {5, 3}))},
            {"ind.t.y", whole(array<int>("i4", {1, 2}, {1, 0}))},
            {"ind.t.ally", whole(array<int>("i4", {2, 2}, {1, 0, 0, 1}))},
            {"ind.t.ty", whole(array<int>("i4", {2, 2}, {0, 1, 1, 0}))},
            {"ind.t.test.index", "4\n2\n"},
            {"ind.t.graph", whole("ccollections\ndefaultdict\n(c__builtin__\nlist\ntR(" + integer(0) + list({1, 4, 1}) +
                                  integer(1) + list({0}) + integer(4) + list({0}) + "u")}};
}

} // namespace gnnscope
