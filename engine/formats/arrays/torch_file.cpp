#include "engine/formats/arrays/torch_file.h"

#include "engine/formats/arrays/pickled_arrays.h"
#include "engine/formats/bytes/input.h"
#include "support/text.h"

namespace gnnscope {
namespace {

using Kind = Pickled::Kind;

std::optional<ElementType> typeOfStorage(std::string_view name)
{
    static const std::map<std::string_view, std::string_view> codes{
        {"FloatStorage", "<f4"}, {"DoubleStorage", "<f8"}, {"HalfStorage", "<f2"},  {"BFloat16Storage", "<bf2"},
        {"LongStorage", "<i8"},  {"IntStorage", "<i4"},    {"ShortStorage", "<i2"}, {"CharStorage", "<i1"},
        {"ByteStorage", "<u1"},  {"BoolStorage", "<b1"}};
    return ElementType::fromCode(codes.contains(name) ? codes.at(name) : "");
}

} // namespace

TorchFile::TorchFile(const Location& file)
{
    Input input(file);
    for (auto entry = input.isArchive() ? input.nextEntry() : std::nullopt; entry; entry = input.nextEntry()) {
        const std::filesystem::path path = *entry;
        if (path.filename() == "data.pkl") {
            m_pickle = std::make_unique<Pickle>(input.readAll(), file.text(), Pickle::Unknown::LeftOpaque);
        } else if (path.parent_path().filename() == "data") {
            m_storages[path.filename()] = std::make_shared<const std::string>(input.readAll());
        }
    }
    if (!m_pickle) {
        throw file.error("this is not a file of torch.save, or one in its format from before PyTorch 1.6. Load and "
                         "save it again");
    }
}

bool TorchFile::isOne(const Location& file)
{
    if (is_directory(file.path)) {
        return false;
    }
    // The pickle comes first, and after it perhaps more tensors than an archive may otherwise hold files.
    Input input(file);
    return input.isArchive() && std::filesystem::path(input.nextEntry().value_or("")).filename() == "data.pkl";
}

bool TorchFile::isTensor(const Pickled& value)
{
    return value.kind == Kind::Object && isOneOf(value.text, "_rebuild_tensor_v2 _rebuild_parameter");
}

Array TorchFile::tensor(const Pickled& value, const std::string& name) const
{
    constexpr std::string_view what = "a tensor";
    if (!isTensor(value)) {
        return arrayFrom(pickle(), &value);
    }
    const Pickled& tensor = value.text == "_rebuild_parameter" ? pickle().item(value, 0, Kind::Object, what) : value;
    const Pickled& storage = pickle().require(pickle().item(tensor, 0, Kind::Reference, what).state, Kind::List, what);
    const std::optional<ElementType> type = typeOfStorage(pickle().item(storage, 1, Kind::Class, what).text);
    const auto bytes = m_storages.find(pickle().item(storage, 2, Kind::Text, what).text);
    if (!type || bytes == m_storages.end()) {
        throw InputError(name + ": its numbers are missing from the file");
    }
    return {name,
            *type,
            {.shape = shapeFrom(pickle(), &pickle().item(tensor, 2, Kind::List, what)),
             .strides = shapeFrom(pickle(), &pickle().item(tensor, 3, Kind::List, what)),
             .offset = pickle().item(tensor, 1, Kind::Integer, what).integer},
            bytes->second};
}

} // namespace gnnscope
