// Cutting the time grid into segments, and telling the draws of a step apart.
#pragma once

#include <algorithm>
#include <map>
#include <span>

#include "program/program.hpp"

namespace pathfold {

// The grid point between two others that is nearest to their middle in time. They are at least two steps apart.
inline int middle_point(std::span<const double> times, int from, int to) {
  const double middle = 0.5 * (times[from] + times[to]);
  const auto above = static_cast<int>(std::lower_bound(&times[from + 1], &times[to - 1], middle) - times.data());
  return above > from + 1 && middle - times[above - 1] < times[above] - middle ? above - 1 : above;
}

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
