// Which nodes of a program depend on which, through its carried states too.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "program/program.hpp"

namespace pathfold {

// How a program's data move with one input: for each entry of `data` that does, the slope of each element that does.
struct SparseSlopes {
  std::vector<int> elements;
  std::vector<double> slopes;
};
using DataSlopes = std::map<int, SparseSlopes>;

using NodeSet = std::vector<bool>;

enum class Through { any_operand, all_but_seams, slopes };

// The nodes that depend on some of `sources`, and those themselves.
NodeSet downstream_of(const Program& program, NodeSet sources, Through through);
// The nodes that `roots` depend on, and those themselves.
NodeSet upstream_of(const Program& program, std::span<const int> roots, Through through);

// The nodes whose values vary smoothly with some of these inputs.
NodeSet moved_by(const Program& program, std::span<const DataSlopes* const> inputs);

inline bool reads_state(const Node& node) { return node.op == Op::state || node.op == Op::last_state; }

}  // namespace pathfold
