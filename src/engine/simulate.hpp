// Prices a job of one fused kernel.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <utility>

#include "engine/checkpoints.hpp"
#include "engine/plan.hpp"
#include "engine/results.hpp"
#include "exec/communicator.hpp"

namespace pathfold {

struct Progress {
  u64 paths_done = 0;
  u64 paths = 0;
  double seconds = 0;  // since the first batch began
  Estimate portfolio;
  u64 first_path = 0;           // of the first batch
  const char* study = nullptr;  // the name of what runs after the prices, if that is under way
};

// One of several runs that each take a range of a job's paths.
struct RunPart {
  int index = 0;
  int count = 1;
};

// What the caller of a run gets from it before its end. Pass it on to the main batch loop, and never to a pilot.
struct RunHooks {
  RunHooks() = default;
  template <std::invocable<const Progress&> Show>
  RunHooks(Show show, Checkpoints* store = nullptr) : on_progress(std::move(show)), checkpoints(store) {}

  std::function<void(const Progress&)> on_progress;  // with several ranks, on another thread
  Checkpoints* checkpoints = nullptr;
  RunPart part;  // of a job without a target error
};

// The root's pilot decides for all, since the ranks' processors may round differently.
std::vector<Centring> agree_on_centring(const Job& job, const Plan& plan, Communicator& ranks);

// Every rank calls it; only the root gets results, and calls of `on_progress`, a few a second.
// The root throws RunError, naming the trade, if a path's value is not finite. Any rank may throw for its device.
std::optional<Results> simulate(const Job& job, const Plan& plan, Backend& backend, Communicator& ranks,
                                const RunHooks& hooks = {});

// By output, from a few pilot paths on this rank's CPU.
std::vector<Centring> pilot_centring(const Job& job, const Plan& plan);

}  // namespace pathfold
