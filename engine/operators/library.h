#pragma once

#include "engine/operators/rules.h"
#include "support/format_once.h"

namespace gnnscope {

// Each is defined in the file of its name or its family.

const RowRules& addRules();
const RowRules& biasRules();
const RowRules& concatenateRules();
const RowRules& dropoutRules();
const RowRules& embeddingRules();
const RowRules& headMeanRules();
const RowRules& headScoreRules();
const RowRules& headSumRules();
const RowRules& logSoftmaxRules();
const RowRules& mapRules();
const RowRules& maxKRules();
const RowRules& multiplyRules();
const RowRules& normRules();
const RowRules& reluRules();
const RowRules& scalarRules();
const RowRules& sliceRules();
const RowRules& transformRules();

const OperatorRules& attentionRules();
const OperatorRules& extremeRules();
const OperatorRules& groupedRules();
const OperatorRules& softmaxRules();
const OperatorRules& sumRules();

/// Of an operator that reads its inputs once and writes its result. The FLOPs are for each number of the wider side,
/// where a function such as exp counts as one.
Work workOfRows(const StepSizes& sizes, Direction direction, int flopsForward, int flopsBackward);

} // namespace gnnscope
