// Runs the rows of a program without its totals, for the pilots and checks of a book.
#pragma once

#include "accuracy/level.hpp"
#include "exec/rows.hpp"

namespace pathfold {

// Its outputs are the rows'. It sums, but cannot sample. The program must outlive it.
std::unique_ptr<Executable> load_without_totals(const RowProgram& program, Backend& backend, Precision precision);

// A Bundler: each program is a row.
std::unique_ptr<LevelCode> bundle_as_rows(std::span<const Program> programs, Precision precision, int threads);

}  // namespace pathfold
