// A program as the back ends take it: straight code for what depends on the path, and tables for the rest.
#pragma once

#include <string>
#include <vector>

#include "program/program.hpp"

namespace pathfold {

struct Kernel {
  // Operands are earlier instructions of the same section. The `detail` of a parameter is its offset in `constants`,
  // and that of a column its offset in a row of `table`. A state is stored after its last use, outside any region.
  using Code = std::vector<Node>;

  Code init;
  Code step;
  Code finish;
  Code back;  // for each step, from the last to the first
  std::vector<int> state_widths;
  std::vector<std::vector<int>> index_lists;
  int outputs = 0;
  int row_size = 0;
  int tape_width = 0;  // numbers for each step and path

  // The rest is data: kernels that differ only here compile to the same code.
  int steps = 0;
  std::vector<double> constants;  // single numbers first, then arrays
  std::vector<double> table;      // [step][row_size]
  std::vector<std::uint32_t> sobol_table;
  std::shared_ptr<const Projection> projection;  // null without an adjoint sweep
};

// Drops what no output needs, moves what no path changes into tables, and orders the rest into regions.
Kernel lower(const Program& program);

// For each instruction, the position of the last one that reads it, or its own.
std::vector<int> last_uses(const Kernel::Code& code);

// For each instruction, how many operands of others it is.
std::vector<int> reader_counts(const Kernel::Code& code);

// Without the regions that the kernel's own data never enters, and with those that it always enters as plain code.
// Where one must stay, its condition is a literal.
Kernel with_settled_regions(const Kernel& kernel);

// An instruction slope z + offset, where nothing else reads the normal draw z and no path changes the other two. Back
// ends make such a line with the draw.
struct LineOfDraw {
  int draw = -1;  // -1 for any other instruction
  int slope = -1;
  int offset = -1;  // -1 if there is none
};
std::vector<LineOfDraw> lines_of_draws(const Kernel::Code& code);

// Roughly the operations of one path.
struct KernelCost {
  double once = 0;
  double per_step = 0;

  double for_steps(int steps) const { return once + steps * per_step; }
};
KernelCost cost_of(const Kernel& kernel);
inline double cost_per_path(const Kernel& kernel) { return cost_of(kernel).for_steps(kernel.steps); }

// The code as readable text.
std::string listing(const Kernel& kernel);

}  // namespace pathfold
