// Many programs at once: each kernel runs over rows of data, and passes values to later ones through a buffer.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "exec/backend.hpp"
#include "exec/row_layout.hpp"

namespace pathfold {

// The rows that share one kernel's code. The kernel's own data is not used.
struct RowSet {
  Kernel kernel;
  int stage = 0;  // it reads only what earlier stages store
  // If true, outputs go to the buffer. If not they are summed, and output 0 also goes into the totals.
  bool stores = false;
  // If not empty, draws are read from the buffer: that of a factor on a step is in slot draw_slots[factor] + step.
  std::vector<int> draw_slots;
  std::vector<Row> rows;
  std::vector<RowGroup> groups;
};

struct RowProgram {
  std::vector<RowSet> sets;  // in the order of their stages
  std::vector<double> constants;
  std::vector<double> tables;
  int slots = 0;  // of the buffer, for each path
  // Sums over rows along each path: the portfolio, the netting sets, then any Greeks. They are the last outputs.
  int totals = 1;
  int outputs = 0;
  u64 chunk_paths = kRoundPaths;

  int total_words() const { return kTotalWords * totals; }
  int numbers_per_path() const { return slots + total_words(); }
  int first_total_output() const { return outputs - totals; }
  // Every back end can run this many paths at once.
  u64 fewest_paths_at_once() const;
};

// A chunk of a row program holds at most this much of one path value, which a GPU keeps in shared memory.
constexpr u64 kMaxRowChunkBytes = 32768;

// Totals are added as integers, so that neither scheduling nor the ranks' shares change a bit.
struct RowScaling {
  std::vector<Centring> centring;    // by output
  std::vector<double> total_scales;  // the integer that stands for 1
  std::vector<double> group_limits;  // set by set: a group's value must be smaller, or its totals could overflow
};

// Takes every `count`th summed group, starting with `index`.
struct GroupShare {
  int index = 0;
  int count = 1;

  // Its first in a set that follows this many groups.
  std::size_t first_after(std::size_t groups) const { return (index + count - groups % count) % count; }
};

class PathCounter;

class RowExecutable {
 public:
  virtual ~RowExecutable() = default;

  // A whole number of chunks.
  virtual u64 most_paths_at_once() const = 0;
  // It must stay alive while the rows run.
  virtual void set_scaling(const RowScaling& scaling) = 0;
  // Adds to the rows' sums, and leaves these paths' totals. It may return before the work is done.
  virtual void run_rows(Stream stream, PathRange paths, GroupShare share) = 0;
  // Lets the caller add other ranks' totals to them.
  virtual void edit_totals(const std::function<void(std::span<i64>)>& edit) = 0;
  // Adds the totals of some whole chunks of those paths to their own sums.
  virtual void sum_totals(PathRange part) = 0;
  // The carried sums of these outputs since they were last taken.
  virtual Sums take_sums(int first_output, int count) = 0;
  // See exec/path_counter.hpp. This must outlive the result.
  virtual std::unique_ptr<PathCounter> make_counter() = 0;
};

inline u64 paths_within(u64 bytes, const RowProgram& program) {
  const u64 chunks = bytes / (sizeof(double) * program.numbers_per_path() * program.chunk_paths);
  return program.chunk_paths * (chunks > 0 ? chunks : 1);
}

inline u64 RowProgram::fewest_paths_at_once() const { return paths_within(u64{64} << 20, *this); }

}  // namespace pathfold
