#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What a variant costs beside time, once it has been trained.
namespace gnnscope {

/// A smaller group's accuracy says too little to call it the worst.
inline constexpr int fewestTestNodesOfGroup = 20;

struct GroupFigures {
    std::string name;
    std::int64_t nodes = 0;
    std::int64_t testNodes = 0;           ///< with the first seed
    std::optional<double> accuracy;       ///< likewise
    std::optional<double> featureHitRate; ///< of their own rows, in a feature cache
};

/// Test accuracies of the first seed's model, at shares of damage from 0 up.
struct DamageCurves {
    std::vector<double> shares;
    std::vector<double> withEdgesDropped;
    std::vector<double> withNoisyFeatures;
};

struct TradeOffFigures {
    std::map<std::string, std::vector<double>> bySeed; ///< by the key of the metric that is their mean
    std::vector<GroupFigures> groups;
    DamageCurves damage;
};

/// What only the user knows. Each is absent unless they have said.
struct Tariffs {
    std::optional<double> watts;
    std::optional<double> gramsPerKilowattHour;
    std::optional<double> pricePerHour;

    bool operator==(const Tariffs&) const = default;
};

} // namespace gnnscope
