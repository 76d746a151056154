// Makes a program from another: copies of its graph with other draws, new nodes, and other values for its outputs.
#pragma once

#include <functional>
#include <vector>

#include "program/builder.hpp"

namespace pathfold {

class Rewriter {
 public:
  // The value of each node of the source.
  using Copy = std::vector<Value>;
  // What takes the place of a normal or uniform draw.
  using Redraw = std::function<Value(const Node& node, Value drawn)>;

  struct Tally {
    int node = 0;
    int value = 0;   // the node that it sums
    int output = 0;  // the last, if it has one for each of several steps
    bool is_in_step = false;
  };

  // The source must outlive it. New outputs follow the source's, or start from 0 after `drop_outputs`.
  explicit Rewriter(const Program& source);

  Builder& builder() { return builder_; }

  // Each copy has states of its own; what no path changes is shared.
  Copy copy(const Redraw& redraw = {});

  // The source's. Each is part of the result only if it is passed to `keep`.
  const std::vector<Tally>& tallies() const { return tallies_; }
  void keep(const Tally& tally, const Copy& copy, Value value);
  void drop_outputs() { builder_.program_.outputs = 0; }

  Program finish() && { return std::move(builder_).finish(); }

 private:
  const Program& source_;
  Builder builder_;
  std::vector<Tally> tallies_;
};

}  // namespace pathfold
