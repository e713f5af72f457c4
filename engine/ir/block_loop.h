#pragma once

#include "engine/ir/flow.h"

namespace gnnscope {

/// A formula as one block of rows goes through it. Arrays in memory have the numbers of their formulas.
struct Instruction {
    Formula formula;    ///< its `reads` are earlier instructions of the loop
    int input = none;   ///< the array that it is, or that it reads whole
    int output = none;  ///< the array that it writes
    int ties = none;    ///< the array in which an extreme counts its ties
    int scratch = none; ///< where its rows lie if it writes no array, in columns of the block's scratch
};

/// One pass over all rows of a space, a block at a time.
struct BlockLoop {
    Space space = Space::Rows;
    bool bySource = false; ///< it takes the edges in the order of their sources, and not of their targets
    std::vector<Instruction> instructions;
    int scratchWidth = 0;
    std::vector<int> lastReads; ///< the arrays that no later loop needs
};

} // namespace gnnscope
