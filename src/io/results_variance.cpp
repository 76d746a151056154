#include "io/results_variance.hpp"

#include <fmt/format.h>

#include "io/text_format.hpp"

namespace pathfold {

void write_variance(Hdf5File& file, const Results& results) {
  const auto write_list = [&]<class T>(const std::string& path, const std::vector<T>& values) {
    if (!values.empty()) file.write<T>(path, values, {{"", values.size()}});
  };
  file.set_attribute("/run", "scrambles", results.sampling.scrambles);
  file.set_attribute("/run", "paths_per_sample", results.sampling.paths_per_sample);
  if (results.target_met) file.set_attribute("/run", "target_met", static_cast<int>(*results.target_met));
  write_list("/run/warnings", results.warnings);
  file.add_group("/accumulators/pilot");
  tuning_fields(results.accumulators.tuning, [&](const std::string& name, const auto& values) {
    write_list("/accumulators/pilot/" + name, values);
  });
}

void read_variance(const Hdf5File& file, Results& results) {
  const auto read_list = [&]<class T>(const std::string& path, std::vector<T>& values) {
    if (file.has(path)) values = file.read<T>(path);
  };
  results.sampling = {file.attribute<int>("/run", "scrambles"), file.attribute<int>("/run", "paths_per_sample")};
  if (file.has_attribute("/run", "target_met")) results.target_met = file.attribute<int>("/run", "target_met") != 0;
  read_list("/run/warnings", results.warnings);
  tuning_fields(results.accumulators.tuning,
                [&](const std::string& name, auto& values) { read_list("/accumulators/pilot/" + name, values); });
}

std::string methods_text(const Results& results) {
  const Tuning& tuning = results.accumulators.tuning;
  std::vector<std::string> methods;
  if (results.sampling.is_sobol())
    methods.push_back(fmt::format("{} scrambles of Sobol points", results.sampling.scrambles));
  if (results.sampling.is_antithetic()) methods.emplace_back("antithetic pairs");
  if (!tuning.control_trades.empty()) methods.push_back(counted(tuning.control_trades.size(), "control variate"));
  if (!tuning.shifted_trades.empty()) {
    methods.push_back("importance sampling for " + counted(tuning.shifted_trades.size(), "trade"));
  }
  return fmt::format("{}", fmt::join(methods, ", "));
}

}  // namespace pathfold
