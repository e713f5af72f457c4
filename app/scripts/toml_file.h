#pragma once

#include "app/protocol/request.h"

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <functional>

// What experiments and lessons share. Whatever is wrong throws an InputError with the file and the line.
namespace gnnscope {

inline constexpr std::uintmax_t largestTomlFile = 1 << 20;

class TomlFile {
public:
    /// The name is a path, against whose folder the file's own paths are read.
    TomlFile(std::string name, std::string_view text);

    const toml::table& root() const { return m_root; }
    [[noreturn]] void fail(const toml::node& place, std::string_view cause) const;
    /// Puts the line before what `action` throws.
    void at(const toml::node& place, const std::function<void()>& action) const;

    /// `known` has spaces between its words.
    void requireKeys(const toml::table& table, std::string_view known) const;
    const toml::table& table(const toml::node& node) const;
    /// A single item stands for a list of one.
    std::vector<const toml::node*> items(const toml::node* node) const;
    /// Of a string, a number or a truth value.
    std::string text(const toml::node& node) const;
    std::string text(const toml::table& table, std::string_view key) const;
    double number(const toml::node& node, double least, double most) const;
    /// Absolute if it is a file.
    std::string nameOrPath(const std::string& text) const;
    /// Likewise, of a model that can be read.
    std::string model(const toml::node& node) const { return model(node, text(node)); }
    /// Likewise for one that is a part of the node's text.
    std::string model(const toml::node& node, const std::string& given) const;

    static constexpr std::string_view requestKeys = "task settings variants rounds time-limit threads seed features "
                                                    "classes undirected events batch-size fanouts source epochs caches "
                                                    "predict predict-type decoder negatives inverse-relations groups";
    /// Those of `requestKeys` that the table has.
    void readRequest(const toml::table& table, Request& request) const;

private:
    std::string m_name;
    toml::table m_root;
};

/// The text of that file, or else of the built-in "lesson" or "experiment" that has this name or begins with this
/// number.
std::string fileOrBuiltIn(std::string_view kind, const std::string& name);

/// Sets one of the whole numbers of a workload. False if it has none of that name. Throws InputError.
bool setCount(Workload& workload, std::string_view name, std::string_view value);

} // namespace gnnscope
