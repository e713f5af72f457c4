#pragma once

#include "engine/optimizations/optimization.h"

#include <map>
#include <string>
#include <string_view>

namespace gnnscope {

/// What a variant runs in place of the workload's model. All is empty for that model itself.
struct ModelChange {
    std::string model;
    std::map<std::string, double> settings;

    bool empty() const { return model.empty() && settings.empty(); }
    bool operator==(const ModelChange&) const = default;
};

/// A back end with a choice of optimizations, `BACKEND[,NAME[=VALUE]]...`, among which may stand `label=TEXT`,
/// `model=M` and `set.NAME=NUMBER`. A value with a comma stands in double quotes.
class Variant {
public:
    /// Throws InputError for an unknown name or value, and for an optimization that the back end cannot take.
    explicit Variant(std::string_view text);

    const Backend& backend() const { return *m_backend; }
    std::string_view value(const Optimization& optimization) const;
    void set(const Optimization& optimization, std::string_view value);
    /// Whether another optimization is off, without which this one does nothing.
    bool lacksPrerequisiteOf(const Optimization& optimization) const;
    const std::string& label() const { return m_label; }
    /// Throws InputError for one that is too long, or has a double quote or a control character.
    Variant withLabel(std::string_view label) const;
    const ModelChange& modelChange() const { return m_model; }
    Variant withModel(ModelChange change) const;
    Variant withModelOf(const Variant& other) const { return withModel(other.m_model); }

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
    /// One `NAME[=VALUE]`. Returns the name in the one spelling that tells a repeat.
    std::string read(std::string_view part);

    const Backend* m_backend = nullptr;
    std::map<const Optimization*, std::string> m_changes;
    std::string m_label;
    ModelChange m_model;
};

} // namespace gnnscope
