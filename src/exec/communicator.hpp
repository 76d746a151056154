// How the ranks of a job talk. Every rank makes the same calls in the same order; rank 0 is the root.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/portable.hpp"

namespace pathfold {

class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  // Among the ranks that share this node.
  virtual int local_rank() const = 0;
  virtual int local_size() const = 0;
  bool is_root() const { return rank() == 0; }
  // True if any thread may make the calls, one at a time.
  virtual bool allows_other_threads() const { return false; }

  // The root's words become the sums over all ranks; other ranks' words are left unspecified.
  virtual void reduce_sum(std::span<i64> words) = 0;
  // Every rank returns the root's bytes.
  virtual std::string broadcast(std::string bytes) = 0;
  // The root returns every rank's bytes, in rank order; other ranks return nothing.
  virtual std::vector<std::string> gather(const std::string& bytes) = 0;
};

// One process on its own.
class Solo final : public Communicator {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  int local_rank() const override { return 0; }
  int local_size() const override { return 1; }
  void reduce_sum(std::span<i64> /*words*/) override {}
  std::string broadcast(std::string bytes) override { return bytes; }
  std::vector<std::string> gather(const std::string& bytes) override { return {bytes}; }
};

}  // namespace pathfold
