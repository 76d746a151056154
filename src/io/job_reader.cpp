#include "io/job_reader.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/files.hpp"
#include "input/text.hpp"
#include "input/toml.hpp"
#include "io/job_book.hpp"
#include "io/job_book_rows.hpp"
#include "io/job_files.hpp"
#include "io/job_settings.hpp"
#include "io/job_studies.hpp"
#include "io/job_tables.hpp"

namespace pathfold {
namespace {

// Nothing if it has a problem, which every row would repeat.
std::optional<BookMarket> market_for_book(Fields& top, const Job& job, bool has_rate, std::span<const int> correlated) {
  if ((top.has("market") && !top.is_good("market")) || (top.has("asset") && !top.is_good("asset"))) return std::nullopt;
  BookMarket market{job.clock, has_rate ? std::optional(job.rate) : std::nullopt, job.assets, {}, job.correlation};
  for (const Asset& asset : job.assets) market.asset_tables.push_back(*top.table("asset").node(asset.underlying.name));
  market.is_correlation_given.resize(job.assets.size());
  for (const int asset : correlated) market.is_correlation_given[asset] = true;
  return market;
}

Job read_tables(Document& document, const NamedFiles& files, ReadBook& book) {
  Fields top = document.fields();
  Job job;
  // The rows of a book may bring their own market.
  const bool has_only_book = top.has("book") && !top.has("trade");
  if (!top.has("market")) top.missing("market", "a [market] table with `rate`");
  Fields market = top.table("market");
  job.clock = read_clock(market, document);
  const bool has_rate = !has_only_book || market.has("rate");
  if (has_rate) job.rate = market.rate_curve("rate");
  if (!has_only_book || top.has("asset"))
    job.assets = read_job_assets(top, job.rate, !has_rate || market.is_good("rate"));
  if (!has_only_book) job.trades = read_trades(top, job.assets);
  const GivenCorrelation correlation = read_correlation(market, job.assets, job.trades);
  job.correlation = correlation.matrix;
  if (has_only_book && !top.has("asset") && market.has("correlation"))
    market.problem("correlation", "applies to [asset.NAME] tables, and the job has none");
  market.refuse_unknown_keys();
  if (top.has("book")) {
    book = read_book(top.table("book"), market_for_book(top, job, has_rate, correlation.members), job.trades, files);
    job.book = book.book;
  }
  job.simulation = read_simulation(top, find_binomial_tables(top, book.binomial_rows, book.simulated_rows));
  job.scenarios = read_scenarios(top, files);
  job.distribution = read_distribution(top, job.assets.size(), correlation.members);
  top.refuse_unknown_keys();
  return job;
}

void read_with_files(LoadedJob& loaded, const NamedFiles& files) {
  const JobInput& input = loaded.input;
  InputNode root = parse_toml(input.text, for_message(input.name));
  std::vector<Problem> bad_settings;
  for (const std::string& setting : input.settings) {
    try {
      apply_setting(root, setting);
    } catch (const InputError& error) {
      bad_settings.push_back(error.problems().front());
    }
  }

  auto& tables = *root.as<InputNode::Table>();
  const auto has = [&](std::string_view key) { return std::ranges::count(tables, key, &InputNode::Member::key) > 0; };
  if (has("book") && !has("market")) tables.push_back({"market", {.source = root.source}});

  Document document(std::move(root), {}, [&](const std::string& name) { return files(name, kMaxJobFileBytes); });
  Fields top = document.fields();
  for (Problem& problem : bad_settings) top.problem(std::move(problem));
  ReadBook book;
  loaded.job = read_tables(document, files, book);
  std::vector<Problem> problems = document.problems();
  std::ranges::move(book.problems, std::back_inserter(problems));
  if (!problems.empty()) throw InputError(std::move(problems));
  loaded.omissions = std::move(book.omissions);
  loaded.book = book.book;
}

}  // namespace

JobInput read_job_file(const std::filesystem::path& path, std::vector<std::string> settings) {
  try {
    return {.name = path.string(), .text = read_file(path, kMaxJobFileBytes), .settings = std::move(settings)};
  } catch (const RunError& error) {
    throw InputError(Place{}, for_message(error.what()));
  }
}

LoadedJob load_job(JobInput input, const FilePlaces& places) {
  const std::filesystem::path folder = places.folder.value_or(std::filesystem::path(input.name).parent_path());
  LoadedJob loaded{.input = std::move(input)};
  std::map<std::string, std::string>& read = loaded.input.files;
  const auto files = [&](const std::string& name, std::size_t most_bytes) -> const std::string& {
    if (!read.contains(name)) {
      const bool is_moved = places.paths.contains(name);
      read.emplace(name,
                   read_file(is_moved ? std::filesystem::path(places.paths.at(name)) : folder / name, most_bytes));
    }
    return read.at(name);
  };
  read_with_files(loaded, files);
  for (const auto& [name, path] : places.paths) {
    if (!read.contains(name)) throw InputError({"--file"}, "the job names no file " + in_quotes(name));
  }
  return loaded;
}

LoadedJob load_job(const std::filesystem::path& path, std::vector<std::string> settings) {
  return load_job(read_job_file(path, std::move(settings)), FilePlaces{});
}

LoadedJob load_stored_job(JobInput input) {
  LoadedJob loaded{.input = std::move(input)};
  const std::map<std::string, std::string>& stored = loaded.input.files;
  const auto files = [&](const std::string& name, std::size_t /*most_bytes*/) -> const std::string& {
    if (!stored.contains(name)) throw RunError("the file " + in_quotes(name) + " is not stored with the job");
    return stored.at(name);
  };
  read_with_files(loaded, files);
  return loaded;
}

Job read_job(const JobInput& input) { return load_stored_job(input).job; }

}  // namespace pathfold
