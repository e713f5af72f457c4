#include "engine/formats/arrays/pickled_arrays.h"

#include "engine/formats/arrays/sparse.h"
#include "support/text.h"

#include <format>

namespace gnnscope {
namespace {

using Kind = Pickled::Kind;

constexpr std::string_view anArray = "a NumPy array of numbers";

ElementType typeFrom(const Pickle& pickle, const Pickled& type)
{
    const std::string& order =
        pickle.item(pickle.require(type.state, Kind::List, anArray), 1, Kind::Text, anArray).text;
    const std::string code = order + pickle.item(type, 0, Kind::Text, anArray).text;
    if (const std::optional<ElementType> known = ElementType::fromCode(code)) {
        return *known;
    }
    throw pickle.error(std::format("an array has the type {}, but must hold plain numbers", inQuotes(code)));
}

} // namespace

Shape shapeFrom(const Pickle& pickle, const Pickled* tuple)
{
    Shape shape;
    for (const Pickled* size : pickle.require(tuple, Kind::List, "a shape").items) {
        shape.push_back(integerFrom(pickle, size));
    }
    return shape;
}

Array arrayFrom(const Pickle& pickle, const Pickled* value)
{
    const Pickled& object = pickle.require(value, Kind::Object, anArray);
    const auto make = [&](const Pickled& parts, std::size_t type, std::size_t bytes, const Array::Layout& layout) {
        return Array(pickle.name(), typeFrom(pickle, pickle.item(parts, type, Kind::Object, anArray)), layout,
                     std::make_shared<const std::string>(pickle.item(parts, bytes, Kind::Text, anArray).text));
    };
    if (object.text == "scalar") {
        return make(object, 0, 1, {});
    }
    if (object.text == "_frombuffer") {
        return make(object, 1, 0,
                    {.shape = shapeFrom(pickle, &pickle.item(object, 2, Kind::List, anArray)),
                     .columnMajor = pickle.item(object, 3, Kind::Text, anArray).text == "F"});
    }
    const Pickled& state = pickle.require(object.state, Kind::List, anArray);
    return make(state, 2, 4,
                {.shape = shapeFrom(pickle, &pickle.item(state, 1, Kind::List, anArray)),
                 .columnMajor = pickle.item(state, 3, Kind::Integer, anArray).integer != 0});
}

std::int64_t integerFrom(const Pickle& pickle, const Pickled* value)
{
    constexpr std::int64_t exactBelow = std::int64_t{1} << 53;
    if (value != nullptr && value->kind == Kind::Object && value->text == "scalar") {
        return arrayFrom(pickle, value).indexAt(0, 0, exactBelow);
    }
    return pickle.require(value, Kind::Integer, "a whole number").integer;
}

FloatTable tableFrom(const Pickle& pickle, const Pickled* value)
{
    const Pickled& object = pickle.require(value, Kind::Object, "a matrix");
    if (!object.text.starts_with("cs")) {
        return arrayFrom(pickle, value).table();
    }
    const Pickled& state = pickle.require(object.state, Kind::Dictionary, "a sparse matrix");
    const Shape shape = shapeFrom(pickle, state.find("_shape"));
    if (shape.size() != 2) {
        throw pickle.error("a sparse matrix must have two dimensions");
    }
    const Array values = arrayFrom(pickle, state.find("data"));
    return fromCompressed({.name = pickle.name(), .rows = shape[0], .columns = shape[1]},
                          arrayFrom(pickle, state.find("indptr")), arrayFrom(pickle, state.find("indices")), &values,
                          object.text.starts_with("csc"))
        .table();
}

} // namespace gnnscope
