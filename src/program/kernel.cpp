#include "program/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace pathfold {
namespace {

double code_cost(const Kernel::Code& code) {
  double cost = 0;
  for (const Node& node : code) {
    if (node.varies != Varies::by_path || node.op == Op::state || node.op == Op::store) continue;
    switch (node.op) {
      case Op::normal:
      case Op::uniform:
      case Op::sobol:
      case Op::tally: cost += 16.0 * node.width; break;
      case Op::triangular: cost += 0.5 * node.width * node.width; break;
      case Op::reduce: cost += code[node.args[0]].width; break;
      default: cost += 2.0 * node.width;
    }
  }
  return cost;
}

std::string operand_text(const Kernel::Code& code, int position) {
  const Node& node = code[position];
  const std::string range = node.width == 1 ? "" : fmt::format("..{}", node.detail + node.width - 1);
  switch (node.op) {
    case Op::literal: return fmt::format("{}", node.literal);
    case Op::parameter: return fmt::format("constant[{}{}]", node.detail, range);
    case Op::column: return fmt::format("row[{}{}]", node.detail, range);
    case Op::state: return fmt::format("state{}", node.detail);
    default: return fmt::format("v{}", position);
  }
}

std::string instruction_text(const Kernel& kernel, const Kernel::Code& code, int position) {
  const Node& node = code[position];
  const auto operand = [&](int i) { return operand_text(code, node.args[i]); };
  if (node.op == Op::enter) return fmt::format("if any {} {{", operand(0));
  if (node.op == Op::leave) return "}";
  if (node.op == Op::store) return fmt::format("state{} = {}", node.detail, operand(0));
  if (node.op == Op::tally) return fmt::format("output[{}] += {}", operand(2), operand(1));
  if (node.op == Op::record) return fmt::format("tape[{}] = {}", node.detail, operand(0));
  if (node.op == Op::accumulate) return fmt::format("slot[{}] += {}", operand(2), operand(1));
  if (node.op == Op::scatter) return fmt::format("slot[{}] += {}, {}", operand(0), operand(1), operand(2));

  std::string operands = node.op == Op::recall ? std::to_string(node.detail) : "";
  for (int i = 0; i < operand_count(node.op); ++i) operands += (i > 0 ? ", " : "") + operand(i);
  if (node.op == Op::normal || node.op == Op::uniform) operands = fmt::format("factor {}", node.detail);
  if (node.op == Op::reduce) operands += fmt::format(", {}", name_of(static_cast<Op>(node.detail)));
  if (node.op == Op::gather) {
    for (const int index : kernel.index_lists[node.detail]) operands += fmt::format(", {}", index);
  }
  const std::string width = node.width == 1 ? "" : fmt::format("[{}]", node.width);
  return fmt::format("v{}{} = {}({})", position, width, name_of(node.op), operands);
}

std::string section_text(const Kernel& kernel, const Kernel::Code& code, const std::string& title) {
  if (code.empty()) return "";
  std::string text = title + ":\n";
  std::size_t depth = 1;
  for (int i = 0; i < std::ssize(code); ++i) {
    const Op op = code[i].op;
    if (is_read_in_place(op)) continue;
    if (op == Op::leave) --depth;
    text += std::string(2 * depth, ' ') + instruction_text(kernel, code, i) + "\n";
    if (op == Op::enter) ++depth;
  }
  return text;
}

}  // namespace

std::vector<int> last_uses(const Kernel::Code& code) {
  std::vector<int> last(code.size());
  std::iota(last.begin(), last.end(), 0);
  for (int i = 0; i < std::ssize(code); ++i) {
    for (const int operand : code[i].operands()) last[operand] = i;
  }
  return last;
}

std::vector<int> reader_counts(const Kernel::Code& code) {
  std::vector<int> readers(code.size());
  for (const Node& node : code) {
    for (const int operand : node.operands()) ++readers[operand];
  }
  return readers;
}

std::vector<LineOfDraw> lines_of_draws(const Kernel::Code& code) {
  const std::vector<int> readers = reader_counts(code);
  const auto is_number = [&](int position) { return position < 0 || code[position].varies != Varies::by_path; };
  std::vector<LineOfDraw> lines(code.size());
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Node& node = code[i];
    for (int side = 0; side < 2 && (node.op == Op::multiply || node.op == Op::multiply_add); ++side) {
      const LineOfDraw line{node.args[side], node.args[1 - side], node.op == Op::multiply ? -1 : node.args[2]};
      const Node& drawn = code[line.draw];
      if (drawn.op != Op::normal || drawn.width != node.width || readers[line.draw] > 1) continue;
      if (is_number(line.slope) && is_number(line.offset)) lines[i] = line;
    }
  }
  return lines;
}

KernelCost cost_of(const Kernel& kernel) {
  return {code_cost(kernel.init) + code_cost(kernel.finish), code_cost(kernel.step) + code_cost(kernel.back)};
}

std::string listing(const Kernel& kernel) {
  return section_text(kernel, kernel.init, "init") +
         section_text(kernel, kernel.step, fmt::format("each of {} steps", kernel.steps)) +
         section_text(kernel, kernel.finish, "finish") + section_text(kernel, kernel.back, "each step, backwards");
}

}  // namespace pathfold
