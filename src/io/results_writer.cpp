// Writes the results file.
#include <utility>

#include "io/hdf5_file.hpp"
#include "io/results_columns.hpp"
#include "io/results_file.hpp"
#include "io/results_greeks.hpp"
#include "io/results_layout.hpp"
#include "io/results_studies.hpp"
#include "io/results_variance.hpp"

namespace pathfold {
namespace {

// A group with one array for each field. Returns the axis of its rows.
template <class Row>
Axis write_table(Hdf5File& file, const std::string& group, const char* axis_name, const std::vector<Row>& rows,
                 auto fields) {
  file.add_group(group);
  Axis axis = file.write_index(group + "/" + axis_name, rows.size());
  write_columns(file, group + "/", rows, {axis}, fields);
  return axis;
}

template <class Item>
void write_lists(Hdf5File& file, const std::string& group, const char* axis_name,
                 const std::vector<TradeResult>& trades, std::vector<Item> TradeResult::*list, auto fields) {
  std::vector<layout::OfTrade<Item>> rows;
  for (std::size_t i = 0; i < trades.size(); ++i) {
    for (const Item& item : trades[i].*list) rows.push_back({static_cast<i64>(i), item});
  }
  if (!rows.empty()) write_table(file, group, axis_name, rows, fields);
}

void write_convergence(Hdf5File& file, const Results& results) {
  const Axis batches = write_table(file, "/convergence", "batch", results.convergence, layout::kConvergence);
  const std::size_t count = results.convergence.empty() ? 0 : results.convergence.front().prices.size();
  if (count == 0) return;
  const Axis trades = file.write_index("/convergence/trade", count);
  layout::kConvergenceByTrade([&](const char* path, auto member) {
    std::vector<double> values;
    values.reserve(batches.size * trades.size);
    for (const ConvergencePoint& point : results.convergence) {
      values.insert(values.end(), (point.*member).begin(), (point.*member).end());
    }
    file.write<double>(path, values, {batches, trades});
  });
}

void write_sample(Hdf5File& file, const Results& results) {
  if (results.sample.paths == 0) return;
  file.add_group("/sample");
  file.write<double>(
      "/sample/spot", results.sample.spots,
      {file.write_index("/sample/path", results.sample.paths), file.write_axis<double>("/sample/time", results.times),
       file.write_axis<std::string>("/sample/asset", results.sample.assets)});
}

void write_accumulators(Hdf5File& file, const Accumulators& accumulators) {
  const Axis outputs = write_table(file, "/accumulators", "output", accumulators.centring, layout::kCentring);
  file.set_attribute("/accumulators", "chunk_paths", accumulators.chunk_paths);
  for (const auto& [path, member] : layout::kPackedBytes) {
    const std::string& bytes = accumulators.*member;
    if (bytes.empty()) continue;
    file.write<unsigned char>(path, {reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()},
                              {{"", bytes.size()}});
  }
  if (const std::vector<i64>& counts = accumulators.counts; !counts.empty())
    file.write<i64>("/accumulators/counts", counts, {{"", counts.size()}});
  std::vector<int> powers;
  for (int power = 1; power <= kMoments; ++power) powers.push_back(power);
  file.write<i64>("/accumulators/sums", accumulators.sums.words(),
                  {outputs, file.write_axis<int>("/accumulators/power", powers),
                   file.write_index("/accumulators/word", kSumWords)});
}

void write_input(Hdf5File& file, const JobInput& input) {
  file.add_group("/input");
  file.set_attribute("/input", "name", input.name);
  file.write<std::string>("/input/job", {&input.text, 1}, {{"", 1}});
  file.write<std::string>("/input/settings", input.settings, {{"", input.settings.size()}});
  if (input.files.empty()) return;

  std::vector<layout::InputFile> files;
  std::string bytes;
  for (const auto& [name, content] : input.files) {
    files.push_back({name, content.size()});
    bytes += content;
  }
  write_table(file, "/input/files", "file", files, layout::kInputFile);
  file.write<unsigned char>("/input/files/bytes", {reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()},
                            {{"", bytes.size()}});
}

}  // namespace

void write_results(const std::filesystem::path& path, RunRecord& record,
                   std::chrono::steady_clock::time_point started) {
  const Results& results = record.results;
  Hdf5File file(path, Hdf5File::Mode::create);
  file.set_attribute("/", "format", std::string(layout::kFormat));
  file.set_attribute("/", "format_version", kFormatVersion);
  write_attributes(file, "/", record, layout::kBuild);

  write_table(file, "/trades", "trade", results.trades, layout::kTrade);
  if (!results.netting_sets.empty())
    write_table(file, "/netting_sets", "netting_set", results.netting_sets, layout::kNettingSet);
  if (!record.left_out.empty()) write_table(file, "/left_out", "row", record.left_out, layout::kLeftOut);
  file.add_group("/portfolio");
  write_attributes(file, "/portfolio", results.portfolio, layout::kPortfolio);
  write_attributes(file, "/portfolio", results.checks, layout::kPortfolioChecks);
  if (!results.checks.levels.empty()) write_table(file, "/levels", "level", results.checks.levels, layout::kLevel);
  write_lists(file, "/outputs", "output", results.trades, &TradeResult::outputs, layout::kOutput);
  write_greeks(file, results);
  write_lists(file, "/cash_flows", "flow", results.trades, &TradeResult::cash_flows, layout::kCashFlow);
  write_lists(file, "/exercise", "entry", results.trades, &TradeResult::exercise_rule, layout::kRuleEntry);
  write_convergence(file, results);
  write_sample(file, results);
  write_studies(file, results);
  write_table(file, "/ranks", "rank", results.ranks, layout::kRank);
  write_accumulators(file, results.accumulators);
  write_input(file, record.input);
  file.add_group("/fingerprint");
  write_attributes(file, "/fingerprint", record.fingerprint, layout::kFingerprint);

  file.add_group("/run");
  file.write_axis<double>("/run/time", results.times);
  file.set_attribute("/run", "precision", std::string(name_of(results.precision)));
  write_variance(file, results);
  write_attributes(file, "/run", results.checks, layout::kChecks);
  file.set_attribute("/run", "partial", static_cast<int>(results.partial));
  if (results.part) write_attributes(file, "/run", *results.part, layout::kPart);
  file.set_attribute("/run", "exact", static_cast<int>(results.exact));
  record.total_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  write_attributes(file, "/run", record, layout::kRun);
  file.close();
}

}  // namespace pathfold
