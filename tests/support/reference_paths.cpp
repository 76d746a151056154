#include "support/reference_paths.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace pathfold::test {
namespace {

using Array = std::vector<double>;

double fraction_of(u32 word) { return (word + 0.5) / 0x1p32; }

struct ReferencePath {
  const Program& program;
  Stream stream;
  u64 path;
  std::vector<Array> states{program.states.size()};
  std::vector<Array> values{program.nodes.size()};

  double at(const Node& node, int operand, int i) const {
    if (node.args[operand] < 0) return 0;
    const Array& array = values[node.args[operand]];
    return array.at(array.size() == 1 ? 0 : i);
  }

  double element(const Node& node, int i, int step) const {
    const int size = node.args[0] < 0 ? 0 : program.nodes[node.args[0]].width;
    double total = 0;
    switch (node.op) {
      case Op::literal: return node.literal;
      case Op::parameter: return program.data[node.detail][i];
      case Op::column: return program.data[node.detail][step * node.width + i];
      case Op::normal: return reference_normal(stream, path, step, node.detail + i);
      case Op::uniform: return reference_uniform(stream, path, step, node.detail + i);
      case Op::state:
      case Op::last_state: return states[node.detail].empty() ? 0 : states[node.detail][i];
      case Op::gather: return at(node, 0, program.index_lists[node.detail][i]);
      case Op::concat: return i < size ? at(node, 0, i) : at(node, 1, i - size);
      case Op::lookup: return at(node, 0, std::clamp(static_cast<int>(at(node, 1, i)), 0, size - 1));
      case Op::tally: return 0;
      case Op::reduce:
        total = at(node, 0, 0);
        for (int j = 1; j < size; ++j) total = evaluate(static_cast<Op>(node.detail), total, at(node, 0, j));
        return total;
      case Op::triangular:
        for (int j = 0; j <= i; ++j) total += at(node, 0, i * node.width + j) * at(node, 1, j);
        return total;
      default: return evaluate(node.op, at(node, 0, i), at(node, 1, i), at(node, 2, i));
    }
  }

  void evaluate_all(int step, const std::vector<int>& tallies, Array& outputs) {
    for (std::size_t n = 0; n < values.size(); ++n) {
      values[n].resize(program.nodes[n].width);
      for (int i = 0; i < std::ssize(values[n]); ++i) values[n][i] = element(program.nodes[n], i, step);
    }
    for (const int tally : tallies) {
      const Node& node = program.nodes[tally];
      if (at(node, 0, 0) != 0) outputs.at(static_cast<int>(at(node, 2, 0))) = at(node, 1, 0);
    }
  }
};

}  // namespace

std::array<u32, 4> philox_words(Stream stream, u64 call, int step, int factor) {
  std::array<u32, 4> x{static_cast<u32>(call), static_cast<u32>(step), static_cast<u32>(call >> 32),
                       (static_cast<u32>(stream.purpose) << 24) + factor};
  std::array<u32, 2> key{static_cast<u32>(stream.seed), static_cast<u32>(stream.seed >> 32)};
  for (int round = 0; round < 10; ++round) {
    const u64 a = u64{0xD2511F53} * x[0];
    const u64 b = u64{0xCD9E8D57} * x[2];
    x = {static_cast<u32>(b >> 32) ^ x[1] ^ key[0], static_cast<u32>(b), static_cast<u32>(a >> 32) ^ x[3] ^ key[1],
         static_cast<u32>(a)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return x;
}

double reference_uniform(Stream stream, u64 path, int step, int factor) {
  return fraction_of(philox_words(stream, path / 4, step, factor)[path % 4]);
}

double reference_normal(Stream stream, u64 path, int step, int factor) {
  const u32 word = philox_words(stream, path / 8, step, factor)[path % 8 / 2];
  const long double radius = std::sqrt(-2 * std::log(static_cast<long double>(fraction_of(word))));
  const long double angle = 2 * std::numbers::pi_v<long double> * fraction_of(word * 0x9E3778C1);
  return static_cast<double>(radius * (path % 2 == 0 ? std::cos(angle) : std::sin(angle)));
}

std::vector<double> reference_outputs(const Program& program, Stream stream, u64 path) {
  Array outputs(program.outputs);
  ReferencePath walk{program, stream, path};
  walk.evaluate_all(0, {}, outputs);
  for (std::size_t s = 0; s < program.states.size(); ++s) walk.states[s] = walk.values[program.states[s].initial];
  for (int step = 0; step < program.steps; ++step) {
    walk.evaluate_all(step, program.step_tallies, outputs);
    for (std::size_t s = 0; s < program.states.size(); ++s) {
      if (program.states[s].next >= 0) walk.states[s] = walk.values[program.states[s].next];
    }
  }
  walk.evaluate_all(0, program.final_tallies, outputs);
  return outputs;
}

}  // namespace pathfold::test
