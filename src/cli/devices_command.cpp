// `pathfold devices`
#include <fmt/core.h>

#include "cli/backend_choice.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/errors.hpp"
#include "cpu/cpu_backend.hpp"
#include "io/text_format.hpp"

namespace pathfold {
namespace {

std::string or_none(const std::string& text) { return text.empty() ? "none" : text; }

// Also runs the known-answer test, which a survey does not.
GpuSurvey tested_gpu(const Communicator& ranks) {
  GpuSurvey survey = survey_gpu(ranks.local_rank());
  try {
    if (survey.status == GpuSurvey::Status::usable)
      make_cuda_backend(survey, KernelBuild::optimised, KernelCache::of_rank(ranks.rank()));
  } catch (const RunError& error) {
    survey.status = GpuSurvey::Status::unusable;
    survey.reason = error.what();
  }
  return survey;
}

std::vector<std::string> device_cells(const GpuSurvey& gpu, const DeviceInfo& device) {
  const bool is_absent = gpu.status == GpuSurvey::Status::absent;
  return {gpu.status == GpuSurvey::Status::unusable ? "unusable" : device.backend,
          or_none(device.name),
          or_none(device.architecture),
          is_absent ? counted(device.threads, "thread") : fmt::format("GPU {} of {}", gpu.index, gpu.visible),
          or_none(gpu.driver),
          or_none(gpu.toolkit)};
}

std::string device_table(const std::vector<RankNote>& ranks) {
  TextTable table({{"rank", TextTable::Align::right},
                   {"host"},
                   {"back end"},
                   {"device"},
                   {"architecture"},
                   {"takes"},
                   {"CUDA driver"},
                   {"toolkit"}});
  for (const RankNote& rank : ranks) {
    std::vector<std::string> row{std::to_string(rank.rank), rank.host};
    row.insert(row.end(), rank.fields.begin(), rank.fields.end());
    table.add_row(row);
  }
  return table.text();
}

}  // namespace

void devices_command(Communicator& ranks) {
  const GpuSurvey gpu = tested_gpu(ranks);
  const bool is_absent = gpu.status == GpuSurvey::Status::absent;
  const DeviceInfo device =
      is_absent ? make_cpu_backend(default_thread_count(ranks.local_size()))->device() : gpu.device;
  const std::vector<RankNote> rows = gather_notes(ranks, device_cells(gpu, device));
  on_root(ranks, [&] { print_result(device_table(rows)); });

  // The rest is what `run` would say, and fails where it would.
  on_every_rank(ranks, [&] { takes_gpu(BackendRequest::automatic, gpu); });
  const std::vector<RankNote> devices = gather_notes(ranks, device_fields(device, is_absent ? gpu.reason : ""));
  on_root(ranks, [&] {
    for (const std::string& line : review_devices(devices)) print_result(printable_lines(line) + "\n");
  });
}

}  // namespace pathfold
