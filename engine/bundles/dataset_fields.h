#pragma once

#include "engine/bundles/bundle.h"
#include "engine/graph/dataset.h"
#include "engine/graph/pairs.h"
#include "engine/graph/relation_degrees.h"

// Folders of parts hold these names, so none may change.

namespace gnnscope {

GNNSCOPE_BUNDLED(EdgeList, nodes, sources, targets, weights, rows)
GNNSCOPE_BUNDLED(Graph, offsets, sources, weights, rows)
GNNSCOPE_BUNDLED(Pairs, firsts, seconds, linked, relations, times)
GNNSCOPE_BUNDLED(FloatTable, width, values, oneHotWidth)
GNNSCOPE_BUNDLED(Labels, classes, values, targets, split, seeded)
GNNSCOPE_BUNDLED(Events, sources, targets, times)
GNNSCOPE_BUNDLED(NodeIds, first, numbers, names, fromEdges, qualified)
GNNSCOPE_BUNDLED(Attribute, name, type, shape, bytes, ofEdges)
GNNSCOPE_BUNDLED(NodeType, name, first, count, ids, features, labels, times, learned)
GNNSCOPE_BUNDLED(EdgeType, source, relation, target, features, labels, times)
GNNSCOPE_BUNDLED(Types, ofNodes, ofEdges, ofRows, ofEachNode, nodeTimes, rowTimes)
GNNSCOPE_BUNDLED(RelationDegrees, offsets, entries)
GNNSCOPE_BUNDLED(Sampling, targets, hasHalo, multiplicities, degrees, relationDegrees, wholeNodes)
GNNSCOPE_BUNDLED(GivenNegatives, pairs, forEachLink)
GNNSCOPE_BUNDLED(Ownership, starts, placeOf)
GNNSCOPE_BUNDLED(StoredParts, folder, method, ownership, width, featureDensity)
GNNSCOPE_BUNDLED(Dataset, title, format, graph, types, ids, features, nodeLabels, edgeFeatures, edgeLabels, events,
                 heldOutLinks, heldOutNegatives, attributes, sampling, parts, featuresOnDisk, appendedColumns, graphs,
                 graphOf, graphIds, graphLabels, assumptions, warnings)

} // namespace gnnscope
