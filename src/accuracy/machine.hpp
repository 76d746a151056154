// Where the checks of a run do their work, and how its ranks come to one decision.
#pragma once

#include <memory>

#include "core/bytes.hpp"
#include "exec/backend.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

// Work is counted in kernel operations, never in seconds, so that timing cannot reach the results.
// This many take a few milliseconds on one core.
constexpr double kUnnoticedOperations = 3e7;

// Roughly the operations that would take as long. Local volatility has by far the dearest tables, and keeps them among
// its constants.
inline double cost_to_tabulate(const Kernel& kernel) {
  constexpr double kPerConstant = 2500;
  constexpr double kPerTableEntry = 200;
  return kPerConstant * static_cast<double>(kernel.constants.size()) +
         kPerTableEntry * static_cast<double>(kernel.table.size());
}

class Machine {
 public:
  Machine(Backend& backend, Communicator& ranks);

  Backend& backend() const { return backend_; }
  Backend& cpu() const { return own_cpu_ ? *own_cpu_ : backend_; }
  // The CPU, if it does that much before a GPU has compiled a kernel.
  Backend& backend_for(double operations) const;
  Communicator& ranks() const { return ranks_; }

  // The root's value. Every decision passes through here, since the ranks' processors may round differently.
  template <class T>
  T agreed(const T& value) const {
    return ByteReader(ranks_.broadcast(pack(value))).next<T>();
  }

 private:
  Backend& backend_;
  Communicator& ranks_;
  std::unique_ptr<Backend> own_cpu_;
};

}  // namespace pathfold
