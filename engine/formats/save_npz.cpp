#include "engine/formats/save_npz.h"

#include "engine/formats/arrays/npy.h"
#include "engine/formats/tables/labels.h"
#include "support/files.h"
#include "support/text.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <format>
#include <set>

namespace gnnscope {
namespace {

class NpzWriter {
public:
    explicit NpzWriter(const std::filesystem::path& file)
        : m_file(file), m_archive(archive_write_new(), archive_write_free)
    {
        archive_write_set_format_zip(m_archive.get());
        archive_write_zip_set_compression_store(m_archive.get());
        require(archive_write_open_filename(m_archive.get(), file.c_str()) == ARCHIVE_OK);
    }

    template <class Number>
    void add(std::string_view name, std::string_view type, const Shape& shape, const std::vector<Number>& numbers)
    {
        addBytes(name, type, shape, {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)});
    }

    /// The first array of a name stays.
    void addBytes(std::string_view name, std::string_view type, const Shape& shape, std::string_view bytes)
    {
        if (!m_names.emplace(name).second) {
            return;
        }
        const std::string header = npyHeader(type, shape);
        const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
        archive_entry_set_pathname(entry.get(), std::format("{}.npy", name).c_str());
        archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(header.size() + bytes.size()));
        require(archive_write_header(m_archive.get(), entry.get()) == ARCHIVE_OK);
        write(header);
        write(bytes);
    }

    void add(std::string_view name, const FloatTable& table)
    {
        if (table.width > 0) {
            add(name, "<f4", {table.rowCount(), table.width}, table.values);
        }
    }

    void addIndices(std::string_view name, const std::vector<int>& indices)
    {
        if (!indices.empty()) {
            add(name, "<i8", {std::ssize(indices)}, std::vector<std::int64_t>(indices.begin(), indices.end()));
        }
    }

    void finish() { require(archive_write_close(m_archive.get()) == ARCHIVE_OK); }

private:
    void write(std::string_view bytes)
    {
        while (!bytes.empty()) {
            const la_ssize_t count = archive_write_data(m_archive.get(), bytes.data(), bytes.size());
            require(count > 0);
            bytes.remove_prefix(count);
        }
    }

    void require(bool succeeded) const
    {
        if (!succeeded) {
            throw InputError(std::format("{}: cannot be written: {}", m_file.string(),
                                         std::generic_category().message(archive_errno(m_archive.get()))));
        }
    }

    std::filesystem::path m_file;
    std::set<std::string> m_names;
    std::unique_ptr<archive, int (*)(archive*)> m_archive;
};

void addAttribute(const Attribute& attribute, NpzWriter& writer)
{
    const std::size_t bytes = Array::of(attribute).size() * (attribute.type.back() - '0');
    // A slash would make a folder of the name's start.
    writer.addBytes(replaced(attribute.name, "/", "_"), attribute.type, attribute.shape,
                    std::string_view(*attribute.bytes).substr(0, bytes));
}

void addTimes(const std::vector<Time>& times, const EdgeList& edges, NpzWriter& writer)
{
    std::vector<std::int64_t> whole;
    std::vector<double> real;
    for (const EdgeRow row : edges.rows) {
        whole.push_back(times[row].whole);
        real.push_back(times[row].value());
    }
    if (std::ranges::all_of(times, [](const Time& time) { return time.fraction == 0; })) {
        writer.add("t", "<i8", {edges.count()}, whole);
    } else {
        writer.add("t", "<f8", {edges.count()}, real);
    }
}

} // namespace

void saveNpz(const std::filesystem::path& file, const Dataset& dataset, const Labels& labels, NpzContent content)
{
    // A flat one is only for a framework's process.
    if (dataset.types.ofNodes.size() > 1 && dataset.types.ofEachNode.empty()) {
        throw InputError(std::format("{}: one .npz file cannot hold a graph with several node types", file.string()));
    }
    replaceWhole(file, [&](const std::filesystem::path& partial) {
        NpzWriter writer(partial);
        const EdgeList edges = edgesOf(dataset.graph);
        std::vector<std::int64_t> ends(edges.sources.begin(), edges.sources.end());
        ends.insert(ends.end(), edges.targets.begin(), edges.targets.end());
        writer.add("edge_index", "<i8", {2, edges.count()}, ends);
        if (content == NpzContent::Everything) {
            std::ranges::for_each(dataset.attributes, [&](const Attribute& each) {
                addAttribute(each.ofEdges ? gathered(each, edges.rows) : each, writer);
            });
            if (!dataset.events.times.empty()) {
                addTimes(dataset.events.times, edges, writer);
            }
        }
        if (!dataset.types.empty()) {
            std::vector<std::int64_t> relations(edges.count());
            std::ranges::transform(edges.rows, relations.begin(),
                                   [&](EdgeRow row) { return dataset.types.ofRows[row]; });
            writer.add("edge_type", "<i8", {edges.count()}, relations);
            writer.addIndices("node_type", dataset.types.ofEachNode);
        }
        if (!edges.weights.empty()) {
            writer.add("edge_weight", "<f4", {edges.count()}, edges.weights);
        }
        writer.add("x", dataset.features);
        writer.add("edge_attr", gathered(dataset.edgeFeatures, edges.rows));
        writer.addIndices("batch", dataset.graphOf);
        if (dataset.graphs > 1) {
            writer.addIndices("num_graphs", {dataset.graphs});
        }
        writer.addIndices("y", labels.values);
        writer.add("y", labels.targets);
        for (const auto& [name, part] : {std::pair("train_mask", Part::Training),
                                         std::pair("val_mask", Part::Validation), std::pair("test_mask", Part::Test)}) {
            std::vector<char> mask;
            std::ranges::transform(labels.split, std::back_inserter(mask),
                                   [&](Part own) { return own == part ? 1 : 0; });
            if (!mask.empty()) {
                writer.add(name, "|b1", {std::ssize(mask)}, mask);
            }
        }
        writer.finish();
    });
}

} // namespace gnnscope
