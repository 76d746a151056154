// A traced path program: init; for each step { advance; events }; finish. It is a graph without side effects.
// An adjoint sweep then visits the steps once more, from the last to the first.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "program/ops.hpp"

namespace pathfold {

// What a node's value depends on. All but the last are computed on the host, in double.
enum class Varies : std::uint8_t { never, by_job, by_step, by_path };

struct Node {
  Op op = Op::literal;
  Varies varies = Varies::never;
  int width = 1;
  std::array<int, 3> args{-1, -1, -1};  // earlier nodes
  int detail = 0;                       // see the table of operations
  double literal = 0;

  std::span<const int> operands() const { return std::span(args).first(operand_count(op)); }
  std::span<int> operands() { return std::span(args).first(operand_count(op)); }
};

struct CarriedState {
  int initial = -1;
  int next = -1;        // -1 if it never changes
  int is_backward = 0;  // 1 if it starts at the finish, and is carried from the last step to the first
};

// Turns the slots of an adjoint sweep, summed over a chunk of paths, into outputs: a sparse matrix, row by row.
// Such an output's first sum is that of the chunks' totals, and its second that of their squares over their paths.
struct Projection {
  int slots = 0;
  std::vector<int> outputs;     // by row
  std::vector<int> row_starts;  // and the end of the last
  std::vector<int> columns;     // slots
  std::vector<double> weights;
};

struct Program {
  int steps = 0;
  int factors = 0;  // draws per step
  int outputs = 0;
  std::vector<Node> nodes;
  std::vector<CarriedState> states;
  std::vector<int> step_tallies;
  std::vector<int> final_tallies;
  std::vector<std::vector<double>> data;  // of parameters, [element], and of columns, [step][element]
  std::vector<std::vector<int>> index_lists;
  std::vector<std::uint32_t> sobol_table;

  std::vector<int> taped;          // nodes of the step that the way back recalls
  std::vector<int> final_effects;  // on the slots
  std::vector<int> back_effects;
  std::shared_ptr<const Projection> projection;
};

}  // namespace pathfold
