#pragma once

// What the modules hand to the program. Each wraps one large library, and is loaded only for a file that needs it.
// They link nothing of ours, so all here is plain data.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

/// A column of Parquet, or a variable of MATLAB in column-major order.
struct StoredArray {
    std::string name;
    std::string type; ///< NumPy's code; empty for texts
    std::vector<std::int64_t> shape;
    std::string bytes;
    std::vector<std::int64_t> textEnds; ///< in `bytes`
    std::vector<std::int64_t> listEnds; ///< for a column of lists: how many values the rows up to each have
    std::vector<std::int64_t> gaps;     ///< the values that are missing, in ascending order
    std::int64_t divisor = 1;           ///< of a decimal's or a time's whole numbers
    bool holdsTimes = false;            ///< in Unix seconds, once divided
    bool unread = false;                ///< it has a type that no graph is made of

    void addText(std::string_view text) { textEnds.push_back(std::ssize(bytes.append(text))); }

    std::string_view textAt(std::int64_t index) const
    {
        const std::int64_t start = index == 0 ? 0 : textEnds[index - 1];
        return std::string_view(bytes).substr(start, textEnds[index] - start);
    }
};

struct ModuleRequest {
    std::string path;
    /// Throws unless that many more bytes are free.
    std::function<void(double bytes)> requireRoom;
    int column = -1; ///< of Parquet; negative for all
    std::int64_t mostRows = INT64_MAX;
};

} // namespace gnnscope

/// Each module's only function. A file that it cannot read gives a std::exception.
extern "C" void readStoredArrays(const gnnscope::ModuleRequest& request, std::vector<gnnscope::StoredArray>& arrays);
