#pragma once

#include "engine/codegen/body.h"
#include "engine/operators/rules.h"

#include <set>

namespace gnnscope {

/// The parts of one Python class while they are collected, and the operators that read alike in PyG and DGL.
class ModuleDraft {
public:
    /// `ofLayer` is `none` for the model's own class.
    ModuleDraft(WritingContext& script, int ofLayer, std::string className)
        : context(script), layer(ofLayer), name(std::move(className))
    {
    }

    /// Gives the class a member for the operator's weights, unless it has one.
    void declare(int index);
    /// For an operator that follows no edges. `owner` is the Python variable that holds the weights.
    void addRowOperator(Body& function, int index, std::string_view owner);

    WritingContext& context;
    int layer;
    std::string name;
    Lines helpers; ///< classes that stand before this one
    std::vector<std::string> members;
    Body body; ///< of forward()

private:
    const Operator& at(int op) const { return context.at(op); }
    const std::string& keyOf(int op) const { return context.model.parameters[at(op).parameter].key; }
    bool isOwnBias(int index) const;
    std::string attributeOf(int index) const;
    PythonText pythonOf(int index, std::string_view owner) const;

    std::set<int> m_declared; ///< parameters
};

/// Whether it reads the graph, and not only rows.
bool readsGraph(const Operator& op);

// The Python for a reduction, for the edges that an operator follows, and for what the data says of each.
std::string_view reductionText(Reduction reduction);
std::string edgesOf(const Operator& op);
std::string edgeInputOf(const Operator& op);

} // namespace gnnscope
