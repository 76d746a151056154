// The [simulation] table.
#include <charconv>
#include <string>

#include "io/job_tables.hpp"

namespace pathfold {
namespace {

constexpr u64 kDefaultSeed = 1;
constexpr u64 kMaxSamplePaths = 100'000;

// TOML's integers end at 2^63 - 1, so a larger seed is written as text, or as the negative number with its bits.
u64 read_seed(Fields& fields) {
  const InputNode* node = fields.node("seed");
  if (node == nullptr) return kDefaultSeed;
  if (const auto* whole = node->as<i64>()) return static_cast<u64>(*whole);
  if (node->as<double>() != nullptr) return fields.whole("seed", 0, u64{1} << 53);
  if (const auto* text = node->as<std::string>()) {
    const bool is_hex = text->starts_with("0x");
    const char* end = text->data() + text->size();
    u64 seed = 0;
    const auto parsed = std::from_chars(text->data() + (is_hex ? 2 : 0), end, seed, is_hex ? 16 : 10);
    if (parsed.ec == std::errc() && parsed.ptr == end) return seed;
  }
  fields.problem("seed", "expected a whole number of at most 64 bits, found " + describe(*node));
  return kDefaultSeed;
}

}  // namespace

Simulation read_simulation(Fields& top, BinomialTables binomial) {
  const bool needs_paths = binomial != BinomialTables::all;
  if (!needs_paths && !top.has("simulation")) return {.seed = kDefaultSeed};
  if (!top.has("simulation")) top.missing("simulation", "a [simulation] table with `paths`");
  Fields fields = top.table("simulation");
  Simulation simulation{.place = top.place("simulation")};
  if (needs_paths || fields.has("paths")) simulation.paths = fields.whole("paths", 1, kMaxPaths);
  simulation.seed = read_seed(fields);
  const bool is_single = fields.choice("precision", {"double", "single"}, "double") == "single";
  simulation.precision = is_single ? Precision::single : Precision::double_;
  if (fields.has("steps_per_year")) {
    simulation.steps_per_year = fields.number("steps_per_year", {.lowest = 0, .highest = 1e8, .excludes_lowest = true});
  }
  if (fields.has("multilevel")) simulation.multilevel = fields.flag("multilevel", false);
  simulation.cash_flows = fields.flag("cash_flows", false);
  simulation.sample_paths = fields.whole("sample_paths", 0, kMaxSamplePaths, 0);
  if (fields.is_good("paths") && simulation.sample_paths > simulation.paths) {
    fields.problem("sample_paths", "expected no more than `paths`, which is " + std::to_string(simulation.paths));
  }
  read_greeks(fields, simulation);
  refuse_what_needs_paths(fields, simulation, binomial);
  read_variance(fields, simulation);
  simulation.checkpoint_seconds = fields.number("checkpoint_seconds", kPositive, simulation.checkpoint_seconds);
  fields.refuse_unknown_keys();
  return simulation;
}

}  // namespace pathfold
