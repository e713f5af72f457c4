#include "engine/fusion/merge.h"

#include <algorithm>

namespace gnnscope {
namespace {

class FormulaMerger {
public:
    FormulaMerger(Flow& flow, std::span<const int> results, int firstBackward)
        : m_flow(flow), m_firstBackward(firstBackward), m_readers(flow.size())
    {
        for (const int result : results) {
            ++m_readers[result];
        }
        for (int index = flow.size() - 1; index >= 0; --index) {
            for (const int read : flow[index].reads) {
                if (read != none && m_readers[index] > 0) {
                    ++m_readers[read];
                }
            }
        }
    }

    void merge(int index)
    {
        Formula& self = m_flow.formulas[index];
        const auto [a, b, c, d] = self.reads;
        if (m_readers[index] == 0) {
            return;
        }
        if (self.kind == Primitive::Add && m_flow[a].width == m_flow[b].width) {
            if (!addInto(index, a, b)) {
                addInto(index, b, a);
            }
        } else if (self.kind == Primitive::Relu && isOwn(index, a) && hasEpilogue(a)) {
            self = m_flow[a];
            self.relu = true;
        } else if (takesBothOperands(self) && isOwn(index, a)) {
            self.reads = m_flow[a].reads;
        } else if (self.kind == Primitive::Multiply) {
            readHeadsDirectly(self);
        }
    }

private:
    /// Whether `reader` may take in that formula.
    bool isOwn(int reader, int read) const
    {
        return m_readers[read] == 1 && !m_flow[read].relu && (reader < m_firstBackward || read >= m_firstBackward);
    }

    /// A mapping can add two operands first, and a sum can multiply them.
    bool takesBothOperands(const Formula& self) const
    {
        const int a = self.reads[0];
        if (self.kind == Primitive::Map) {
            return self.mapping.kind != Mapping::Kind::Affine && isPlain(a, Primitive::Add, false);
        }
        const bool intoNodes = self.kind == Primitive::SumAtTarget || self.kind == Primitive::SumAtSource;
        const bool sums = intoNodes || self.kind == Primitive::HeadSum || self.kind == Primitive::ColumnSum;
        return sums && isPlain(a, Primitive::Multiply, intoNodes);
    }

    bool hasEpilogue(int index) const
    {
        const Primitive kind = m_flow[index].kind;
        return kind == Primitive::Product || kind == Primitive::Add || kind == Primitive::Multiply;
    }

    /// Of two operands and no more. With `ofHeads`, the second may have a number for each head of whole vectors.
    bool isPlain(int index, Primitive kind, bool ofHeads) const
    {
        constexpr int widestVector = 16;
        const Formula& formula = m_flow[index];
        if (formula.kind != kind || formula.reads[2] != none) {
            return false;
        }
        const int heads = m_flow[formula.reads[1]].width;
        return heads == formula.width || (ofHeads && (heads == 1 || formula.width / heads % widestVector == 0));
    }

    /// Working it out for each of two readers costs no more than a pass to add it.
    bool isShallowProduct(int reader, int read) const
    {
        constexpr int mostDepth = 8;
        const Formula& formula = m_flow[read];
        return formula.kind == Primitive::Product && formula.space == Space::Edges && !formula.relu &&
               m_readers[read] == 2 && m_flow[formula.reads[0]].width <= mostDepth && reader < m_firstBackward;
    }

    bool addInto(int sum, int term, int addend)
    {
        Formula merged = m_flow[term];
        const int place = merged.reads[2] != none && merged.kind == Primitive::Product ? 3 : 2;
        if (!(isOwn(sum, term) || isShallowProduct(sum, term)) || !hasEpilogue(term) ||
            merged.reads.at(place) != none) {
            return false;
        }
        // What the product reads has a reader more, if the product stays for another.
        for (const int read : merged.reads) {
            if (read != none && m_readers[term] > 1) {
                ++m_readers[read];
            }
        }
        merged.reads.at(place) = addend;
        m_flow.formulas[sum] = merged;
        return true;
    }

    /// A factor with a number for each head need not be spread out first.
    void readHeadsDirectly(Formula& product) const
    {
        const auto [a, b, c, d] = product.reads;
        if (m_flow[a].kind == Primitive::Spread && m_flow[b].width == product.width) {
            product.reads = {b, m_flow[a].reads[0], c, d};
        }
    }

    Flow& m_flow;
    int m_firstBackward;
    std::vector<int> m_readers;
};

} // namespace

void mergeFormulas(Flow& flow, std::span<const int> results, int firstBackward)
{
    FormulaMerger merger(flow, results, firstBackward);
    for (int index = 0; index < flow.size(); ++index) {
        merger.merge(index);
    }
}

} // namespace gnnscope
