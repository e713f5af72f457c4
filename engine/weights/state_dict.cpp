#include "engine/weights/state_dict.h"

#include "engine/formats/arrays/torch_file.h"
#include "engine/formats/bytes/input.h"
#include "engine/formats/foreign.h"
#include "support/json.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <format>
#include <set>

namespace gnnscope {
namespace {

/// The length of a JSON header, the header, and the tensors' bytes.
StateDict readSafetensors(const Location& file, Input& input, const std::string& start)
{
    constexpr std::uint64_t longestHeader = 100 << 20;
    static const std::map<std::string, std::string_view> codes{
        {"F64", "<f8"}, {"F32", "<f4"}, {"F16", "<f2"}, {"BF16", "<bf2"}, {"I64", "<i8"},
        {"I32", "<i4"}, {"I16", "<i2"}, {"I8", "<i1"},  {"U8", "<u1"},    {"BOOL", "<b1"}};
    std::uint64_t length = 0;
    std::memcpy(&length, start.data(), sizeof(length));
    StateDict tensors;
    try {
        const auto header = parseJson("{" + input.readUpTo(std::min(length - 1, longestHeader)));
        const std::string bytes = input.readAll();
        std::size_t taken = 0;
        for (const auto& [key, entry] : header.items()) {
            if (key == "__metadata__") {
                continue;
            }
            const std::string name = std::format("{}: {}", file.text(), inQuotes(key));
            const std::string code = entry.at("dtype");
            const std::optional<ElementType> type = ElementType::fromCode(codes.contains(code) ? codes.at(code) : "");
            const auto [from, to] = entry.at("data_offsets").get<std::pair<std::size_t, std::size_t>>();
            taken += to - from;
            if (!type || from > to || to > bytes.size() || taken > bytes.size()) {
                throw InputError(name +
                                 (type ? ": the file is cut short" : ": the type " + inQuotes(code) + " is not read"));
            }
            tensors.emplace_back(key, Array(name, *type, {.shape = entry.at("shape").get<Shape>()},
                                            std::make_shared<const std::string>(bytes, from, to - from)));
        }
    } catch (const nlohmann::json::exception&) {
        throw file.error("the safetensors header is damaged or cut short");
    }
    // The format keeps no order of its own.
    std::ranges::stable_sort(tensors, {}, [](const auto& entry) { return inNaturalOrder(entry.first); });
    return tensors;
}

void collect(const TorchFile& saved, const Pickled& value, int depth, std::set<const Pickled*>& seen,
             std::vector<StateDict>& found)
{
    constexpr int deepest = 4;
    const bool isDictionary = value.kind == Pickled::Kind::Dictionary;
    if ((!isDictionary && value.kind != Pickled::Kind::List) || depth > deepest || !seen.insert(&value).second) {
        return;
    }
    StateDict own;
    for (std::size_t index = isDictionary ? 1 : 0; index < value.items.size(); index += isDictionary ? 2 : 1) {
        const Pickled& item = *value.items[index];
        if (!TorchFile::isTensor(item)) {
            collect(saved, item, depth + 1, seen, found);
        } else if (const Pickled& key = *value.items[isDictionary ? index - 1 : index];
                   key.kind == Pickled::Kind::Text) {
            own.emplace_back(key.text,
                             saved.tensor(item, std::format("{}: {}", saved.pickle().name(), inQuotes(key.text))));
        }
    }
    if (!own.empty()) {
        found.push_back(std::move(own));
    }
}

} // namespace

std::string inNaturalOrder(std::string_view name)
{
    constexpr std::size_t digitsEach = 12;
    std::string key;
    while (!name.empty()) {
        const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
        key.append(digits > 0 && digits < digitsEach ? digitsEach - digits : 0, '0');
        key += name.substr(0, std::max<std::size_t>(digits, 1));
        name.remove_prefix(std::max<std::size_t>(digits, 1));
    }
    return key;
}

std::vector<StateDict> readStateDicts(const Location& file)
{
    if (Input input(file); !input.isArchive()) {
        const std::string start = input.readUpTo(9);
        if (start.size() == 9 && start.back() == '{') {
            return {readSafetensors(file, input, start)};
        }
        refuseForeign(file, true);
    }
    const TorchFile saved(file);
    std::vector<StateDict> found;
    std::set<const Pickled*> seen;
    collect(saved, saved.pickle().root(), 0, seen, found);
    if (found.empty()) {
        const Pickled& root = saved.pickle().root();
        throw file.error(std::format("it holds {}. Save model.state_dict()",
                                     root.isOfUnknownClass() ? "a whole object of the class " + inQuotes(root.text) +
                                                                   ", and nothing is run to make one"
                                                             : "no dictionary of tensors"));
    }
    // An optimizer's state has tensors too, but under other names.
    std::ranges::stable_partition(found, [](const StateDict& tensors) {
        return std::ranges::any_of(tensors, [](const auto& entry) { return entry.first.ends_with("weight"); });
    });
    return found;
}

} // namespace gnnscope
