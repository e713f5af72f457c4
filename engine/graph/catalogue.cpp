#include "engine/graph/catalogue.h"

#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

PublishedDataset planetoid(std::string_view name, std::string_view description)
{
    PublishedDataset dataset{name, description,
                             "Yang, Cohen and Salakhutdinov (2016), from the data of the LINQS group",
                             "https://github.com/kimiyoung/planetoid/raw/master/data"};
    for (const char* part : {"x", "y", "tx", "ty", "allx", "ally", "graph", "test.index"}) {
        dataset.files.push_back(std::format("ind.{}.{}", name, part));
    }
    return dataset;
}

PublishedDataset ogb(std::string_view name, std::string_view description, const char* file)
{
    return {name,
            description,
            "the Open Graph Benchmark (Hu and others, 2020)",
            "https://snap.stanford.edu/ogb/data/nodeproppred",
            {file}};
}

PublishedDataset jodie(std::string_view name, std::string_view description)
{
    return {name,
            description,
            "JODIE (Kumar, Zhang and Leskovec, 2019)",
            "https://snap.stanford.edu/jodie",
            {std::format("{}.csv", name)},
            true};
}

} // namespace

std::span<const PublishedDataset> publishedDatasets()
{
    static const std::vector<PublishedDataset> all{
        planetoid("cora", "Citations between 2,708 papers on machine learning, with the usual split."),
        planetoid("citeseer", "Citations between 3,327 papers on computer science, with the usual split."),
        planetoid("pubmed", "Citations between 19,717 papers on diabetes, with the usual split."),
        ogb("ogbn-arxiv", "1.2 million citations between papers on arXiv.", "arxiv.zip"),
        ogb("ogbn-products", "2.4 million products that were bought together. Over a gigabyte.", "products.zip"),
        jodie("wikipedia", "A month of edits to pages, as a stream of events."),
        jodie("reddit", "A month of posts to forums, as a stream of events. Over a gigabyte."),
    };
    return all;
}

const PublishedDataset* findPublishedDataset(std::string_view name)
{
    const auto found = std::ranges::find(publishedDatasets(), lowercase(name), &PublishedDataset::name);
    return found != publishedDatasets().end() ? &*found : nullptr;
}

} // namespace gnnscope
