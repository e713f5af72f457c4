#pragma once

#include "engine/formats/arrays/array.h"
#include "engine/formats/arrays/pickle.h"
#include "engine/formats/bytes/location.h"

#include <map>
#include <memory>

namespace gnnscope {

/// What `torch.save` writes since PyTorch 1.6: a zip archive of one pickle and the bytes of each tensor.
class TorchFile {
public:
    explicit TorchFile(const Location& file);

    static bool isOne(const Location& file);

    const Pickle& pickle() const { return *m_pickle; }

    static bool isTensor(const Pickled& value);
    /// Also takes a NumPy array. `name` begins its errors.
    Array tensor(const Pickled& value, const std::string& name) const;

private:
    std::unique_ptr<Pickle> m_pickle;
    std::map<std::string, std::shared_ptr<const std::string>> m_storages;
};

} // namespace gnnscope
