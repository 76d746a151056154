// The names in a results file, each beside the member that it stores. The writer and the reader share them.
#pragma once

#include <array>
#include <string_view>
#include <type_traits>
#include <utility>

#include "io/results_file.hpp"

namespace pathfold::layout {

constexpr std::string_view kFormat = "pathfold results";

// Each of these calls field(name, member) for the fields of one record, always in the same order.

void estimate_fields(auto& estimate, const char* mean_name, auto& field) {
  field(mean_name, estimate.mean);
  field("std_error", estimate.std_error);
  field("ci_low", estimate.low);
  field("ci_high", estimate.high);
  field("std_dev", estimate.std_dev);
  field("skewness", estimate.skewness);
  field("excess_kurtosis", estimate.excess_kurtosis);
}

inline constexpr auto kBuild = [](auto& record, auto& field) {
  field("version", record.version);
  field("commit", record.commit);
};

inline constexpr auto kRun = [](auto& record, auto& field) {
  field("paths", record.results.paths);
  field("resumed_paths", record.resumed_paths);
  field("seed", record.results.seed);
  field("simulate_seconds", record.results.simulate_seconds);
  field("total_seconds", record.total_seconds);
};

inline constexpr auto kPart = [](auto& part, auto& field) {
  field("part_first", part.first);
  field("part_end", part.end);
  field("paths_of_all_parts", part.run_paths);
};

inline constexpr auto kFingerprint = [](auto& fingerprint, auto& field) {
  field("job", fingerprint.job);
  field("build", fingerprint.build);
  field("devices", fingerprint.devices);
  field("plan", fingerprint.plan);
};

inline constexpr auto kPortfolio = [](auto& estimate, auto& field) { estimate_fields(estimate, "price", field); };

inline constexpr auto kTrade = [](auto& trade, auto& field) {
  field("id", trade.id);
  field("type", trade.type);
  field("quantity", trade.quantity);
  field("netting_set", trade.netting_set);
  estimate_fields(trade.price, "price", field);
  field("bias", trade.bias);
  field("bias_error", trade.bias_error);
  field("rounding", trade.rounding);
  field("relative_rounding", trade.relative_rounding);
  field("doubtful", trade.doubtful);
};

inline constexpr auto kChecks = [](auto& checks, auto& field) {
  field("multilevel", checks.multilevel);
  field("refinement", checks.refinement);
  field("rounding_paths", checks.rounding_paths);
  field("check_seconds", checks.seconds);
};

inline constexpr auto kPortfolioChecks = [](auto& checks, auto& field) {
  field("bias", checks.portfolio_bias);
  field("rounding", checks.portfolio_rounding);
  field("doubtful", checks.portfolio_doubtful);
};

inline constexpr auto kLevel = [](auto& level, auto& field) {
  field("trade", level.trade);
  field("steps", level.steps);
  field("coarse_steps", level.coarse_steps);
  field("paths", level.paths);
  field("mean", level.mean);
  field("std_error", level.std_error);
  field("cost_per_path", level.cost_per_path);
};

inline constexpr auto kNettingSet = [](auto& set, auto& field) {
  field("name", set.name);
  estimate_fields(set.value, "price", field);
  field("doubtful", set.doubtful);
};

inline constexpr auto kLeftOut = [](auto& row, auto& field) {
  field("line", row.line);
  field("trades_before", row.trades_before);
  field("id", row.id);
  field("reason", row.reason);
};

// A row of a list that each trade has, in one table for all trades.
template <class Item>
struct OfTrade {
  i64 trade = 0;
  Item item;
};

inline constexpr auto kOutput = [](auto& row, auto& field) {
  field("trade", row.trade);
  field("name", row.item.name);
  estimate_fields(row.item.value, "value", field);
};

inline constexpr auto kCashFlow = [](auto& row, auto& field) {
  field("trade", row.trade);
  field("fixing_time", row.item.fixing_time);
  field("payment_time", row.item.payment_time);
  field("fixing_date", row.item.fixing_date);
  field("payment_date", row.item.payment_date);
  field("discount_factor", row.item.discount_factor);
  field("amount", row.item.amount);
  field("std_error", row.item.std_error);
};

inline constexpr auto kRuleEntry = [](auto& row, auto& field) {
  field("trade", row.trade);
  field("right", row.item.right);
  field("time", row.item.time);
  field("name", row.item.name);
  field("value", row.item.value);
};

inline constexpr auto kConvergence = [](auto& point, auto& field) {
  field("paths", point.paths);
  field("portfolio_price", point.portfolio_price);
  field("portfolio_std_error", point.portfolio_std_error);
};

// These members hold one number for each trade.
inline constexpr auto kConvergenceByTrade = [](auto&& field) {
  field("/convergence/price", &ConvergencePoint::prices);
  field("/convergence/std_error", &ConvergencePoint::std_errors);
};

inline constexpr auto kRank = [](auto& rank, auto& field) {
  field("host", rank.host);
  field("backend", rank.device.backend);
  field("device", rank.device.name);
  field("architecture", rank.device.architecture);
  field("uuid", rank.device.uuid);
  field("threads", rank.device.threads);
  field("paths", rank.paths);
  field("compile_seconds", rank.compile_seconds);
  field("simulate_seconds", rank.simulate_seconds);
};

inline constexpr auto kCentring = [](auto& centring, auto& field) {
  field("shift", centring.shift);
  field("scale", centring.scale);
};

// What only the build that packed it can read.
inline constexpr std::array kPackedBytes{std::pair{"/accumulators/history", &Accumulators::history},
                                         std::pair{"/accumulators/studies", &Accumulators::studies}};

// The value of the field that `fields` gives as its index-th, which has the type T. A table is written and read a
// column at a time, so that a million rows are never held twice.
template <class T>
T& field_of(auto& row, std::size_t index, auto fields) {
  T* found = nullptr;
  std::size_t next = 0;
  const auto pick = [&]<class U>(const char* /*name*/, U& value) {
    if constexpr (std::is_same_v<U, T>) found = next == index ? &value : found;
    ++next;
  };
  fields(row, pick);
  return *found;
}

// A file that the job names. The contents of all of them lie end to end in one array.
struct InputFile {
  std::string name;
  u64 size = 0;
};

inline constexpr auto kInputFile = [](auto& file, auto& field) {
  field("name", file.name);
  field("size", file.size);
};

}  // namespace pathfold::layout
