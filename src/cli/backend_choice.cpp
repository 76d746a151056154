#include "cli/backend_choice.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "core/errors.hpp"
#include "cpu/cpu_backend.hpp"
#include "io/text_format.hpp"

namespace pathfold {
namespace {

enum DeviceField : std::size_t { kBackendField, kKindField, kUuidField, kThreadsField, kWhyCpuField };

std::string choice_text(const std::vector<RankNote>& ranks) {
  const std::vector<std::string>& root = ranks.front().fields;
  std::string text = fmt::format("Back end: {}, {}", root[kBackendField], root[kKindField]);
  if (ranks.size() > 1) text += ", " + counted(ranks.size(), "rank");
  if (root[kBackendField] == "cpu") {
    u64 threads = 0;
    for (const RankNote& rank : ranks) threads += std::stoi(rank.fields[kThreadsField]);
    text += ", " + counted(threads, "thread");
  }
  if (!root[kWhyCpuField].empty()) text += "\nNo GPU is used: " + root[kWhyCpuField];
  return text;
}

std::vector<RankNote> ranks_sharing_a_gpu(const std::vector<RankNote>& ranks) {
  std::vector<RankNote> sharing;
  for (const auto& group : group_by_field(ranks, kUuidField)) {
    const bool is_gpu = !group.front().fields[kUuidField].empty();
    if (is_gpu && group.size() > 1) sharing.insert(sharing.end(), group.begin(), group.end());
  }
  return sharing;
}

}  // namespace

bool takes_gpu(BackendRequest request, const GpuSurvey& survey) {
  if (survey.status == GpuSurvey::Status::usable) return true;
  if (survey.status == GpuSurvey::Status::absent && request == BackendRequest::automatic) return false;
  throw RunError(fmt::format("cannot use a GPU: {}\n`--backend cpu` runs without one.", survey.reason));
}

std::vector<std::string> device_fields(const DeviceInfo& device, const std::string& why_cpu) {
  return {device.backend, fmt::format("{} ({})", device.name, device.architecture), device.uuid,
          std::to_string(device.threads), why_cpu};
}

std::vector<std::string> review_devices(const std::vector<RankNote>& ranks) {
  if (const std::string backends = disagreement(ranks, kBackendField); !backends.empty()) {
    throw RunError(
        fmt::format("the ranks took different back ends: {}\nGive every rank a GPU (see `pathfold devices`), or use "
                    "`--backend cpu`.",
                    backends));
  }
  std::vector<std::string> lines{choice_text(ranks)};
  if (const std::string kinds = disagreement(ranks, kKindField); !kinds.empty()) {
    lines.push_back("The devices differ, so the last bits may depend on the rank count: " + kinds);
  }
  if (const std::vector<RankNote> sharing = ranks_sharing_a_gpu(ranks); !sharing.empty()) {
    lines.push_back(
        fmt::format("Sharing a GPU, which gains no speed: {}. Start one rank for each GPU.", name_ranks(sharing)));
  }
  return lines;
}

std::unique_ptr<Backend> choose_backend(const Options& options, Communicator& ranks) {
  std::unique_ptr<Backend> backend;
  std::string why_cpu;
  on_every_rank(ranks, [&] {
    if (options.backend != BackendRequest::cpu) {
      const GpuSurvey survey = survey_gpu(ranks.local_rank());
      if (takes_gpu(options.backend, survey)) {
        backend = make_cuda_backend(survey, KernelBuild::optimised, KernelCache::of_rank(ranks.rank()));
        return;
      }
      why_cpu = survey.reason;
    }
    backend = make_cpu_backend(options.threads.value_or(default_thread_count(ranks.local_size())));
  });

  const std::vector<RankNote> devices = gather_notes(ranks, device_fields(backend->device(), why_cpu));
  on_root(ranks, [&] {
    for (const std::string& line : review_devices(devices)) {
      if (!options.quiet) print_message(line);
    }
  });
  return backend;
}

}  // namespace pathfold
