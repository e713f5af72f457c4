#pragma once

#include "engine/graph/dataset.h"
#include "engine/graph/pairs.h"

namespace gnnscope {

/// How two nodes' rows become the score of their link.
enum class Decoder : std::uint8_t {
    Dot,
    DistMult, ///< the dot product, with a learned factor for each relation and column
    Mlp,      ///< relu(first W₁ + second W₂ + b₁) w + b₂, with those five parameters in the order of MlpParameter
};

enum MlpParameter : std::uint8_t { OfFirst, OfSecond, HiddenBias, OfHidden, ScoreBias };

struct LinkTask {
    Decoder decoder = Decoder::Dot;
    int parameters = 0; ///< the decoder's, which are the model's last
    NegativeDraws negatives;
    bool ofTriples = false;      ///< then both ends of a link are ranked, against all nodes
    std::vector<bool> symmetric; ///< by relation: whether a link stands for both directions
};

/// What training minimizes and reports, on rows of nodes or graphs in the file's order.
struct Objective {
    enum class Kind : std::uint8_t {
        Classes, ///< softmax cross-entropy
        Flags,   ///< binary cross-entropy on each column
        Numbers, ///< mean squared error
        Links,   ///< binary cross-entropy on the decoder's score of two nodes' rows
    };

    Kind kind = Kind::Classes;
    bool ofGraphs = false;
    int width = 0;                    ///< of the model's output
    Labels labels;                    ///< with a split
    std::vector<int> trainingClasses; ///< noLabel outside the training part
    FloatTable trainingTargets;       ///< NaN there
    std::vector<float> rowWeights;    ///< in the loss; empty if each is 1
    std::int64_t termsOfAllRanks = 0; ///< of the loss, where this is one rank's share of it
    LinkTask links;
    Pairs trainingPairs;
    Pairs validationPairs;
    Pairs testPairs;
    std::vector<std::string> assumptions;

    const Pairs& pairsOf(Part part) const
    {
        return part == Part::Training ? trainingPairs : (part == Part::Test ? testPairs : validationPairs);
    }
    /// The nodes or graphs of the training part of which something is known.
    std::vector<NodeId> trainingRows() const;
    /// The objective of a batch with `count` rows, of which only the first count in the loss and stand for `rows`.
    Objective ofRows(std::span<const NodeId> rows, NodeId count) const;
    /// How many terms of the loss it has.
    std::int64_t trainingCount() const;
    /// How many the loss is the mean of.
    std::int64_t lossTerms() const { return termsOfAllRanks > 0 ? termsOfAllRanks : trainingCount(); }
};

enum class Level : std::uint8_t { Nodes, Graphs, Links };

/// `name` is nodes, graphs or links, or empty for graphs where they have labels and otherwise nodes. Throws InputError.
Level levelFor(const Dataset& dataset, std::string_view name);

/// How wide the output must be. Links allow any width, and get a usual one.
int outputWidthFor(const Dataset& dataset, Level level);

/// Gives the first share of the items to training, the next to validation and the rest to the test. `split` must have
/// a part for just those items.
void drawSplit(std::vector<int> items, double training, double validation, std::vector<Part>& split);

/// For nodes or graphs. Without a split of the data's own, the seed draws one.
Objective labelObjective(const Dataset& dataset, Level level, std::uint64_t seed);

} // namespace gnnscope
