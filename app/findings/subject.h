#pragma once

#include "app/findings/gain.h"
#include "engine/optimizations/variant.h"
#include "profiling/records.h"

#include <functional>

namespace gnnscope {

/// Without its label. Absent for a trace, and for a variant that this version does not know.
std::optional<Variant> variantOf(const Run& run);

/// One run, as the rules look at it.
class Subject {
public:
    using OfOperator = std::function<double(const OperatorRecord&)>;

    Subject(const Comparison& whole, const Run& own);

    /// 0 where the run has none.
    double value(const Metric& metric) const { return run.metrics.value(metric).value_or(0); }
    static double timeOf(const OperatorRecord& op) { return op.metrics.value(metric::operatorTime).value_or(0); }

    /// Over the operators that took time, or over those of one group.
    double sum(const OfOperator& term) const;
    double sum(OperatorGroup group, const OfOperator& term = timeOf) const;
    /// The name of the group's slowest operator.
    std::string slowest(OperatorGroup group) const;
    /// The whole run's speed-up, if a part of the operators' time that takes `partMs` took `leftMs`.
    Gain gainFrom(double partMs, double leftMs) const;

    /// The variant with that value, or nothing if it has it already or cannot take it.
    std::string with(std::string_view name, std::string_view value = "on") const;
    /// "off" for a trace.
    std::string_view setting(std::string_view name) const;
    /// Of the model that this run ran.
    const std::string& modelSource() const { return run.otherModel ? run.otherModel->source : comparison.modelSource; }
    /// That variant, with this run's model.
    std::string onSameModel(const std::string& other) const;
    bool onOwnCpuKernels() const;
    /// libtorch, PyG or DGL.
    bool onCpuLibrary() const;
    bool onWholeGraph() const;

    const Comparison& comparison;
    const Run& run;
    std::optional<Variant> variant;
    double totalMs; ///< of the operators, or of the pass where they cannot be told apart
};

} // namespace gnnscope
