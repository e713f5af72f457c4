#pragma once

#include "support/errors.h"

#include <QTemporaryDir>
#include <QTest>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

/// Fails, and shows the whole text, unless it holds the part.
#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const std::string complaint = gnnscope::complaintUnlessIn(text, part);                                         \
        QVERIFY2(complaint.empty(), complaint.c_str());                                                                \
    } while (false)

namespace gnnscope {

inline std::string complaintUnlessIn(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos
               ? ""
               : "no '" + std::string(part) + "' in: " + std::string(text.substr(0, 2000));
}

/// The message of the InputError that `action` throws.
template <class Action>
std::string inputErrorOf(const Action& action)
{
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "(nothing was thrown)";
}

inline std::string contentOf(const std::filesystem::path& path)
{
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

/// A folder that goes away with the test.
class Sandbox {
public:
    std::string path(std::string_view name = "") const
    {
        return (std::filesystem::path(m_folder.path().toStdString()) / name).string();
    }

    std::string write(std::string_view name, std::string_view bytes) const
    {
        std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
        std::ofstream(path(name), std::ios::binary) << bytes;
        return path(name);
    }

private:
    QTemporaryDir m_folder;
};

} // namespace gnnscope
