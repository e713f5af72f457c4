#pragma once

#include "engine/ir/step.h"
#include "engine/optimizations/variant.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gnnscope {

enum class Task : std::uint8_t { Infer, Train, Search };

/// Mini-batches are training too. Throws InputError.
Task parseTask(std::string_view name);

/// A model with a variant's optimizations applied. The last step gives the output.
struct Plan {
    Task task = Task::Infer;
    std::vector<Step> steps;
    std::vector<Region> regions;
    std::vector<DerivedWeights> derived;
    bool hoisted = false; ///< some of its steps stand for no operator of the model as it is written
    NumberFormat featureFormat = NumberFormat::Float32;
    std::vector<int> written; ///< on a stream, the value that each StoreWrite takes its rows from

    NumberFormat formatOf(int value) const { return value == 0 ? featureFormat : steps[value - 1].format; }
};

/// What the planner knows of the data.
struct DataFacts {
    std::optional<double> featureDensity; ///< absent where the features cannot be stored sparse
    bool fewerTargets = false;            ///< than sources, as in a batch of sampled neighbours
    std::int64_t nodes = 0;               ///< of a pass over the whole graph, and otherwise 0
    double edgesPerNode = 1;
    // In another program, the inputs may be results of its own layers.
    bool featuresNeedGradient = false;
    bool edgeFeaturesNeedGradient = false;
    bool memoizes = false; ///< a stream remembers the results of the stages between its first and its last

    bool sharded = false; ///< other ranks hold most of the features
    bool hasHalo = false; ///< and most of the nodes
};

/// Adds the steps that bring other ranks' rows to those that read them. It comes before any fusing.
void exchangeHalos(Plan& plan, const Tuning& tuning, int featureWidth);

Plan makePlan(const Model& model, Task task, const Variant& variant, const DataFacts& facts = {});

/// Each distinct aggregation, and whether a backward pass goes through it. Attention and a softmax need the plain sum
/// over neighbours, for its edges.
std::map<Aggregation, bool> aggregationsOf(const Plan& plan);

} // namespace gnnscope
