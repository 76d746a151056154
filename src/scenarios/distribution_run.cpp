#include "scenarios/distribution_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "book/book_scaling.hpp"
#include "core/digest.hpp"
#include "core/stopwatch.hpp"
#include "engine/batch_loop.hpp"
#include "engine/rare_paths.hpp"
#include "exec/path_counter.hpp"
#include "scenarios/histogram.hpp"
#include "scenarios/joint_plan.hpp"
#include "scenarios/packed_words.hpp"
#include "scenarios/requests.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

// A section is a scramble of Sobol points, or else every so many rounds of paths. The loop counts the paths of one.
static_assert(kSections == kScrambles);
constexpr u64 kPathsPerThread = 1 << 18;
constexpr double kBinningOperations = 1 << 30;
constexpr double kFewestBinningPaths = 1 << 12;
constexpr double kMostBinningPaths = 1 << 16;

class CountingWork final : public PathWork {
 public:
  CountingWork(const JointPlan& plan, const Simulation& settings, const StudyContext& context)
      : plan_(plan),
        program_(plan.rows.program),
        settings_(settings),
        executable_(context.backend.load_rows(program_, settings.precision)),
        scaling_(agree_on_scaling(plan.rows, settings, *executable_, context.ranks)),
        counter_(executable_->make_counter()),
        at_once_(executable_->most_paths_at_once()) {
    // So that a processor counts values that are still in its caches.
    if (const u64 threads = context.backend.device().threads) at_once_ = std::min(at_once_, threads * kPathsPerThread);
    executable_->set_scaling(scaling_);
  }

  // The pilot's size follows from the plan alone, so that more paths keep the bins.
  std::vector<Binning> choose_binnings(int shown_bins) {
    const u64 paths = std::bit_floor(static_cast<u64>(
        std::clamp(kBinningOperations / (plan_.rows.cost_per_path + 1), kFewestBinningPaths, kMostBinningPaths)));
    std::vector<std::vector<double>> samples(plan_.subjects.size());
    run_pieces(Purpose::pilot, 0, {0, paths}, [&](PathRange /*piece*/) {
      for (std::size_t i = 0; i < samples.size(); ++i)
        std::ranges::copy(counter_->values_of(plan_.subjects[i].value), std::back_inserter(samples[i]));
    });
    executable_->take_sums(program_.first_total_output(), program_.totals);
    std::vector<Binning> binnings;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const double magnitude = plan_.subjects[i].magnitude;
      binnings.push_back(
          choose_binning(std::move(samples[i]), shown_bins, magnitude > 0 ? magnitude : 1, settings_.precision));
    }
    return binnings;
  }

  // The paths before `first_path` are counted already.
  void begin(std::vector<double> edges, u64 first_path) {
    edges_ = std::move(edges);
    first_path_ = first_path;
    clear();
  }

  std::vector<Sums> run(std::span<const PathRange> ranges) override {
    const int hands = settings_.variance.sampling.is_sobol() ? 1 : kSections;
    for (int scramble = 0; scramble < kSections / hands; ++scramble) {
      const PathRange paths{hands * ranges.front().first, hands * ranges.back().end};
      run_pieces(Purpose::pricing, scramble, paths, [&](PathRange piece) {
        const u64 first = std::clamp(hands * first_path_, piece.first, piece.end);
        counter_->count({static_cast<int>((first - piece.first) / kRoundPaths),
                         scramble + static_cast<int>(first / kRoundPaths % hands), hands});
      });
    }
    // This waits for the device. A total that could not be added up is marked in its sums.
    return {executable_->take_sums(program_.first_total_output(), program_.totals)};
  }

  Tally take_held() override {
    Tally held{.counts = counter_->counts()};
    clear();
    return held;
  }

 private:
  void clear() {
    std::vector<PathValue> values;
    for (const CountedSubject& subject : plan_.subjects) values.push_back(subject.value);
    counter_->set_bins(values, edges_);
  }

  void run_pieces(Purpose purpose, int scramble, PathRange paths, const std::function<void(PathRange)>& after) {
    const u64 start = first_of_scramble(scramble);
    for (u64 first = paths.first; first < paths.end; first += at_once_) {
      const PathRange piece{first, std::min(first + at_once_, paths.end)};
      executable_->run_rows({settings_.seed, purpose}, {start + piece.first, start + piece.end}, {});
      after(piece);
    }
  }

  const JointPlan& plan_;
  const RowProgram& program_;
  const Simulation& settings_;
  std::unique_ptr<RowExecutable> executable_;
  RowScaling scaling_;
  std::unique_ptr<PathCounter> counter_;
  u64 at_once_;
  std::vector<double> edges_;
  u64 first_path_ = 0;
};

class CountLedger final : public PlainLedger {
 public:
  // Takes up the counts of an earlier run with these edges.
  CountLedger(u64 end, std::span<const double> edges, const StudyContext& context)
      : PlainLedger(end), context_(context), fingerprint_(digest_of(edges)) {
    if (context.keeper.states.distribution.empty()) return;
    ByteReader reader(context.keeper.states.distribution);
    if (reader.next<std::string>() != fingerprint_) return;
    if (const auto done = reader.next<u64>(); done <= end) {
      done_ = resumed_ = done;
      held.counts = next_words(reader);
    }
  }

  u64 done() const { return done_; }
  bool has_failed() const { return has_failed_; }
  u64 limit() const override { return has_failed_ ? done_ : PlainLedger::limit(); }

  void add(BatchSums batch) override {
    if (!batch.ranges.empty()) done_ = batch.ranges.back().end;
    PlainLedger::add(std::move(batch));
    for (std::size_t i = 0; i < running.sums.outputs(); ++i)
      has_failed_ = has_failed_ || running.sums.rejected(i, 1) > 0;
    context_.on_progress(done_ * kSections, PlainLedger::limit() * kSections, resumed_ * kSections);
  }

  std::function<Results()> snapshot(std::vector<RankReport> /*ranks*/) override {
    return [&keeper = context_.keeper, state = has_failed_ ? "" : packed()] {
      keeper.states.distribution = state;
      return keeper.partial_prices();
    };
  }

  std::string packed() const { return pack(fingerprint_, done_) + pack_words(held.counts); }

 private:
  const StudyContext& context_;
  std::string fingerprint_;
  u64 done_ = 0;
  u64 resumed_ = 0;
  bool has_failed_ = false;
};

std::string described(const CountedSubject& subject) {
  if (subject.kind == "portfolio") return "the portfolio";
  return fmt::format("{} '{}'", subject.trade ? "trade" : "netting set", subject.name);
}

[[noreturn]] void refuse_uncounted(const std::string& what) {
  throw RunError(
      fmt::format("the value of {} is not a number, infinite or too large on some of the paths of its "
                  "distribution. Look for a division by zero, or a model that explodes",
                  what));
}

// The price may have had importance sampling. If its paths found what these plain ones did not, their tails are short.
bool misses_rare_paths(const CountedSubject& subject, const DistributionSubject& found, const Results& results) {
  const auto is_rare = [&](std::size_t trade) { return rests_on_rare_paths(results.accumulators.tuning, trade); };
  bool has_rare_trade = false;
  for (std::size_t i = 0; i < results.trades.size() && !has_rare_trade; ++i)
    has_rare_trade = subject.trade.value_or(i) == i && is_rare(i);
  Estimate price = results.portfolio;
  int doubtful = results.checks.portfolio_doubtful;
  double quantity = 1;
  if (subject.trade) {
    const TradeResult& trade = results.trades[*subject.trade];
    std::tie(price, doubtful, quantity) = std::tie(trade.price, trade.doubtful, trade.quantity);
  } else if (subject.kind != "portfolio") {
    const NettingSetResult& set = *std::ranges::find(results.netting_sets, subject.name, &NettingSetResult::name);
    std::tie(price, doubtful) = std::tie(set.value, set.doubtful);
  }
  const double error = std::hypot(found.std_error, quantity * price.std_error);
  return doubtful != 0 || (has_rare_trade && std::abs(found.mean - quantity * price.mean) > 5 * error);
}

DistributionResults distributions_of(const JointPlan& plan, std::span<const Binning> binnings,
                                     std::span<const i64> counts, const std::vector<double>& levels, Results& results) {
  DistributionResults found{.levels = levels};
  std::vector<std::string> doubted;
  for (std::size_t i = 0; i < binnings.size(); ++i) {
    const CountedSubject& subject = plan.subjects[i];
    std::vector<std::span<const i64>> sections;
    for (int section = 0; section < kSections; ++section) {
      sections.push_back(counts.subspan((section * binnings.size() + i) * kHistogramWords, kHistogramWords));
      if (sections.back()[kUncountedWord] > 0) refuse_uncounted(described(subject));
    }
    const Histogram histogram(binnings[i], std::move(sections));
    DistributionSubject& moments = found.subjects.emplace_back(histogram.moments());
    moments.name = subject.name;
    moments.kind = subject.kind;
    const bool is_short = misses_rare_paths(subject, moments, results);
    if (is_short) doubted.push_back(described(subject));
    for (const double level : levels)
      found.quantiles.emplace_back(histogram.quantile(level)).doubtful |= is_short ? 1 : 0;
    std::ranges::copy(histogram.shown_bins(), std::back_inserter(found.bins));
    for (const PointMass& mass : histogram.masses()) found.masses.emplace_back(mass).subject = static_cast<i64>(i);
  }
  if (!doubted.empty()) {
    results.warnings.push_back(
        fmt::format("The distribution of {}{} lacks the rare paths that carry its price, so its "
                    "tails may be too short. Raise `paths` under [distribution].",
                    doubted[0], doubted.size() > 1 ? fmt::format(" (and {} more)", doubted.size() - 1) : ""));
  }
  return found;
}

}  // namespace

void run_distribution(Job job, const StudyContext& context, Results* results) {
  const Stopwatch running;
  // The mean of a pair is no path's value, and a path's mirror image says little more of its tail.
  job.simulation.variance.sampling.paths_per_sample = 1;
  const JointPlan plan = plan_joint_paths(job, context.threads, context.train);
  CountingWork work(plan, job.simulation, context);
  Communicator& ranks = context.ranks;
  const std::vector<Binning> binnings =
      ranks.is_root() ? work.choose_binnings(job.distribution->bins) : std::vector<Binning>();
  std::vector<double> edges;
  for (const Binning& binning : binnings) edges.insert(edges.end(), binning.edges.begin(), binning.edges.end());

  const u64 section_paths = chunks_in(job.simulation.paths, kSections * kRoundPaths) * kRoundPaths;
  CountLedger ledger(section_paths, edges, context);
  u64 done = 0;
  ByteReader(ranks.broadcast(pack(edges, ledger.done()))).read(edges, done);
  work.begin(std::move(edges), done);
  const RowProgram& program = plan.rows.program;
  if (done < section_paths) {
    const BatchSizer sizer(context.backend, ranks.size(), program.chunk_paths, kSections * plan.rows.cost_per_path,
                           kSections * static_cast<double>(program.sets.back().groups.size()));
    RankReport uncounted;
    run_batches(work, ledger,
                {done / program.chunk_paths * program.chunk_paths, sizer, false,
                 context.keeper.is_keeping() ? &context.keeper : nullptr},
                ranks, uncounted);
  }
  if (results == nullptr) return;

  if (ledger.has_failed()) refuse_uncounted("a total");
  if (context.keeper.is_keeping()) context.keeper.states.distribution = ledger.packed();
  DistributionResults found = distributions_of(plan, binnings, ledger.held.counts, job.distribution->levels, *results);
  found.paths = section_paths * kSections;
  found.seconds = running.seconds();
  results->distribution = std::make_shared<DistributionResults>(std::move(found));
}

}  // namespace pathfold
