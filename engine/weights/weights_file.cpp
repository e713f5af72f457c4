#include "engine/weights/weights_file.h"

#include "engine/weights/module_match.h"
#include "support/json.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

std::vector<float> transposedMatrix(std::span<const float> numbers, std::size_t rows)
{
    std::vector<float> result(numbers.size());
    const std::size_t columns = numbers.size() / rows;
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        result[(index % columns * rows) + (index / columns)] = numbers[index];
    }
    return result;
}

bool isSavedTransposed(const ParameterShape& shape)
{
    return shape.role == ParameterShape::Role::Weight;
}

std::size_t numbersOf(const ParameterShape& shape)
{
    return static_cast<std::size_t>(shape.rows) * shape.columns;
}

/// RGATConv always has the parameters of its optional forms, and by default reads none of them.
bool isIdleInRgat(const std::string& key, const StateDict& saved)
{
    const std::size_t leaf = key.rfind('.') + 1;
    return isOneOf(key.substr(leaf), "w l1 b1 l2 b2") &&
           std::ranges::count(saved, key.substr(0, leaf) + "q", &StateDict::value_type::first) > 0;
}

/// Under today's names, and without what no model of ours holds.
StateDict normalized(const StateDict& saved)
{
    StateDict tensors;
    for (auto [key, array] : saved) {
        // Before PyG 2.5, GAT had two names for its one matrix.
        if (key.ends_with("lin_src.weight")) {
            key.replace(key.rfind("lin_src"), std::string_view("lin_src").size(), "lin");
        }
        if (!key.ends_with("num_batches_tracked") && !key.ends_with("lin_dst.weight") &&
            !key.ends_with("avg_deg_lin") && !isIdleInRgat(key, saved)) {
            tensors.emplace_back(key, array);
        }
    }
    return tensors;
}

/// Finds each of the model's parameters among a file's tensors.
class Matcher {
public:
    Matcher(const Model& model, const StateDict& saved)
        : m_model(model),
          m_unstacked{.parameters = savedShapesOf(model)},
          m_saved(normalized(saved)),
          m_modules(m_unstacked, m_saved)
    {
        for (const auto& [key, array] : m_saved) {
            m_tensors.emplace(key, &array);
        }
    }

    std::vector<std::string> mismatches() const
    {
        std::vector<std::string> lines;
        std::map<std::string, const Array*> unused = m_tensors;
        for (const ParameterShape& shape : m_unstacked.parameters) {
            const auto found = unused.extract(savedKey(shape.key));
            if (!found || found.mapped()->shape() != shape.savedShape) {
                lines.push_back(std::format("the model has {} {}, and the file {}", shape.key,
                                            shapeText(shape.savedShape),
                                            found ? shapeText(found.mapped()->shape()) : "lacks it"));
            }
        }
        for (const auto& [key, value] : m_model.constants) {
            const auto found = unused.extract(savedKey(key));
            if (found && (found.mapped()->size() != 1 || static_cast<float>(value) != found.mapped()->finiteAt(0))) {
                lines.push_back(std::format("the model fixes {} at {}, and the file has another value", key, value));
            }
        }
        for (const auto& [key, array] : unused) {
            lines.push_back(
                std::format("the file has {} {}, and the model lacks it", inQuotes(key), shapeText(array->shape())));
        }
        if (lines.empty() && !m_modules.ambiguity().empty()) {
            lines.push_back(m_modules.ambiguity());
        }
        return lines;
    }

    Weights weights(std::vector<std::string>& notes) const
    {
        std::vector<float> numbers;
        for (const ParameterShape& shape : m_unstacked.parameters) {
            std::ranges::copy(m_tensors.at(savedKey(shape.key))->table().values, std::back_inserter(numbers));
        }
        std::ranges::copy(m_modules.notes(), std::back_inserter(notes));
        return fromSavedLayout(m_model, numbers);
    }

private:
    std::string savedKey(const std::string& key) const { return m_modules.savedKey(key); }

    const Model& m_model;
    Model m_unstacked; ///< with a parameter for each saved tensor
    StateDict m_saved;
    ModuleMatch m_modules;
    std::map<std::string, const Array*> m_tensors;
};

} // namespace

Weights loadWeights(const Model& model, const std::string& file, std::vector<std::string>& notes)
{
    constexpr std::size_t mostListed = 24;
    const std::vector<StateDict> candidates = readStateDicts(locate(file));
    for (const StateDict& tensors : candidates) {
        if (const Matcher matcher(model, tensors); matcher.mismatches().empty()) {
            return matcher.weights(notes);
        }
    }
    std::vector<std::string> lines = Matcher(model, candidates.front()).mismatches();
    if (lines.size() > mostListed) {
        lines[mostListed] = std::format("and {} more", lines.size() - mostListed);
        lines.resize(mostListed + 1);
    }
    throw InputError(std::format("{}: the weights do not suit the model {}; --set may help:\n  {}", file, model.name,
                                 joined(lines, "\n  ")));
}

std::vector<ParameterShape> savedShapesOf(const Model& model)
{
    std::vector<ParameterShape> all;
    for (const ParameterShape& shape : model.parameters) {
        std::ranges::move(savedPartsOf(shape, model.sizes), std::back_inserter(all));
    }
    return all;
}

std::size_t savedNumbersOf(const Model& model)
{
    std::size_t count = 0;
    for (const ParameterShape& part : savedShapesOf(model)) {
        count += numbersOf(part);
    }
    return count;
}

std::vector<float> toSavedLayout(const Model& model, const Weights& weights)
{
    std::vector<float> numbers;
    for (std::size_t index = 0; index < weights.size(); ++index) {
        const std::vector<ParameterShape> parts = savedPartsOf(model.parameters[index], model.sizes);
        std::span<const float> rest = weights[index];
        for (const ParameterShape& part : parts) {
            std::ranges::copy(transposedMatrix(rest.first(numbersOf(part)), isSavedTransposed(part) ? part.rows : 1),
                              std::back_inserter(numbers));
            rest = rest.subspan(weights[index].size() / parts.size());
        }
    }
    return numbers;
}

Weights fromSavedLayout(const Model& model, std::span<const float> numbers)
{
    Weights weights;
    for (const ParameterShape& shape : model.parameters) {
        const std::vector<ParameterShape> parts = savedPartsOf(shape, model.sizes);
        float* next = weights.emplace_back(numbersOf(shape)).data();
        for (const ParameterShape& part : parts) {
            std::ranges::copy(
                transposedMatrix(numbers.first(numbersOf(part)), isSavedTransposed(part) ? part.columns : 1), next);
            numbers = numbers.subspan(numbersOf(part));
            next += numbersOf(shape) / parts.size();
        }
    }
    return weights;
}

std::string safetensorsBytes(const Model& model, const Weights& weights)
{
    std::vector<float> numbers = toSavedLayout(model, weights);
    nlohmann::json header = nlohmann::json::object();
    std::size_t offset = 0;
    const auto describe = [&](const std::string& key, const Shape& shape) {
        const std::size_t from = std::exchange(offset, offset + (Array::elementsIn(shape, key) * sizeof(float)));
        header[key] = {{"dtype", "F32"}, {"shape", shape}, {"data_offsets", {from, offset}}};
    };
    for (const ParameterShape& shape : savedShapesOf(model)) {
        describe(shape.key, shape.savedShape);
    }
    for (const auto& [key, value] : model.constants) {
        describe(key, {1});
        numbers.push_back(static_cast<float>(value));
    }
    std::string text = jsonText(header);
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const std::uint64_t length = text.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + text +
           std::string(reinterpret_cast<const char*>(numbers.data()), offset);
}

} // namespace gnnscope
