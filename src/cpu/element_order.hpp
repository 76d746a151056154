// The order in which the CPU runs a section. Within a fused loop, one element of the arrays goes through all the
// instructions before the next one starts, so that its values stay in the first-level cache.
#pragma once

#include <vector>

#include "program/loop_fusion.hpp"

namespace pathfold {

// All by instruction.
struct ElementOrder {
  Kernel::Code code;           // with the instructions of each loop side by side
  std::vector<int> loop;       // the position of its first instruction, or kNoLoop
  std::vector<bool> is_local;  // an array that only its own loop reads, and so one element at a time
  std::vector<int> last_use;   // from here on its memory is free; this may be the end of the code
};

ElementOrder in_element_order(const Kernel::Code& code);

}  // namespace pathfold
