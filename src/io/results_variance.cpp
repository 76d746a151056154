#include "io/results_variance.hpp"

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

}  // namespace pathfold
