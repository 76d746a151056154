// Which back end a rank takes, and whether the ranks' choices fit together.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "cuda/cuda_backend.hpp"
#include "mpi/agreement.hpp"

namespace pathfold {

// Throws RunError for a GPU that is there but unusable, or one that is asked for and absent.
bool takes_gpu(BackendRequest request, const GpuSurvey& survey);

// What a rank tells the root about its device. `why_cpu` is empty unless `auto` found no GPU.
std::vector<std::string> device_fields(const DeviceInfo& device, const std::string& why_cpu);
// The lines that tell the user what was taken, and of shared or unequal devices.
// Throws RunError if the ranks differ in back end or build: their sums would not be those of any one run.
std::vector<std::string> review_devices(const std::vector<RankNote>& ranks);

// Every rank calls it. Throws AgreedFailure.
std::unique_ptr<Backend> choose_backend(const Options& options, Communicator& ranks);

}  // namespace pathfold
