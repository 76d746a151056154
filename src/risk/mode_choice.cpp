#include "risk/mode_choice.hpp"

#include <map>

#include "risk/adjoint.hpp"

namespace pathfold {
namespace {

// In operations of a step.
constexpr double kTapeCost = 16;
constexpr double kOutputCost = 12;
// Tangents also win a near tie, since their errors come from every path and not from chunks.
constexpr double kAdjointOverhead = 200;

class Costs {
 public:
  explicit Costs(const Program& program) {
    std::vector<bool> is_at_finish;
    for (const Node& node : program.nodes) {
      bool at_finish = node.op == Op::last_state;
      for (const int operand : node.operands()) at_finish = at_finish || is_at_finish[operand];
      is_at_finish.push_back(at_finish);
      const double each = node.op == Op::triangular ? node.width / 2.0 : node.op == Op::normal ? 8 : 1;
      costs_.push_back(node.varies == Varies::by_path ? each * node.width * (at_finish ? 1 : program.steps) : 0);
    }
  }

  double of(const NodeSet& some, const NodeSet& others) const {
    double sum = 0;
    for (std::size_t i = 0; i < costs_.size(); ++i) sum += some[i] && others[i] ? costs_[i] : 0;
    return sum;
  }

 private:
  std::vector<double> costs_;
};

}  // namespace

bool is_adjoint_cheaper(const Program& program, std::span<const DataSlopes> inputs,
                        std::span<const Derivative> wanted) {
  std::map<int, std::vector<int>> nodes;                  // by input
  std::map<int, std::vector<const DataSlopes*>> sources;  // by node
  std::vector<int> all_nodes;
  for (const auto& [node, input] : wanted) {
    nodes[input].push_back(node);
    sources[node].push_back(&inputs[input]);
    all_nodes.push_back(node);
  }
  const NodeSet is_needed = upstream_of(program, all_nodes, Through::any_operand);
  double tape_width = 0;
  for (std::size_t i = 0; i < is_needed.size(); ++i) {
    if (is_needed[i] && program.nodes[i].op == Op::state) tape_width += program.nodes[i].width;
  }
  if (wanted.empty() || 2 * tape_width * program.steps > kLongestTape) return false;

  const Costs costs(program);
  double sweeps = 0;
  for (const auto& [node, slopes] : sources) {
    sweeps += 1.5 * costs.of(moved_by(program, slopes), upstream_of(program, std::array{node}, Through::slopes));
  }
  const double adjoint = sweeps + costs.of(is_needed, is_needed) + kTapeCost * program.steps + kAdjointOverhead;
  double tangents = kOutputCost * static_cast<double>(wanted.size());
  for (const auto& [input, roots] : nodes) {
    if (tangents > adjoint) break;
    tangents += costs.of(moved_by(program, std::array{&inputs[input]}), upstream_of(program, roots, Through::slopes));
  }
  return adjoint < tangents;
}

}  // namespace pathfold
