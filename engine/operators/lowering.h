#pragma once

#include "engine/ir/flow.h"
#include "engine/operators/call.h"

namespace gnnscope {

/// A formula that stands for a value or a parameter of the plan, or for an operator's choices.
struct Binding {
    int number = none;
    int formula = none;
};

/// A flow that operators add themselves to, and what its arrays are.
struct Lowering {
    /// A new array for each use, so that the executor adds up the gradients of weights that are used twice.
    int weights(int parameter, int rows, int columns, bool trained = true)
    {
        parameters.push_back({parameter, flow.array(Space::One, columns, trained, rows)});
        return parameters.back().formula;
    }

    int learnedRow(int parameter, int columns, Space space)
    {
        return flow.everywhere(weights(parameter, 1, columns), space);
    }

    /// One over each node's in-degree, and 0 for a node without edges.
    int inverseDegrees()
    {
        ofDegrees = ofDegrees == none ? flow.array(Space::Rows, 1, false) : ofDegrees;
        return ofDegrees;
    }

    /// For n rows, column 0 holds 1 / n and column 1 holds n / (n - 1).
    int rowCountFactor(int column)
    {
        ofRowCount = ofRowCount == none ? flow.array(Space::One, 2, false) : ofRowCount;
        return flow.resized(Primitive::Columns, ofRowCount, 1, column);
    }

    /// A place where the gradient jumps: the result of a ReLU, the input of a mapping, or an extreme.
    void noteKink(const Step& step, int formula)
    {
        if (step.equals != none && step.needsBackward) {
            kinks.push_back({step.equals, formula});
        }
    }

    Mode mode = Mode::Predict;
    Flow flow;
    std::vector<Binding> parameters;
    std::vector<Binding> statistics; ///< the new values of batch norm's running ones
    std::vector<Binding> kinks;      ///< by operator
    int ofDegrees = none;
    int ofRowCount = none;
};

/// One step, with the formulas of what it reads.
struct LoweredStep {
    const Step& step;
    Space space = Space::Rows; ///< of its result
    int input = none;
    int other = none;
};

} // namespace gnnscope
