// Finds a rank's GPU.
#include <fmt/core.h>

#include <array>

#include "cuda/compatibility.hpp"
#include "cuda/cuda_backend.hpp"
#include "cuda/driver.hpp"

namespace pathfold {
namespace {

// As nvidia-smi prints it.
std::string uuid_text(const CUuuid& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < std::ssize(uuid.bytes); ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

void fill_survey(GpuSurvey& survey, int local_rank) {
  const Driver& api = driver();
  const CUresult started = api.cuInit(0);
  if (started == CUDA_ERROR_STUB_LIBRARY) {
    survey.reason = "the NVIDIA driver is only the toolkit's stub";
    return;
  }
  Installation installation{.toolkit_version = CUDA_VERSION};
  check_cuda(api.cuDriverGetVersion(&installation.driver_version), "read the driver's version");
  survey.driver = version_text(installation.driver_version);
  if (started != CUDA_ERROR_NO_DEVICE) {
    check_cuda(started, "start the NVIDIA driver");
    check_cuda(api.cuDeviceGetCount(&survey.visible), "count the GPUs");
  }
  if (survey.visible == 0) {
    survey.reason = "the NVIDIA driver shows no GPU";
    return;
  }

  survey.index = local_rank % survey.visible;
  CUdevice device = 0;
  std::array<char, 256> name{};
  CUuuid uuid{};
  check_cuda(api.cuDeviceGet(&device, survey.index), "find the GPU");
  check_cuda(api.cuDeviceGetName(name.data(), name.size() - 1, device), "read the GPU's name");
  check_cuda(api.cuDeviceGetUuid(&uuid, device), "read the GPU's UUID");
  installation.gpu_architecture = architecture_of(device);
  survey.device = {"cuda", name.data(), fmt::format("sm_{}", installation.gpu_architecture), uuid_text(uuid)};

  installation.compiler = find_compiler();
  survey.reason = describe_mismatch(installation);
  survey.status = survey.reason.empty() ? GpuSurvey::Status::usable : GpuSurvey::Status::unusable;
}

}  // namespace

GpuSurvey survey_gpu(int local_rank) {
  GpuSurvey survey{.toolkit = version_text(CUDA_VERSION)};
  if (!has_driver()) {
    survey.reason = "no NVIDIA driver is installed";
    return survey;
  }
  try {
    fill_survey(survey, local_rank);
  } catch (const RunError& error) {
    survey.status = GpuSurvey::Status::unusable;
    survey.reason = error.what();
  }
  return survey;
}

}  // namespace pathfold
