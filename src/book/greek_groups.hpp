// Runs the fused groups of a book's Greeks on the paths of its rows.
#pragma once

#include <functional>
#include <memory>

#include "book/greek_plan.hpp"
#include "book/joint_sums.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// For each joint name, the largest weight of any of its outputs. Its sums count in that unit.
std::vector<double> joint_units(const BookPlan& plan, std::span<const Centring> centring);

class GreekGroups {
 public:
  // Every rank makes one. `centring` is the book's, and gets that of the groups' outputs.
  GreekGroups(const Job& job, const BookPlan& plan, Backend& backend, Communicator& ranks,
              std::vector<Centring>& centring);

  // Holds whole chunks of every kernel.
  u64 chunk_paths() const { return chunk_paths_; }
  std::string fingerprint() const;

  // Runs the rows too, through `run_rows`, and passes on their totals for each range.
  using RunRows = std::function<std::vector<Sums>(std::span<const PathRange>)>;
  std::vector<Sums> run(std::span<const PathRange> ranges, const RunRows& run_rows);
  // Moves what has built up into the book's sums, which have zeros there.
  void move_into(Sums& sums);

 private:
  struct Loaded {
    std::unique_ptr<Executable> executable;
    std::vector<Centring> centring;
  };

  void run_pieces(std::span<const PathRange> pieces, std::span<const Sums> totals);

  const BookPlan& plan_;
  const BookGreeks& greeks_;
  Stream stream_;
  int scrambles_;
  u64 chunk_paths_;
  std::size_t first_output_;
  JointSums joint_;
  std::vector<Loaded> loaded_;
  std::vector<double> units_;
  std::vector<double> total_weights_;  // by name
  Sums held_;                          // of the groups' outputs and the joint sums
};

}  // namespace pathfold
