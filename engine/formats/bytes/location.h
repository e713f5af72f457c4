#pragma once

#include "support/errors.h"

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gnnscope {

/// A table that was taken out of a file in another format: quoted cells with tabs between, a row on each line.
struct MadeTable {
    std::string text;
    std::string rowName = "row"; ///< what a message calls a line
    int headerRows = 0;          ///< those that are known to be a header, and that messages do not count

    template <class Cells>
    void addRow(const Cells& cells)
    {
        for (const auto& cell : cells) {
            addCell(cell);
        }
        text += '\n';
    }

private:
    void addCell(std::string_view cell);
};

/// A file or a folder on disk, or a file inside archives.
struct Location {
    std::filesystem::path path;
    std::vector<std::string> entries;      ///< each lies in the one before
    std::shared_ptr<const MadeTable> made; ///< if set, reading gives this in place of the file's bytes

    /// As if archives were folders.
    std::string text() const;
    std::string fileName() const;
    /// In lower case and without the suffix of a compressor: `cora.content` for `Cora.content.gz`.
    std::string plainName() const;

    InputError error(std::string_view cause) const;

    Location withTable(MadeTable table) const;

    bool operator==(const Location&) const = default;
};

/// The inverse of Location::text(). Throws InputError if there is no such thing.
Location locate(const std::string& name);

/// Whether it is a folder, or a zip or tar archive.
bool holdsFiles(const Location& location);

/// Those of a folder or an archive and of the folders inside it, in the order of their names, without hidden ones.
std::vector<Location> filesIn(const Location& location);

/// The files in the same folder, this one among them.
std::vector<Location> siblingsOf(const Location& file);

/// The files in and below the folder of that name which stands beside this file's own folder.
std::vector<Location> filesInUncle(const Location& file, std::string_view folderName);

/// The first with that plain name, or null.
const Location* findFile(const std::vector<Location>& files, std::string_view plainName);

} // namespace gnnscope
