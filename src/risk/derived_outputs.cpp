#include "risk/derived_outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/threads.hpp"
#include "program/passes.hpp"
#include "risk/adjoint.hpp"
#include "risk/tangents.hpp"

namespace pathfold {
namespace {

// Slots are numbered in floats.
constexpr std::size_t kMostSlots = std::size_t{1} << 24;
constexpr std::size_t kMostWeights = std::size_t{1} << 27;

// The slopes by one input of the leaves that it moves, with their positions among the leaf's values.
using LeafSlopes = std::map<int, SparseSlopes>;

LeafSlopes slopes_of_leaves(const Program& program, const DataSlopes& input, std::vector<int> leaves) {
  LeafSlopes slopes;
  const NodeSet moves = moved_by(program, std::array{&input});
  std::erase_if(leaves, [&](int leaf) {
    const Node& node = program.nodes[leaf];
    const bool is_data = node.op == Op::parameter || node.op == Op::column;
    if (moves[leaf] && is_data) slopes[leaf] = input.at(node.detail);
    return !moves[leaf] || is_data;
  });
  if (leaves.empty()) return slopes;

  Builder builder(program);
  const std::vector<Value> tangents = add_tangents(builder, input, leaves);
  std::vector<int> moved;
  std::vector<int> nodes;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (tangents[i].is(0)) continue;
    moved.push_back(leaves[i]);
    nodes.push_back(builder.index_of(builder.stretch(tangents[i], builder.program().nodes[leaves[i]].width)));
  }
  const std::vector<std::vector<double>> values = evaluate_on_host(builder.program(), nodes);
  for (std::size_t i = 0; i < moved.size(); ++i) {
    const Node& leaf = builder.program().nodes[moved[i]];
    SparseSlopes& sparse = slopes[moved[i]];
    // A slope may be the same on every step where the value is not.
    const std::size_t size =
        static_cast<std::size_t>(leaf.width) * (leaf.varies == Varies::by_step ? builder.steps() : 1);
    for (std::size_t first = 0; first < size; first += values[i].size()) {
      for (std::size_t k = 0; k < values[i].size(); ++k) {
        // An infinite level, which no path reaches, has no slope.
        if (values[i][k] == 0 || !std::isfinite(values[i][k])) continue;
        sparse.elements.push_back(static_cast<int>(first + k));
        sparse.slopes.push_back(values[i][k]);
      }
    }
  }
  return slopes;
}

class Deriver {
 public:
  Deriver(Program program, const Derivation& derivation, const Place& place)
      : plain_(merge_equal_states(settle_guards(drop_constant_states(std::move(program))))),
        builder_(plain_),
        derivation_(derivation),
        place_(place) {
    for (const int tally : plain_.final_tallies) {
      const std::array<int, 3>& args = plain_.nodes[tally].args;
      values_[static_cast<int>(plain_.nodes[args[2]].literal)] = args[1];
    }
  }

  Program run() && {
    std::shared_ptr<const Projection> projection;
    if (std::ranges::any_of(derivation_.outputs, &DerivedOutput::is_projected)) projection = sweep_and_project();
    for (const DerivedOutput& derived : derivation_.outputs) {
      builder_.replace_output(derived.output,
                              derived.is_projected() ? std::nullopt : std::optional(plain_part(derived)));
    }
    for (const int objective : derivation_.objectives) builder_.replace_output(objective, std::nullopt);
    Program program = std::move(builder_).finish();
    program.projection = std::move(projection);
    const std::vector<bool> live = live_nodes(program);
    std::size_t tape = 0;
    for (std::size_t i = 0; i < live.size(); ++i) {
      if (live[i] && program.nodes[i].op == Op::recall) tape += program.nodes[i].width;
    }
    limit(tape * program.steps, kLongestTape, "numbers of each path on their tape");
    return program;
  }

 private:
  Value plain_part(const DerivedOutput& derived) {
    Value sum = 0;
    for (const DerivedTerm& term : derived.terms) {
      if (!term.input) sum += builder_.parameter(term.weight) * builder_.value_of(values_.at(term.output));
    }
    return sum;
  }

  NodeSet moved_by_inputs(const std::set<int>& inputs) const {
    std::vector<const DataSlopes*> slopes;
    for (const int input : inputs) slopes.push_back(&derivation_.inputs[input]);
    return moved_by(plain_, slopes);
  }

  void limit(std::size_t size, std::size_t most, std::string_view what) const {
    if (size <= most) return;
    throw InputError(place_, fmt::format("the adjoint Greeks need more than {} {}; expected fewer trades, steps or "
                                         "Greeks, or greek_method = \"tangent\"",
                                         most, what));
  }

  std::shared_ptr<const Projection> sweep_and_project() {
    std::map<int, std::set<int>> inputs;  // by objective
    std::set<int> all_inputs;
    for (const DerivedOutput& derived : derivation_.outputs) {
      for (const DerivedTerm& term : derived.terms) {
        if (term.input) all_inputs.insert(*inputs[term.output].insert(*term.input).first);
      }
    }
    AdjointPass pass(builder_, moved_by_inputs(all_inputs));
    std::set<int> leaves;
    for (const auto& [objective, its_inputs] : inputs) {
      blocks_[objective] = pass.sweep(values_.at(objective), moved_by_inputs(its_inputs));
      for (const SlotBlock& block : blocks_[objective]) leaves.insert(block.leaf);
      limit(pass.slots() + derivation_.outputs.size(), kMostSlots, "sums");
    }
    slopes_.resize(derivation_.inputs.size());
    const std::vector<int> asked(all_inputs.begin(), all_inputs.end());
    for_each_task(asked.size(), default_thread_count(),
                  [&, listed = std::vector(leaves.begin(), leaves.end())](std::size_t i) {
                    slopes_[asked[i]] = slopes_of_leaves(plain_, derivation_.inputs[asked[i]], listed);
                  });

    auto projection = std::make_shared<Projection>(Projection{.row_starts = {0}});
    for (const DerivedOutput& derived : derivation_.outputs) {
      if (derived.is_projected()) add_row(derived, pass, *projection);
    }
    projection->slots = static_cast<int>(pass.slots());
    return projection;
  }

  void add_row(const DerivedOutput& derived, AdjointPass& pass, Projection& projection) {
    if (const Value plain = plain_part(derived); !plain.is(0)) {
      projection.columns.push_back(pass.sum_in_slot(plain));
      projection.weights.push_back(1);
    }
    for (const DerivedTerm& term : derived.terms) {
      if (!term.input) continue;
      for (const SlotBlock& block : blocks_.at(term.output)) {
        const auto found = slopes_[*term.input].find(block.leaf);
        if (found != slopes_[*term.input].end()) add_weights(block, found->second, term.weight, projection);
      }
    }
    limit(projection.weights.size(), kMostWeights, "weights");
    projection.outputs.push_back(derived.output);
    projection.row_starts.push_back(static_cast<int>(projection.weights.size()));
  }

  void add_weights(const SlotBlock& block, const SparseSlopes& slopes, double factor, Projection& projection) const {
    const int width = plain_.nodes[block.leaf].width;
    const int per_step = block.is_padded          ? width + 2
                         : block.elements.empty() ? width
                                                  : static_cast<int>(block.elements.size());
    for (std::size_t i = 0; i < slopes.elements.size(); ++i) {
      const int element = slopes.elements[i] % width;
      const auto add = [&](int seat) {
        projection.columns.push_back(block.first_slot + slopes.elements[i] / width * per_step + seat);
        projection.weights.push_back(factor * slopes.slopes[i]);
      };
      if (block.is_padded) {
        if (element == 0) add(0);
        add(element + 1);
        if (element == width - 1) add(width + 1);
      } else if (block.elements.empty()) {
        add(element);
      } else if (const auto seat = std::ranges::lower_bound(block.elements, element);
                 seat != block.elements.end() && *seat == element) {
        add(static_cast<int>(seat - block.elements.begin()));
      }
    }
  }

  Program plain_;
  Builder builder_;
  const Derivation& derivation_;
  const Place& place_;
  std::map<int, int> values_;                     // the node of each output
  std::map<int, std::vector<SlotBlock>> blocks_;  // by objective
  std::vector<LeafSlopes> slopes_;                // by input
};

}  // namespace

bool DerivedOutput::is_projected() const {
  return std::ranges::any_of(terms, [](const DerivedTerm& term) { return term.input.has_value(); });
}

Program with_derived_outputs(Program program, const Derivation& derivation, const Place& place) {
  return Deriver(std::move(program), derivation, place).run();
}

}  // namespace pathfold
