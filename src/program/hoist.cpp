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
  HostEvaluator(const Program& program, const std::vector<std::vector<double>>& data,
                const std::vector<std::size_t>& offsets)
      : program_(program), data_(data), offsets_(offsets), values_(offsets.back()) {}

  std::span<const double> operator[](int index) const {
    return std::span(values_).subspan(offsets_[index], program_.nodes[index].width);
  }

  // Its operands must be up to date.
  void update(int index, int step) {
    const Node& node = program_.nodes[index];
    for (int i = 0; i < node.width; ++i) values_[offsets_[index] + i] = element_of(node, i, step);
  }

 private:
  double element_of(const Node& node, int i, int step) const {
    const auto operand = [&](int position, int at) {
      if (node.args[position] < 0) return 0.0;
      const std::span<const double> values = (*this)[node.args[position]];
      return values[values.size() == 1 ? 0 : at];
    };
    const int first_width = node.args[0] < 0 ? 0 : program_.nodes[node.args[0]].width;
    double total = 0;
    switch (node.op) {
      case Op::literal: return node.literal;
      case Op::parameter: return data_[node.detail][i];
      case Op::column: return data_[node.detail][static_cast<std::size_t>(step) * node.width + i];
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
  const std::vector<std::vector<double>>& data_;
  const std::vector<std::size_t>& offsets_;
  std::vector<double> values_;
};

// The nodes that no path changes but a path reads: single numbers, then arrays, and last the tables that
// are looked up in, so that their sizes move nothing else.
std::vector<int> nodes_read_by_paths(const Program& program, const std::vector<bool>& live) {
  std::vector<bool> is_read(program.nodes.size());
  std::vector<bool> is_table(program.nodes.size());
  for (std::size_t i = 0; i < program.nodes.size(); ++i) {
    const Node& node = program.nodes[i];
    if (!live[i] || node.varies != Varies::by_path) continue;
    for (const int operand : node.operands()) is_read[operand] = true;
    if (node.op == Op::lookup) is_table[node.args[0]] = true;
    if (node.op == Op::state || node.op == Op::last_state) {
      is_read[program.states[node.detail].initial] = true;
      if (program.states[node.detail].next >= 0) is_read[program.states[node.detail].next] = true;
    }
  }
  std::vector<int> read;
  for (int i = 0; i < std::ssize(program.nodes); ++i) {
    const Varies varies = program.nodes[i].varies;
    if (is_read[i] && (varies == Varies::by_job || varies == Varies::by_step)) read.push_back(i);
  }
  std::ranges::stable_sort(read, {}, [&](int i) { return program.nodes[i].width == 1 ? 0 : is_table[i] ? 2 : 1; });
  return read;
}

}  // namespace

Hoister::Hoister(Program program) : program_(std::move(program)), offsets_{0} {
  program_.data.clear();
  const std::vector<bool> live = live_nodes(program_);
  for (int i = 0; i < std::ssize(program_.nodes); ++i) {
    const Node& node = program_.nodes[i];
    const bool is_computed = live[i] && node.varies != Varies::by_path;
    if (is_computed) (node.varies == Varies::by_step ? stepping_ : fixed_).push_back(i);
    offsets_.push_back(offsets_.back() + (is_computed ? node.width : 0));
  }
  for (const int i : nodes_read_by_paths(program_, live)) {
    const Node& node = program_.nodes[i];
    const bool is_column = node.varies == Varies::by_step;
    int& size = is_column ? row_size_ : constants_;
    leaves_.emplace_back(
        i,
        Node{.op = is_column ? Op::column : Op::parameter, .varies = node.varies, .width = node.width, .detail = size});
    size += node.width;
  }
  row_size_ = (row_size_ + kRowAlignment - 1) / kRowAlignment * kRowAlignment;
}

Program Hoister::hoisted() const {
  Program program = program_;
  for (const auto& [i, leaf] : leaves_) program.nodes[i] = leaf;
  return program;
}

Tables Hoister::tabulate(const Program& source) const {
  Tables tables{std::vector<double>(constants_),
                std::vector<double>(static_cast<std::size_t>(source.steps) * row_size_)};
  HostEvaluator values(program_, source.data, offsets_);
  const auto fill = [&](Op kind, const std::vector<int>& nodes, int step, double* out) {
    for (const int i : nodes) values.update(i, step);
    for (const auto& [i, leaf] : leaves_) {
      if (leaf.op == kind) std::ranges::copy(values[i], out + leaf.detail);
    }
  };
  fill(Op::parameter, fixed_, 0, tables.constants.data());
  for (int step = 0; step < source.steps && row_size_ > 0; ++step) {
    fill(Op::column, stepping_, step, &tables.table[static_cast<std::size_t>(step) * row_size_]);
  }
  return tables;
}

std::vector<std::vector<double>> evaluate_on_host(const Program& program, std::span<const int> nodes) {
  std::vector<bool> is_needed(program.nodes.size());
  for (const int node : nodes) is_needed[node] = true;
  for (std::size_t i = is_needed.size(); i-- > 0;) {
    for (const int operand : program.nodes[i].operands()) is_needed[operand] = is_needed[operand] || is_needed[i];
  }
  std::vector<std::size_t> offsets{0};
  for (std::size_t i = 0; i < is_needed.size(); ++i) {
    offsets.push_back(offsets.back() + (is_needed[i] ? program.nodes[i].width : 0));
  }
  HostEvaluator values(program, program.data, offsets);
  std::vector<std::vector<double>> results(nodes.size());
  const auto run = [&](bool by_step, int steps) {
    const auto is_due = [&](int i) { return is_needed[i] && (program.nodes[i].varies == Varies::by_step) == by_step; };
    std::vector<int> due;
    for (int i = 0; i < std::ssize(is_needed); ++i) {
      if (is_due(i)) due.push_back(i);
    }
    for (int step = 0; step < steps && !due.empty(); ++step) {
      for (const int i : due) values.update(i, step);
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        if (is_due(nodes[i])) results[i].insert(results[i].end(), values[nodes[i]].begin(), values[nodes[i]].end());
      }
    }
  };
  run(false, 1);
  run(true, program.steps);
  return results;
}

}  // namespace pathfold
