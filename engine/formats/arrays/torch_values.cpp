#include "engine/formats/arrays/torch_values.h"

#include "support/text.h"

namespace gnnscope {
namespace {

std::optional<double> numberOf(const Pickled* value)
{
    if (value->kind == Pickled::Kind::Integer) {
        return static_cast<double>(value->integer);
    }
    return value->kind == Pickled::Kind::Real ? std::optional(value->real) : std::nullopt;
}

} // namespace

const Pickled* stateEntry(const Pickled* object, std::string_view key)
{
    return object != nullptr && object->state != nullptr ? object->state->find(key) : nullptr;
}

std::optional<Array> arrayOf(const TorchFile& saved, const Pickled& value, const std::string& name)
{
    // EdgeIndex and Index wrap a plain tensor.
    const Pickled* wrapped = value.text.ends_with("_rebuild_from_type_v2") && value.items.size() == 4
                                 ? value.items[3]->find("_data")
                                 : nullptr;
    if (wrapped != nullptr || TorchFile::isTensor(value)) {
        return saved.tensor(wrapped != nullptr ? *wrapped : value, name);
    }
    if (value.kind == Pickled::Kind::Object && isOneOf(value.text, "_reconstruct _frombuffer scalar")) {
        try {
            return saved.tensor(value, name);
        } catch (const InputError&) {
            return std::nullopt;
        }
    }
    const std::vector<const Pickled*> items = value.kind == Pickled::Kind::List ? value.items : std::vector{&value};
    std::vector<double> reals;
    std::vector<std::int64_t> integers;
    for (const Pickled* item : items) {
        const std::optional<double> number = numberOf(item);
        if (!number) {
            return std::nullopt;
        }
        reals.push_back(*number);
        if (item->kind == Pickled::Kind::Integer) {
            integers.push_back(item->integer);
        }
    }
    return integers.size() == reals.size() ? Array::of(name, integers) : Array::of(name, reals);
}

} // namespace gnnscope
