// The keys of [simulation] that lower the sampling error, and `target_error`.
#include <string>

#include "io/job_tables.hpp"

namespace pathfold {
namespace {

ErrorTarget read_error_target(Fields& fields) {
  if (!fields.has("target_error")) return {};
  if (!fields.is_table("target_error")) return {.absolute = fields.number("target_error", kPositive)};
  Fields table = fields.table("target_error");
  const ErrorTarget target{table.number("absolute", kPositive, 0),
                           table.number("relative", {.lowest = 0, .highest = 1, .excludes_lowest = true}, 0)};
  if (!table.has("absolute") && !table.has("relative"))
    table.missing("relative", "a fraction of the price, or `absolute`");
  table.refuse_unknown_keys();
  return target;
}

}  // namespace

void read_variance(Fields& fields, Simulation& simulation) {
  VarianceSettings& settings = simulation.variance;
  if (fields.choice("sampler", {"philox", "sobol"}, "philox") == "sobol") settings.sampling.scrambles = kScrambles;
  if (fields.flag("antithetic", false)) settings.sampling.paths_per_sample = 2;
  settings.control_variate = fields.flag("control_variate", false);
  if (fields.has("importance_sampling")) {
    settings.shifting = fields.flag("importance_sampling", false) ? Shifting::always : Shifting::never;
  }
  settings.target = read_error_target(fields);
  const u64 unit = settings.sampling.unit();
  simulation.paths = (simulation.paths + unit - 1) / unit * unit;
}

}  // namespace pathfold
