// The part of ModelBuilder that reads the data: features, learned rows and attributes all lie side by side in the
// input.
#include "engine/language/model_builder.h"
#include "support/text.h"

#include <algorithm>

namespace gnnscope {

Rows ModelBuilder::features()
{
    const int own = m_sizes.ownFeatures() > 0 ? slice(0, 0, m_sizes.ownFeatures(), {}).op : none;
    const int features = m_sizes.schema ? withLearnedRows(own) : std::max(own, 0);
    m_drafts[features].op.isFeatures = true;
    return {features};
}

/// The nodes without features have zeros among `own`, and get an embedding in their first columns.
int ModelBuilder::withLearnedRows(int own)
{
    int rows = 0;
    int width = 0;
    for (const Schema::NodeKind& type : m_sizes.schema->nodeTypes) {
        rows += type.learned ? type.count : 0;
        width = type.learned ? type.width : width;
    }
    if (width == 0) {
        return own;
    }
    const int rowOfNode = attribute(std::string(learnedRowAttribute), {}).op;
    const Operator table{
        .kind = OperatorKind::Embedding, .width = width, .input = rowOfNode, .tableRows = std::max(rows, 1)};
    const int learned = append(table, "node embedding", {}, {"node_embedding", ".weight"}).op;
    if (own == none) {
        return learned;
    }
    const int isLearned = attribute(std::string(isLearnedAttribute), {}).op;
    const int masked = append({.kind = OperatorKind::Multiply, .input = learned, .other = isLearned}, "mask", {}).op;
    const int first =
        append({.kind = OperatorKind::Add, .input = masked, .other = slice(own, 0, width, {}).op}, "features", {}).op;
    if (width == at(own).width) {
        return first;
    }
    const int rest = slice(own, width, at(own).width - width, {}).op;
    return append({.kind = OperatorKind::Concatenate, .width = at(own).width, .input = first, .other = rest}, "concat",
                  {})
        .op;
}

Rows ModelBuilder::attribute(const std::string& name, const Position& position)
{
    if (name != nodeIdAttribute && !m_sizes.attributes.contains(name)) {
        std::vector<std::string> known;
        known.reserve(m_sizes.attributes.size());
        for (const auto& [each, width] : m_sizes.attributes) {
            known.push_back(inQuotes(each));
        }
        position.fail(std::format("the data has no attribute {} with a row for each node. It has {}", inQuotes(name),
                                  known.empty() ? "none" : joined(known, ", ")));
    }
    int firstColumn = m_sizes.ownFeatures();
    for (const std::string& appended : m_sizes.appended) {
        if (appended == name) {
            return slice(0, firstColumn, m_sizes.widthOfAttribute(name), position);
        }
        firstColumn += m_sizes.widthOfAttribute(appended);
    }
    ModelSizes wider = m_sizes;
    wider.appended.push_back(name);
    wider.features += m_sizes.widthOfAttribute(name);
    throw NeedsMoreData(wider);
}

} // namespace gnnscope
