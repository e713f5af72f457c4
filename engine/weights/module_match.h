#pragma once

#include "engine/ir/model.h"
#include "engine/weights/state_dict.h"

namespace gnnscope {

/// Which of a file's modules stands for each of the model's. A module is the start that some keys share: `convs.0.` for
/// a layer, and `lin.` for the model's own Linear.
///
/// The model's own keys win if the file has them all, behind any wrapper's such as `module.`. Otherwise modules are
/// matched by their keys and shapes, and those that are alike in both are put in order by their names.
class ModuleMatch {
public:
    ModuleMatch(const Model& model, const StateDict& tensors);

    /// Where the file has, or should have, this key of the model.
    std::string savedKey(const std::string& key) const;
    /// For each module that the file calls something else.
    std::vector<std::string> notes() const;
    /// Empty unless the names leave the order of some modules open.
    const std::string& ambiguity() const { return m_ambiguity; }

private:
    /// The rest of each key, and its shape.
    using Members = std::map<std::string, Shape>;

    bool matchByName();
    void matchAlike(const Members& members, const std::vector<std::string>& modules);
    /// In the file's order.
    std::vector<std::string> prefixesThatFit(const Members& members) const;

    std::vector<std::pair<std::string, Members>> m_modules; ///< of the model, in its order
    std::vector<std::string> m_savedKeys;
    std::map<std::string, Shape> m_unused;
    std::map<std::string, std::string> m_prefixes; ///< in the file, of each module of the model
    std::string m_ambiguity;
};

} // namespace gnnscope
