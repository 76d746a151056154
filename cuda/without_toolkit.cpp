// The CUDA back end of a build that found no CUDA Toolkit.
#include "core/errors.hpp"
#include "cuda/cuda_backend.hpp"

namespace pathfold {

GpuSurvey survey_gpu(int /*local_rank*/) { return {.reason = "this build has no CUDA back end"}; }

std::unique_ptr<Backend> make_cuda_backend(const GpuSurvey& survey, KernelBuild /*build*/,
                                           const KernelCache& /*cache*/) {
  throw RunError(survey.reason);
}

}  // namespace pathfold
