// Evaluates what no path changes, on the host and in double, into constants and a table with a row per step.
#include <algorithm>
#include <cmath>
#include <utility>

#include "program/passes.hpp"

namespace pathfold {
namespace {

// Rows of whole 16-byte groups let a GPU load several columns at once.
constexpr int kRowAlignment = 4;

class HostEvaluator {
 public:
  explicit HostEvaluator(const Program& program) : program_(program), values_(program.nodes.size()) {}

  const std::vector<double>& operator[](int index) const { return values_[index]; }

  // Its operands must be up to date.
  void update(int index, int step) {
    const Node& node = program_.nodes[index];
    values_[index].resize(node.width);
    for (int i = 0; i < node.width; ++i) values_[index][i] = element_of(node, i, step);
  }

 private:
  double element_of(const Node& node, int i, int step) const {
    const auto operand = [&](int position, int at) {
      if (node.args[position] < 0) return 0.0;
      const std::vector<double>& values = values_[node.args[position]];
      return values[values.size() == 1 ? 0 : at];
    };
    const int first_width = node.args[0] < 0 ? 0 : program_.nodes[node.args[0]].width;
    double total = 0;
    switch (node.op) {
      case Op::literal: return node.literal;
      case Op::parameter: return program_.data[node.detail][i];
      case Op::column: return program_.data[node.detail][static_cast<std::size_t>(step) * node.width + i];
      case Op::gather: return operand(0, program_.index_lists[node.detail][i]);
      case Op::concat: return i < first_width ? operand(0, i) : operand(1, i - first_width);
      case Op::lookup: return operand(0, static_cast<int>(std::fmin(std::fmax(operand(1, i), 0), first_width - 1)));
      case Op::reduce:
        total = operand(0, 0);
        for (int j = 1; j < first_width; ++j) total = evaluate(static_cast<Op>(node.detail), total, operand(0, j));
        return total;
      case Op::triangular:
        for (int j = 0; j <= i; ++j) total += operand(0, i * node.width + j) * operand(1, j);
        return total;
      default: return evaluate(node.op, operand(0, i), operand(1, i), operand(2, i));
    }
  }

  const Program& program_;
  std::vector<std::vector<double>> values_;
};

// The nodes that no path changes but a path reads: single numbers first, then arrays.
std::vector<int> nodes_read_by_paths(const Program& program, const std::vector<bool>& live) {
  std::vector<bool> is_read(program.nodes.size());
  for (std::size_t i = 0; i < program.nodes.size(); ++i) {
    const Node& node = program.nodes[i];
    if (!live[i] || node.varies != Varies::by_path) continue;
    for (const int operand : node.operands()) is_read[operand] = true;
    if (node.op == Op::state || node.op == Op::last_state) {
      is_read[program.states[node.detail].initial] = true;
      is_read[program.states[node.detail].next] = true;
    }
  }
  std::vector<int> read;
  for (int i = 0; i < std::ssize(program.nodes); ++i) {
    const Varies varies = program.nodes[i].varies;
    if (is_read[i] && (varies == Varies::by_job || varies == Varies::by_step)) read.push_back(i);
  }
  std::stable_partition(read.begin(), read.end(), [&](int i) { return program.nodes[i].width == 1; });
  return read;
}

}  // namespace

HoistedProgram hoist(Program program) {
  const std::vector<bool> live = live_nodes(program);
  HostEvaluator values(program);
  std::vector<int> stepping;
  for (int i = 0; i < std::ssize(program.nodes); ++i) {
    if (live[i] && program.nodes[i].varies <= Varies::by_job) values.update(i, 0);
    if (live[i] && program.nodes[i].varies == Varies::by_step) stepping.push_back(i);
  }

  HoistedProgram result;
  std::vector<std::pair<int, Node>> leaves;
  for (const int i : nodes_read_by_paths(program, live)) {
    Node leaf{.varies = program.nodes[i].varies, .width = program.nodes[i].width};
    if (leaf.varies == Varies::by_job) {
      leaf.op = Op::parameter;
      leaf.detail = static_cast<int>(result.constants.size());
      result.constants.insert(result.constants.end(), values[i].begin(), values[i].end());
    } else {
      leaf.op = Op::column;
      leaf.detail = std::exchange(result.row_size, result.row_size + leaf.width);
    }
    leaves.emplace_back(i, leaf);
  }

  result.row_size = (result.row_size + kRowAlignment - 1) / kRowAlignment * kRowAlignment;
  result.table.resize(static_cast<std::size_t>(program.steps) * result.row_size);
  for (int step = 0; step < program.steps && result.row_size > 0; ++step) {
    for (const int i : stepping) values.update(i, step);
    double* row = &result.table[static_cast<std::size_t>(step) * result.row_size];
    for (const auto& [i, leaf] : leaves) {
      if (leaf.op == Op::column) std::ranges::copy(values[i], row + leaf.detail);
    }
  }

  for (const auto& [i, leaf] : leaves) program.nodes[i] = leaf;
  program.data.clear();
  result.program = std::move(program);
  return result;
}

}  // namespace pathfold
