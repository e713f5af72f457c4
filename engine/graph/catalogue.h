#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

/// A data set that is downloaded from its publisher when it is first named.
struct PublishedDataset {
    std::string_view name;
    std::string_view description;
    std::string_view credit;
    std::string_view address; ///< of the folder that holds the files
    std::vector<std::string> files;
    bool isStream = false;
};

std::span<const PublishedDataset> publishedDatasets();

/// Null if there is none. Case does not matter.
const PublishedDataset* findPublishedDataset(std::string_view name);

} // namespace gnnscope
