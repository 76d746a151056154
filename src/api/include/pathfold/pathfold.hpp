// Pathfold as a library: prices a job in the calling process, on one GPU or on CPU threads. It prints nothing and
// uses no MPI.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace pathfold {

// `automatic` takes the first visible GPU if there is one. A GPU that is there but unusable is a RunFailure.
enum class Hardware { automatic, cuda, cpu };

struct PricingOptions {
  std::vector<std::string> settings = {};  // each as for --set, such as "simulation.paths=1e6"
  Hardware hardware = Hardware::automatic;
  int threads = 0;                    // on the CPU; 0 takes every core that the process may use
  std::filesystem::path output = {};  // also writes this results file; an earlier one is kept as NAME.1.h5
};

struct Figure {
  double value = 0;
  double std_error = 0;
  double ci_low = 0;  // the 95% confidence interval
  double ci_high = 0;
  bool doubtful = false;  // of a price or a total: it rests on too few paths, so trust neither it nor its errors
};

struct PricedTrade {
  std::string id;
  double quantity = 1;
  Figure price;                           // per unit
  double bias = 0;                        // the estimated error from steps, or NaN if there is no estimate
  std::map<std::string, Figure> greeks;   // by names such as "delta:SPX"
  std::map<std::string, Figure> outputs;  // a product's or script's named outputs
};

struct PricedJob {
  std::vector<PricedTrade> trades;  // in input order
  Figure portfolio;
  std::map<std::string, Figure> netting_sets;
  std::vector<std::string> warnings;  // read them: they name skipped rows and doubtful errors
  std::uint64_t paths = 0;
  std::string backend;  // "cuda" or "cpu"
};

// what() lists every problem of the job, as the program does.
struct BadJob : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct RunFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// These throw BadJob or RunFailure. Call them from one thread at a time.
PricedJob price_file(const std::filesystem::path& job, const PricingOptions& options = {});
// Files that the job names are relative to the current folder.
PricedJob price_text(const std::string& toml, const PricingOptions& options = {});

}  // namespace pathfold
