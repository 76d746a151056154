// What runs a kernel: one rank's GPU, or its CPU threads.
#pragma once

#include <bit>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/errors.hpp"
#include "core/precision.hpp"
#include "core/statistics.hpp"
#include "program/kernel.hpp"
#include "random/counter.hpp"

namespace pathfold {

// A chunk is one or more rounds of this many paths. Its sums are rounded in a fixed order; all above it is exact.
constexpr u64 kRoundPaths = 512;

// The most chunks in one range: their sums fit the accumulators without a carry.
constexpr u64 kMaxRangeChunks = u64{1} << 30;

constexpr u64 chunks_in(u64 paths, u64 chunk_paths) { return (paths + chunk_paths - 1) / chunk_paths; }

// The paths [first, end).
struct PathRange {
  u64 first = 0;
  u64 end = 0;

  u64 size() const { return end - first; }
  bool operator==(const PathRange&) const = default;
};

inline void require_whole_chunks(PathRange range, u64 chunk_paths) {
  require(std::has_single_bit(chunk_paths) && chunk_paths >= kRoundPaths, "a chunk is a power of two of rounds");
  require(range.size() == 0 || range.first % chunk_paths == 0, "a range starts inside a chunk");
  require(chunks_in(range.size(), chunk_paths) <= kMaxRangeChunks, "a range has too many chunks");
}

// A kernel that is ready to run.
class Executable {
 public:
  virtual ~Executable() = default;

  // The carried sums of each range, with one centring per output, which the precision holds exactly. A range starts on
  // a multiple of `chunk_paths`.
  virtual std::vector<Sums> sum(Stream stream, std::span<const PathRange> ranges, u64 chunk_paths,
                                std::span<const Centring> centring) = 0;
  // Each path's outputs, as [output][path]. The range starts on a multiple of kRoundPaths.
  virtual std::vector<double> sample(Stream stream, PathRange range) = 0;
};

struct RowProgram;
class RowExecutable;

struct DeviceInfo {
  std::string backend;       // "cuda" or "cpu"
  std::string name;          // "NVIDIA H100 80GB HBM3", or the processor's
  std::string architecture;  // "sm_90", or the instruction set
  std::string uuid;          // of a GPU
  int threads = 0;           // of a CPU
};

class PathStore;
struct Forest;
struct TreeTop;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual DeviceInfo device() const = 0;
  // A rough number of kernel operations per second, to size the first batch.
  virtual double nominal_speed() const = 0;
  // How many chunks keep it busy.
  virtual int chunks_at_once() const { return 1; }
  // The back end and the kernel must outlive the result.
  virtual std::unique_ptr<Executable> load(const Kernel& kernel, Precision precision) = 0;
  // Starts to compile what a later `load`, or its `sample`, will need, and returns at once.
  virtual void compile_ahead(const Kernel& /*kernel*/, Precision /*precision*/, bool /*is_for_samples*/) {}
  // Null if training paths are best kept in the host's memory.
  virtual PathStore* path_store() { return nullptr; }
  // The same for a book; see exec/rows.hpp.
  virtual std::unique_ptr<RowExecutable> load_rows(const RowProgram& program, Precision precision);
  virtual void compile_rows_ahead(const RowProgram& /*program*/, Precision /*precision*/) {}
  // Backward induction through binomial trees (exec/forest.hpp). `tops` has room for one result each.
  virtual void roll_back(const Forest& /*forest*/, Precision /*precision*/, TreeTop* /*tops*/) {
    require(false, "this back end has no lattice");
  }
};

}  // namespace pathfold
