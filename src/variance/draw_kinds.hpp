// Tells the draws of a step apart.
#pragma once

#include <map>
#include <vector>

#include "program/program.hpp"

namespace pathfold {

struct NormalFactors {
  int count = 0;
  std::map<int, int> offsets;  // among the normals, by a draw's first factor

  explicit NormalFactors(const Program& program) {
    for (const Node& node : program.nodes) {
      if (node.op == Op::normal && offsets.try_emplace(node.detail, count).second) count += node.width;
    }
  }
};

// True for a guard that opens where a uniform falls below a chance.
inline bool is_drawn_event(const Program& program, const Node& node) {
  if (node.op != Op::guard) return false;
  const Node& test = program.nodes[node.args[0]];
  return test.op == Op::less && program.nodes[test.args[0]].op == Op::uniform;
}

// A normal that is read where a uniform has decided on a rare event is the size of that event, not the increment of a
// Brownian motion. Gives the uniform's factor for each such normal's.
inline std::map<int, int> event_sizes(const Program& program) {
  std::map<int, int> deciders;
  for (const Node& node : program.nodes) {
    if (!is_drawn_event(program, node)) continue;
    const Node& decider = program.nodes[program.nodes[node.args[0]].args[0]];
    std::vector<bool> is_read(node.args[1] + 1);
    is_read.back() = true;
    for (int i = node.args[1]; i >= 0; --i) {
      if (!is_read[i]) continue;
      const Node& read = program.nodes[i];
      for (const int operand : read.operands()) is_read[operand] = true;
      if (read.op == Op::normal && read.width == decider.width) deciders[read.detail] = decider.detail;
    }
  }
  return deciders;
}

}  // namespace pathfold
