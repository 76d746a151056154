// Reads the results file, trusting nothing in it.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "io/hdf5_file.hpp"
#include "io/results_columns.hpp"
#include "io/results_file.hpp"
#include "io/results_greeks.hpp"
#include "io/results_layout.hpp"
#include "io/results_studies.hpp"
#include "io/results_variance.hpp"

namespace pathfold {
namespace {

template <class Row>
std::vector<Row> read_table(const Hdf5File& file, const std::string& group, auto fields) {
  return read_columns<Row>(file, group + "/", fields);
}

template <class Item>
void read_lists(const Hdf5File& file, const std::string& group, std::vector<TradeResult>& trades,
                std::vector<Item> TradeResult::*list, auto fields) {
  if (!file.has(group)) return;
  for (auto& row : read_table<layout::OfTrade<Item>>(file, group, fields)) {
    expect_stored(row.trade >= 0 && std::cmp_less(row.trade, trades.size()), group + "/trade");
    (trades[row.trade].*list).push_back(std::move(row.item));
  }
}

void read_estimates(const Hdf5File& file, RunRecord& record) {
  Results& results = record.results;
  read_attributes(file, "/", record, layout::kBuild);
  read_attributes(file, "/run", record, layout::kRun);
  const bool is_single = file.attribute<std::string>("/run", "precision") == name_of(Precision::single);
  results.precision = is_single ? Precision::single : Precision::double_;
  results.exact = file.attribute<int>("/run", "exact") != 0;
  results.partial = file.has_attribute("/run", "partial") && file.attribute<int>("/run", "partial") != 0;
  if (file.has_attribute("/run", "part_first")) read_attributes(file, "/run", results.part.emplace(), layout::kPart);
  read_variance(file, results);
  results.times = file.read<double>("/run/time");
  expect_stored(!results.times.empty(), "/run/time");
  results.trades = read_table<TradeResult>(file, "/trades", layout::kTrade);
  if (file.has("/netting_sets"))
    results.netting_sets = read_table<NettingSetResult>(file, "/netting_sets", layout::kNettingSet);
  if (file.has("/left_out")) record.left_out = read_table<LeftOutRow>(file, "/left_out", layout::kLeftOut);
  read_attributes(file, "/portfolio", results.portfolio, layout::kPortfolio);
  read_attributes(file, "/portfolio", results.checks, layout::kPortfolioChecks);
  read_attributes(file, "/run", results.checks, layout::kChecks);
  if (file.has("/levels")) results.checks.levels = read_table<LevelEntry>(file, "/levels", layout::kLevel);
  for (const LevelEntry& level : results.checks.levels)
    expect_stored(level.trade >= 0 && std::cmp_less(level.trade, results.trades.size()), "/levels/trade");
  read_lists(file, "/outputs", results.trades, &TradeResult::outputs, layout::kOutput);
  read_greeks(file, results);
  read_lists(file, "/cash_flows", results.trades, &TradeResult::cash_flows, layout::kCashFlow);
  read_studies(file, results);
  results.ranks = read_table<RankReport>(file, "/ranks", layout::kRank);
  expect_stored(!results.ranks.empty(), "/ranks");
}

void read_convergence(const Hdf5File& file, Results& results) {
  results.convergence = read_table<ConvergencePoint>(file, "/convergence", layout::kConvergence);
  if (!file.has("/convergence/trade")) return;
  const auto trades = std::ssize(file.read<i64>("/convergence/trade"));
  layout::kConvergenceByTrade([&](const char* path, auto member) {
    const std::vector<double> values = file.read<double>(path);
    expect_stored(std::ssize(values) == std::ssize(results.convergence) * trades, path);
    auto row = values.begin();
    for (ConvergencePoint& point : results.convergence) {
      (point.*member).assign(row, row + trades);
      row += trades;
    }
  });
}

void read_sample(const Hdf5File& file, Results& results) {
  if (!file.has("/sample")) return;
  PathSample& sample = results.sample;
  sample.assets = file.read<std::string>("/sample/asset");
  sample.paths = file.read<i64>("/sample/path").size();
  sample.spots = file.read<double>("/sample/spot");
  expect_stored(sample.spots.size() == sample.paths * results.times.size() * sample.assets.size(), "/sample/spot");
}

void read_accumulators(const Hdf5File& file, Accumulators& accumulators) {
  accumulators.chunk_paths = file.attribute<u64>("/accumulators", "chunk_paths");
  accumulators.centring = read_table<Centring>(file, "/accumulators", layout::kCentring);
  accumulators.sums = Sums(accumulators.centring.size());
  file.read_into("/accumulators/sums", accumulators.sums.words());
  if (file.has("/accumulators/counts")) accumulators.counts = file.read<i64>("/accumulators/counts");
  for (const auto& [path, member] : layout::kPackedBytes) {
    if (!file.has(path)) continue;
    const std::vector<unsigned char> bytes = file.read<unsigned char>(path);
    (accumulators.*member).assign(bytes.begin(), bytes.end());
  }
}

JobInput read_input(const Hdf5File& file) {
  const std::vector<std::string> job = file.read<std::string>("/input/job");
  expect_stored(job.size() == 1, "/input/job");
  JobInput input{file.attribute<std::string>("/input", "name"), job.front(), file.read<std::string>("/input/settings")};
  if (!file.has("/input/files")) return input;

  const std::vector<unsigned char> bytes = file.read<unsigned char>("/input/files/bytes");
  std::span rest(bytes);
  for (const auto& [name, size] : read_table<layout::InputFile>(file, "/input/files", layout::kInputFile)) {
    expect_stored(size <= rest.size(), "/input/files/size");
    input.files[name].assign(rest.data(), rest.data() + size);
    rest = rest.subspan(size);
  }
  return input;
}

// HDF5's own words for these cases would not help a user.
void expect_hdf5(const std::filesystem::path& path) {
  const Place place{path.string()};
  std::error_code error;
  const bool is_file = std::filesystem::is_regular_file(path, error);
  if (error) throw InputError(place, "cannot be read: " + error.message());
  if (!is_file) throw InputError(place, "is not a regular file; expected the results file of `pathfold run`");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError(place, "cannot be read: " + std::generic_category().message(errno));
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  std::string start(kSignature.size(), '\0');
  stream.read(start.data(), std::ssize(start));
  if (start != kSignature) throw InputError(place, "is not an HDF5 file; expected the results file of `pathfold run`");
}

void expect_known_format(const Hdf5File& file, const Place& place) {
  const auto is_ours = [&] {
    try {
      return file.attribute<std::string>("/", "format") == layout::kFormat;
    } catch (const Hdf5Error&) {
      return false;
    }
  };
  if (!file.has_attribute("/", "format_version") || !is_ours()) {
    throw InputError(place, "is an HDF5 file, but not a results file of `pathfold run`");
  }
  const int version = file.attribute<int>("/", "format_version");
  if (version < 1 || version > kFormatVersion) {
    throw InputError(place, fmt::format("has format version {}, and this pathfold reads up to {}; use a newer one",
                                        version, kFormatVersion));
  }
}

}  // namespace

RunRecord read_results(const std::filesystem::path& path, ResultsPart part) {
  expect_hdf5(path);
  const Place place{path.string()};
  try {
    Hdf5File file(path, Hdf5File::Mode::read);
    expect_known_format(file, place);
    RunRecord record;
    if (file.has("/fingerprint")) read_attributes(file, "/fingerprint", record.fingerprint, layout::kFingerprint);
    if (part != ResultsPart::fingerprint) read_estimates(file, record);
    if (part == ResultsPart::everything) {
      read_convergence(file, record.results);
      read_sample(file, record.results);
      read_lists(file, "/exercise", record.results.trades, &TradeResult::exercise_rule, layout::kRuleEntry);
      read_accumulators(file, record.results.accumulators);
      record.input = read_input(file);
    }
    file.close();
    return record;
  } catch (const Hdf5Error& error) {
    throw InputError(place, fmt::format("is damaged or incomplete ({})", error.what()));
  }
}

}  // namespace pathfold
