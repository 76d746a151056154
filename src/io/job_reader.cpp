#include "io/job_reader.hpp"

#include <utility>

#include "core/files.hpp"
#include "input/text.hpp"
#include "input/toml.hpp"
#include "io/job_settings.hpp"
#include "io/job_tables.hpp"

namespace pathfold {
namespace {

// Room for a correlation matrix of kMaxAssets with every digit.
constexpr std::size_t kMaxFileBytes = std::size_t{32} << 20;

Job read_tables(Document& document) {
  Fields top = document.fields();
  Job job{.simulation = read_simulation(top)};
  if (!top.has("market")) top.missing("market", "a [market] table with `rate`");
  Fields market = top.table("market");
  job.clock = read_clock(market, document);
  job.rate = market.rate_curve("rate");
  job.assets = read_job_assets(top, job.rate, market.is_good("rate"));
  job.trades = read_trades(top, job.assets);
  job.correlation = read_correlation(market, job.assets, job.trades);
  market.refuse_unknown_keys();
  top.refuse_unknown_keys();
  return job;
}

Job read_with_files(const JobInput& input, FileReader read_named_file) {
  InputNode root = parse_toml(input.text, for_message(input.name));
  std::vector<Problem> bad_settings;
  for (const std::string& setting : input.settings) {
    try {
      apply_setting(root, setting);
    } catch (const InputError& error) {
      bad_settings.push_back(error.problems().front());
    }
  }

  Document document(std::move(root), {}, std::move(read_named_file));
  Fields top = document.fields();
  for (Problem& problem : bad_settings) top.problem(std::move(problem));
  // A job with a book may have no other table, so nothing more is said about it.
  if (top.has("book")) {
    top.problem("book", "is not supported by this version; write each trade as a [[trade]] table");
    document.throw_if_bad();
  }
  Job job = read_tables(document);
  document.throw_if_bad();
  return job;
}

}  // namespace

LoadedJob load_job(const std::filesystem::path& path, std::vector<std::string> settings) {
  JobInput input{.name = path.string(), .settings = std::move(settings)};
  try {
    input.text = read_file(path, kMaxFileBytes);
  } catch (const RunError& error) {
    throw InputError(Place{}, for_message(error.what()));
  }
  Job job = read_with_files(input, [&](const std::string& name) {
    if (!input.files.contains(name)) input.files.emplace(name, read_file(path.parent_path() / name, kMaxFileBytes));
    return input.files.at(name);
  });
  return {std::move(input), std::move(job)};
}

Job read_job(const JobInput& input) {
  return read_with_files(input, [&](const std::string& name) {
    if (!input.files.contains(name)) throw RunError("the file " + in_quotes(name) + " is not stored with the job");
    return input.files.at(name);
  });
}

}  // namespace pathfold
