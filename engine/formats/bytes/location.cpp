#include "engine/formats/bytes/location.h"

#include "engine/formats/bytes/input.h"
#include "support/quantities.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostFiles = 100'000;
constexpr int deepestFolder = 3;

/// Archives that were made on a Mac hold a shadow of each file.
bool isHidden(const fs::path& path)
{
    return std::ranges::any_of(path, [](const fs::path& part) {
        return part == "__MACOSX" || (part.native().starts_with('.') && part != "." && part != "..");
    });
}

std::vector<Location> filesOnDisk(const fs::path& folder, int deepest)
{
    std::vector<Location> files;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied |
                                                       fs::directory_options::follow_directory_symlink);
    for (; entry != fs::end(entry) && files.size() <= mostFiles; ++entry) {
        const bool hidden = isHidden(entry->path().filename());
        if (hidden || entry.depth() == deepest) {
            entry.disable_recursion_pending();
        }
        if (std::error_code ignored; !hidden && entry->is_regular_file(ignored)) {
            files.push_back({.path = entry->path()});
        }
    }
    return files;
}

std::vector<Location> filesInArchive(const Location& archive)
{
    std::vector<Location> files;
    Input input(archive);
    for (auto name = input.nextEntry(); name && files.size() <= mostFiles; name = input.nextEntry()) {
        if (!isHidden(*name)) {
            files.emplace_back(archive).entries.push_back(*name);
        }
    }
    return files;
}

Location archiveAround(Location file)
{
    file.entries.pop_back();
    return file;
}

std::vector<Location> sortedByName(std::vector<Location> files)
{
    std::ranges::sort(files, {}, [](const Location& file) { return std::tie(file.path, file.entries); });
    return files;
}

} // namespace

void MadeTable::addCell(std::string_view cell)
{
    text += '"';
    for (const char letter : cell) {
        text.append(letter == '"' ? 2 : 1, static_cast<unsigned char>(letter) < ' ' ? ' ' : letter);
    }
    text += "\"\t";
}

Location Location::withTable(MadeTable table) const
{
    return {path, entries, std::make_shared<const MadeTable>(std::move(table))};
}

std::string Location::text() const
{
    return entries.empty() ? path.string() : path.string() + "/" + joined(entries, "/");
}

std::string Location::fileName() const
{
    const fs::path whole = fs::path(text()).lexically_normal();
    return (whole.has_filename() ? whole : whole.parent_path()).filename().string();
}

std::string Location::plainName() const
{
    const fs::path name = lowercase(fileName());
    return isOneOf(name.extension().string(), ".gz .bz2 .xz .zst .zstd") ? name.stem() : name;
}

InputError Location::error(std::string_view cause) const
{
    return InputError(std::format("{}: {}", text(), cause));
}

Location locate(const std::string& name)
{
    const fs::path wanted = fs::absolute(name);
    fs::path existing = wanted;
    while (!fs::exists(existing) && existing.has_relative_path()) {
        existing = existing.parent_path();
    }
    Location location{.path = existing};
    while (location.text() != wanted.string()) {
        const std::vector<Location> files =
            !fs::is_directory(existing) && holdsFiles(location) ? filesIn(location) : std::vector<Location>();
        const auto inner = std::ranges::find_if(
            files, [&](const Location& file) { return (wanted.string() + "/").starts_with(file.text() + "/"); });
        if (inner == files.end()) {
            throw InputError(name + ": no such file or folder");
        }
        location = *inner;
    }
    return location;
}

bool holdsFiles(const Location& location)
{
    return fs::is_directory(location.path) || Input(location).isArchive();
}

std::vector<Location> filesIn(const Location& location)
{
    std::vector<Location> files =
        fs::is_directory(location.path) ? filesOnDisk(location.path, deepestFolder) : filesInArchive(location);
    if (files.size() > mostFiles) {
        throw location.error(std::format("it holds more files than the limit of {}", formatCount(mostFiles)));
    }
    return sortedByName(std::move(files));
}

std::vector<Location> siblingsOf(const Location& file)
{
    if (file.entries.empty()) {
        return sortedByName(filesOnDisk(file.path.parent_path(), 0));
    }
    std::vector<Location> files = filesIn(archiveAround(file));
    std::erase_if(files, [folder = fs::path(file.entries.back()).parent_path()](const Location& other) {
        return fs::path(other.entries.back()).parent_path() != folder;
    });
    return files;
}

std::vector<Location> filesInUncle(const Location& file, std::string_view folderName)
{
    const fs::path folder = fs::path(file.text()).lexically_normal().parent_path().parent_path() / folderName;
    if (file.entries.empty()) {
        return fs::is_directory(folder) ? filesIn({.path = folder}) : std::vector<Location>();
    }
    std::vector<Location> files = filesIn(archiveAround(file));
    std::erase_if(files, [&](const Location& other) {
        return !fs::path(other.text()).lexically_normal().string().starts_with(folder.string() + "/");
    });
    return files;
}

const Location* findFile(const std::vector<Location>& files, std::string_view plainName)
{
    const auto found = std::ranges::find(files, plainName, &Location::plainName);
    return found != files.end() ? &*found : nullptr;
}

} // namespace gnnscope
