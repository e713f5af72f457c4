#pragma once

#include "engine/optimizations/optimization.h"

#include <map>
#include <string>
#include <string_view>

namespace gnnscope {

/// A back end with a choice of optimizations: `BACKEND[,NAME[=VALUE]]...`.
class Variant {
public:
    /// Throws InputError for an unknown name or value, and for an optimization that the back end cannot take.
    explicit Variant(std::string_view text);

    const Backend& backend() const { return *m_backend; }
    std::string_view value(const Optimization& optimization) const;
    void set(const Optimization& optimization, std::string_view value);
    /// Keeps the choices that were made and that still apply.
    Variant withBackend(const Backend& backend) const;
    /// Likewise. A back end that cannot run it gives way to one of its kind that can.
    Variant forTask(std::string_view task) const;
    /// Throws InputError if something was switched on that the task cannot take.
    void requireFits(std::string_view task) const;
    /// Without the optimizations that change results.
    Variant exact() const;
    bool changesResults() const { return exact().m_changes != m_changes; }

    /// The shortest text for it: only what differs from the back end's defaults.
    std::string text() const;
    Tuning tuning() const;

private:
    const Backend* m_backend = nullptr;
    std::map<const Optimization*, std::string> m_changes;
};

} // namespace gnnscope
