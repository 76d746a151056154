// Lowers a program's structure once, and then the data of any number of programs that share it.
#pragma once

#include <string>

#include "program/kernel.hpp"
#include "program/passes.hpp"

namespace pathfold {

class Lowering {
 public:
  explicit Lowering(const Program& program);

  // Its data is that of the first program.
  const Kernel& kernel() const& { return kernel_; }
  Kernel kernel() && { return std::move(kernel_); }
  // For a program with the same `structure_of`.
  Tables tabulate(const Program& program) const { return hoister_.tabulate(program); }

 private:
  Hoister hoister_;
  Kernel kernel_;
};

// Bytes that two programs share exactly if they differ only in their data and their number of steps.
std::string structure_of(const Program& program);

}  // namespace pathfold
