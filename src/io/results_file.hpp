// The HDF5 results file. docs/results-file.md describes every dataset.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>

#include "engine/results.hpp"
#include "io/job_reader.hpp"

namespace pathfold {

// Each version only adds to the one before, so the reader takes all up to this one.
constexpr int kFormatVersion = 2;

// What decides the bits of a run's sums. A run continues a file only if all four are its own.
struct Fingerprint {
  std::string job;
  std::string build;
  std::string devices;  // the back end and each architecture, in words
  std::string plan;     // empty if the run cannot be continued

  bool operator==(const Fingerprint&) const = default;
};

// All that is known of one run.
struct RunRecord {
  JobInput input;
  Results results;
  std::string version;  // of the build that ran it
  std::string commit;
  u64 resumed_paths = 0;
  double total_seconds = 0;
  std::vector<LeftOutRow> left_out;
  Fingerprint fingerprint;

  const std::string& backend() const { return results.ranks.at(0).device.backend; }
};

// Writes the file in place. `total_seconds` is set last, from `started`, so that it includes the writing.
// Throws Hdf5Error.
void write_results(const std::filesystem::path& path, RunRecord& record, std::chrono::steady_clock::time_point started);

// `estimates` leaves out the bulk: convergence, sampled paths, accumulators and the input.
enum class ResultsPart { fingerprint, estimates, everything };

// Throws InputError for a file that is missing, foreign, damaged or of a newer format.
RunRecord read_results(const std::filesystem::path& path, ResultsPart part);

}  // namespace pathfold
