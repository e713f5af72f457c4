#include "app/views/repeat_command.h"

#include "app/views/descriptions.h"
#include "app/views/pinning.h"
#include "support/text.h"

#include <algorithm>
#include <format>

namespace gnnscope {
namespace {

class CommandWords {
public:
    explicit CommandWords(std::string start) : m_words{std::move(start)} {}

    template <class Value>
    void add(std::string_view flag, const Value& value)
    {
        const std::string text = std::format("{}", value);
        // A value that starts with a dash would be taken for another flag.
        m_words.push_back(std::format("{}{}{}", flag, text.starts_with('-') ? '=' : ' ', shellWord(text)));
    }

    template <class Value>
    void addUnless(const Value& usual, std::string_view flag, const Value& value)
    {
        if (value != usual) {
            add(flag, value);
        }
    }

    template <class Value>
    void addIfGiven(std::string_view flag, const std::optional<Value>& value)
    {
        if (value) {
            add(flag, *value);
        }
    }

    void addSwitch(std::string_view flag, bool given)
    {
        if (given) {
            m_words.emplace_back(flag);
        }
    }

    std::string text() const { return joined(m_words, " "); }

private:
    std::vector<std::string> m_words;
};

void addFlagsOfGraph(const GraphChoice& graph, CommandWords& words)
{
    const GraphChoice usual;
    words.addSwitch("--undirected", graph.undirected);
    words.addSwitch("--unweighted", graph.unweighted);
    words.addSwitch("--as-stored", graph.asStored);
    words.addSwitch("--typed", graph.typed);
    words.addSwitch("--named-ids", graph.namedIds);
    words.addUnless(usual.format, "--format", graph.format);
    words.addUnless(usual.columns, "--columns", graph.columns);
    words.addUnless(usual.headerRows, "--header-rows", graph.headerRows);
    words.addUnless(usual.featureFile, "--features", graph.featureFile);
    words.addUnless(usual.labelFile, "--labels", graph.labelFile);
    words.addUnless(usual.nodeFile, "--nodes", graph.nodeFile);
    words.addUnless(usual.nodeColumns, "--node-columns", graph.nodeColumns);
    words.addUnless(usual.graphFile, "--graphs", graph.graphFile);
    words.addUnless(usual.graphColumns, "--graph-columns", graph.graphColumns);
    words.addUnless(usual.edgeFeatureFile, "--edge-features", graph.edgeFeatureFile);
    words.addUnless(usual.features, "--features", graph.featureFile.empty() ? graph.features : 0);
    words.addUnless(usual.classes, "--classes", graph.classes);
}

void addFlagsOfWorkload(const Workload& workload, CommandWords& words)
{
    const Workload usual;
    words.addUnless(usual.threads, "--threads", workload.threads);
    words.add("--seed", workload.seed);
    if (workload.task != "bfs") {
        words.add("--model", workload.model);
        for (const auto& [name, value] : workload.settings) {
            words.add("--set", std::format("{}={}", name, value));
        }
    }
    words.add("--task", workload.task);
    words.addUnless(usual.weightsFile, "--weights", workload.weightsFile);
    words.addUnless(usual.predict, "--predict", workload.predict);
    words.addUnless(usual.predictType, "--predict-type", workload.predictType);
    words.addUnless(usual.decoder, "--decoder", workload.decoder);
    words.addUnless(usual.negatives, "--negatives", workload.negatives);
    words.addSwitch(workload.inverseRelations == true ? "--inverse-relations" : "--no-inverse-relations",
                    workload.inverseRelations.has_value());
    for (const auto& [type, fanouts] : workload.fanoutsOf) {
        words.add("--fanouts-of", std::format("{}={}", type, fanoutsText({.fanouts = fanouts})));
    }
    words.addUnless(usual.readout, "--readout", workload.readout);
    words.addUnless(usual.events, "--events", workload.events);
    words.addUnless(usual.source, "--source", workload.source);
    words.addIfGiven("--learning-rate", workload.learningRate);
    words.addIfGiven("--weight-decay", workload.weightDecay);
    words.addUnless(usual.epochs, "--epochs", workload.epochs);
    words.addUnless(usual.seeds, "--seeds", workload.seeds);
    words.addUnless(usual.targetAccuracy, "--target-accuracy", workload.targetAccuracy);
    words.addIfGiven("--batch-size", workload.batchSize);
    words.addUnless(usual.groups, "--groups", workload.groups);
    words.addUnless(usual.delta, "--delta", workload.delta);
    words.addSwitch("--fanouts=" + fanoutsText(workload), workload.fanouts != usual.fanouts);
}

void addFlagsOfWhatIf(const WhatIf& whatIf, CommandWords& words)
{
    const WhatIf usual;
    words.addUnless(usual.caches, "--caches", whatIf.caches);
    words.addUnless(usual.gpu, "--gpu-model", whatIf.gpu);
    words.addIfGiven("--watts", whatIf.tariffs.watts);
    words.addIfGiven("--carbon-intensity", whatIf.tariffs.gramsPerKilowattHour);
    words.addIfGiven("--price", whatIf.tariffs.pricePerHour);
    if (whatIf.parts > 0) {
        words.add("--parts", whatIf.parts);
        words.add("--partition", whatIf.partition);
        words.add("--link-speed", whatIf.linkGigabits);
        words.addUnless(usual.linkMicroseconds, "--link-latency", whatIf.linkMicroseconds);
    }
}

/// Without the one that the tuner found and added.
std::span<const Run> givenRuns(const Comparison& comparison)
{
    const std::size_t own = ownRunCount(comparison);
    const bool lastWasFound = std::ranges::any_of(comparison.trials, [&](const TuningTrial& trial) {
        return trial.outcome == "best so far" && trial.variant == comparison.runs[own - 1].variant;
    });
    return std::span(comparison.runs).first(own - (lastWasFound ? 1 : 0));
}

} // namespace

std::string repeatCommand(const Comparison& comparison)
{
    const bool tuned = !comparison.trials.empty();
    const OtherFlags& other = comparison.otherFlags;
    CommandWords words(
        std::format("gnnscope {} {}", tuned ? "tune" : "run", shellWord(comparison.workload.graph.name)));
    addFlagsOfGraph(comparison.workload.graph, words);
    words.addUnless(0, "--rounds", comparison.requestedRounds);
    words.addIfGiven("--time-limit", other.timeLimitSeconds);
    addFlagsOfWorkload(comparison.workload, words);
    addFlagsOfWhatIf(comparison.whatIf, words);
    for (const Run& run : givenRuns(comparison)) {
        words.add("--variant", run.variant);
    }
    for (const auto& [backend, python] : other.pythons) {
        words.add("--python", backend.empty() ? python : std::format("{}={}", backend, python));
    }
    words.addUnless(std::string(), "--hosts", other.launch.hosts);
    words.addUnless(std::string(), "--launcher", other.launch.launcher);
    words.addUnless(std::string(), "--checkpoints", other.checkpoints);
    words.addSwitch("--ablate", !comparison.ablation.empty());
    if (tuned) {
        words.addIfGiven("--budget", other.budgetSeconds);
        words.add("--reuses", comparison.reuses);
        words.addSwitch("--allow-lossy", other.allowsLossy);
        words.addIfGiven("--max-memory", other.mostBytes);
        words.addIfGiven("--max-accuracy-loss", other.mostAccuracyLoss);
    }
    words.addUnless(std::string(), "--host", comparison.host);
    words.addUnless(std::string(), "--host-program", other.hostProgram);
    return words.text();
}

} // namespace gnnscope
