// Finds drifts by the cross-entropy method. A probe far into the tails comes first, since plain paths cannot show
// what they miss.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "variance/draw_kinds.hpp"
#include "variance/mixture.hpp"
#include "variance/segments.hpp"
#include "variance/shifted_sample.hpp"
#include "variance/shifts.hpp"

namespace pathfold {
namespace {

constexpr int kUsualSegments = 6;
constexpr int kIncrementsWanted = 33;
constexpr std::size_t kMostProbes = 96;
constexpr u64 kProbePaths = 1024;
constexpr u64 kSearchPaths = 4096;
constexpr int kFewestRounds = 5;
constexpr int kMostRounds = 16;
// The paths of a brief search's first rounds. After them it gains little, and goes on only with a poor mixture.
constexpr std::array<u64, 10> kBriefRounds{1024, 1024, 1024, 1024, 1024, 1024, 2048, 2048, 4096, 4096};
constexpr int kFewestBriefRounds = 3;
constexpr std::size_t kMostBriefIncrements = 12;
constexpr double kRebound = 1.4;
constexpr u64 kFirstSearchPath = 1 << 20;  // past the other pilots
constexpr double kProbeShare = 0.25;
constexpr double kProbedTiltShare = 0.625;
// A mode that seemed small in the pilot still gets paths.
constexpr double kLeastModeShare = 0.01;
constexpr double kLeastTiltShare = 0.002;
constexpr std::size_t kMostModes = 40;
constexpr std::size_t kMostComponents = 64;
// Under a good mixture and a fair one, for each trade that shares it.
constexpr double kExpectedRarity = 4;
constexpr double kSettledRarity = 12;
constexpr double kBearableRarity = 150;

// Each stage is for the prices that the earlier ones did not move.
struct ProbeStage {
  std::array<double, 3> distances;  // standard deviations
  bool is_bent = false;
};
constexpr std::array kProbeStages{ProbeStage{{3, 6, 9}}, ProbeStage{{3, 6, 9}, true}, ProbeStage{{13, 19, 26}}};

// The ends of trades, so that no trade has to pay for drift after its end, and then the middles of long segments.
std::vector<int> choose_knots(const Subject& subject, const std::vector<int>& ends, int factors) {
  const int wanted = std::max(kUsualSegments, static_cast<int>(ends.size()) + 1);
  const auto segments = static_cast<std::size_t>(std::clamp(kIncrementsWanted / factors, 1, wanted));
  std::set<int> knots{0, subject.program.steps};
  for (std::size_t i = 0; i + 1 < segments; ++i) knots.insert(ends[i * ends.size() / (segments - 1)]);
  while (knots.size() <= std::min<std::size_t>(segments, subject.program.steps)) {
    std::pair longest(0.0, 0);
    for (auto from = knots.begin(), to = std::next(from); to != knots.end(); from = to++) {
      if (*to - *from < 2) continue;
      longest = std::max(longest, {subject.times[*to] - subject.times[*from], middle_point(subject.times, *from, *to)});
    }
    knots.insert(longest.second);
  }
  return {knots.begin(), knots.end()};
}

class ShiftSearch {
 public:
  ShiftSearch(const Subject& subject, std::vector<int> ends, int factors, u64 seed, int threads)
      : subject_(subject),
        ends_(std::move(ends)),
        factors_(factors),
        knots_(choose_knots(subject, ends_, factors)),
        tilts_(candidate_tilts(subject, ends_)),
        seed_(seed),
        threads_(threads) {}

  void run(std::vector<int> trades, Shifting shifting, Search search, Tuning& tuning) {
    tuning.paths_needed.resize(subject_.trades.size());
    for (const ProbeStage& stage : kProbeStages) {
      const Mixture probes = trades.empty() ? Mixture() : probes_of(stage);
      if (!probes.empty()) trades = probe(trades, probes, shifting, tuning);
    }
    if (targets_.empty()) return;
    const double settled = std::min(kRare, kSettledRarity * static_cast<double>(targets_.size()));
    const bool is_brief = search == Search::brief && targets_.size() == 1 && tilts_.empty() &&
                          plain()[0].drift.size() <= kMostBriefIncrements;
    const int fewest_rounds = is_brief ? kFewestBriefRounds : kFewestRounds;
    u64 paths = kSearchPaths;
    for (int round = 0; round < kMostRounds; ++round) {
      if (is_brief && round < std::ssize(kBriefRounds)) paths = kBriefRounds[round];
      const double enough = is_brief && round + 1 >= std::ssize(kBriefRounds) ? kBearableRarity : settled;
      const ShiftedSample sample = draw(proposal(kProbeShare), tilts_with(kProbeShare), paths);
      bool is_settled = true;
      for (Target& target : targets_) {
        if (round >= fewest_rounds && sample.rarity(target.trade, target.level, false) < enough) continue;
        refit(target, sample);
        is_settled = false;
      }
      if (is_settled) break;
    }
    conclude(std::min(2 * paths, kSearchPaths), tuning);
  }

 private:
  struct Target {
    int trade = 0;
    double level = 0;
    double plain_rarity = 0;
    Mixture modes;
    std::vector<double> tilt_shares;
  };

  Mixture plain() const { return {{1, std::vector<double>((knots_.size() - 1) * factors_)}}; }

  // One standard deviation of a factor, or of all together for -1, spread evenly between two grid points.
  std::vector<double> steady_drift(int factor, int from, int to) const {
    const std::vector<double>& times = subject_.times;
    std::vector<double> drift = plain()[0].drift;
    for (std::size_t segment = 0; knots_[segment] < to; ++segment) {
      if (knots_[segment] < from) continue;
      const double share = (times[knots_[segment + 1]] - times[knots_[segment]]) / (times[to] - times[from]);
      const int count = factor < 0 ? factors_ : 1;
      std::fill_n(&drift[segment * factors_ + std::max(factor, 0)], count, std::sqrt(share / count));
    }
    return drift;
  }

  // A knock-in call needs a fall and then a greater rise, and a forward start a late move.
  std::vector<std::vector<double>> bent_drifts(int factor, int horizon) const {
    const auto end = std::ranges::find(knots_, horizon);
    if (end - knots_.begin() < 2) return {};
    const int middle = knots_[(end - knots_.begin()) / 2];
    std::vector<double> turn = steady_drift(factor, 0, middle);
    std::ranges::transform(turn, steady_drift(factor, middle, horizon), turn.begin(),
                           [](double early, double late) { return kRebound * late - early; });
    return {turn, steady_drift(factor, *std::prev(end), horizon)};
  }

  // Up and down, of each factor and of all together, until the end of each trade.
  Mixture probes_of(const ProbeStage& stage) const {
    std::set<int> horizons;
    for (const int end : ends_) horizons.insert(*std::ranges::lower_bound(knots_, end));
    Mixture probes;
    for (int factor = factors_ > 1 ? -1 : 0; factor < factors_ && probes.size() < kMostProbes; ++factor) {
      for (const int horizon : horizons) {
        for (const std::vector<double>& unit :
             stage.is_bent ? bent_drifts(factor, horizon) : std::vector(1, steady_drift(factor, 0, horizon))) {
          for (const double distance : stage.distances) add_both_ways(probes, unit, distance);
        }
      }
    }
    return probes;
  }

  static void add_both_ways(Mixture& probes, const std::vector<double>& unit, double distance) {
    for (const double sign : {-1.0, 1.0}) {
      for (double& drift : probes.emplace_back(Component{1, unit}).drift) drift *= sign * distance;
    }
  }

  // Returns the trades whose prices did not move.
  std::vector<int> probe(const std::vector<int>& trades, const Mixture& probes, Shifting shifting, Tuning& tuning) {
    Mixture mixture;
    blend(mixture, plain(), 0.25);
    blend(mixture, probes, 0.75);
    const ShiftedSample sample =
        draw(mixture, tilts_with(kProbedTiltShare, false), tilts_.empty() ? kProbePaths : kSearchPaths);
    std::vector<int> unmoved;
    const std::size_t known = targets_.size();
    for (const int trade : trades) {
      const auto [median, chance] = sample.median(trade);
      const double rarity = sample.rarity(trade, median, true);
      if (rarity == 0) unmoved.push_back(trade);
      if (rarity > kRare) tuning.paths_needed[trade] = kCarryingPathsNeeded * rarity;
      if (rarity == 0 || shifting == Shifting::never || (rarity <= kRare && shifting != Shifting::always)) continue;
      const double level = rarity > kRare || chance > 0.5 ? median : 0;
      refit(targets_.emplace_back(Target{trade, level, rarity}), sample);
    }
    if (targets_.size() > known) probes_.insert(probes_.end(), probes.begin(), probes.end());
    return unmoved;
  }

  void refit(Target& target, const ShiftedSample& sample) const {
    if (sample.rarity(target.trade, target.level, false) == 0) return;
    const std::vector<long double> masses = sample.masses(target.trade, target.level);
    target.modes = merged(sample.points().refit(masses), kMostModes);
    target.tilt_shares = sample.tilt_shares(masses);
  }

  // A tuning with only the jumps' mixture. All tilts get even parts of `probe_share`; without one, only those stay that
  // some trade needs.
  Tuning tilts_with(double probe_share, bool is_fitted = true) const {
    const std::size_t count = tilts_.size() / kTiltFields;
    const double of_target = is_fitted ? (1 - kPlainShare - probe_share) / static_cast<double>(targets_.size()) : 0;
    Tuning tuning;
    for (std::size_t i = 0; i < count; ++i) {
      double share = probe_share / static_cast<double>(count);
      for (const Target& target : targets_) share += of_target * target.tilt_shares[i];
      if (i > 0 && probe_share == 0 && share < kLeastTiltShare * of_target) continue;
      tuning.jump_shares.push_back(share);
      std::copy_n(&tilts_[i * kTiltFields], kTiltFields, std::back_inserter(tuning.jump_tilts));
    }
    if (tuning.jump_shares.size() < 2) return {};
    tuning.jump_shares[0] += 1 - std::accumulate(tuning.jump_shares.begin(), tuning.jump_shares.end(), 0.0);
    return tuning;
  }

  // The search keeps its probes, which may yet find another mode.
  Mixture proposal(double probe_share) const {
    Mixture modes;
    for (const Target& target : targets_) blend(modes, target.modes, 1);
    for (Component& mode : modes) mode = {std::max(mode.share, kLeastModeShare), std::move(mode.drift)};
    Mixture mixture;
    blend(mixture, plain(), kPlainShare);
    blend(mixture, merged(std::move(modes), kMostComponents), 1 - kPlainShare - probe_share);
    if (probe_share > 0) blend(mixture, probes_, probe_share);
    return mixture;
  }

  // A last run tries the mixture. A trade that it does not help, or that breaks down under it, keeps plain paths.
  void conclude(u64 paths, Tuning& tuning) {
    const Mixture mixture = proposal(0);
    const Tuning tilts = tilts_with(0);
    const ShiftedSample trial = draw(mixture, tilts, paths);
    for (const auto& [trade, level, plain_rarity, modes, tilt_shares] : targets_) {
      const double rarity = trial.rarity(trade, level, false);
      const bool is_finite = std::ranges::all_of(trial.prices(trade), [](double x) { return std::isfinite(x); });
      if (!is_finite || rarity == 0 || rarity > std::max(plain_rarity, kRare)) continue;
      tuning.shifted_trades.push_back(trade);
      tuning.shifted_levels.push_back(level);
      tuning.shifted_sizes.push_back(trial.size(trade, level));
      // The fewer paths carry the trial, the more its rarity understates the true one.
      const double doubt = std::max(1.0, rarity / (kExpectedRarity * static_cast<double>(targets_.size())));
      tuning.paths_needed[trade] = kCarryingPathsNeeded * rarity * doubt;
    }
    if (tuning.shifted_trades.empty()) return;
    tuning.jump_shares = tilts.jump_shares;
    tuning.jump_tilts = tilts.jump_tilts;
    flatten(mixture, tuning);
  }

  void flatten(const Mixture& mixture, Tuning& tuning) const {
    tuning.shift_knots = knots_;
    for (const Component& component : mixture) {
      tuning.shift_shares.push_back(component.share);
      tuning.shift_drifts.insert(tuning.shift_drifts.end(), component.drift.begin(), component.drift.end());
    }
  }

  ShiftedSample draw(const Mixture& mixture, Tuning flat, u64 paths) {
    flatten(mixture, flat);
    Rewriter rewriter(subject_.program);
    rewriter.drop_outputs();
    ShiftedCopy copy(rewriter, subject_, flat);
    for (const Value& price : prices_in(rewriter, copy.values(), subject_)) rewriter.builder().output(price);
    for (const Value& increment : copy.increments()) rewriter.builder().output(increment);
    for (const Value& term : copy.jump_terms()) rewriter.builder().output(term);
    next_path_ += paths;
    return {PilotSample(lower(std::move(rewriter).finish()), seed_, {next_path_ - paths, next_path_}, threads_),
            subject_.trades.size(), mixture, flat.jump_shares.size()};
  }

  const Subject& subject_;
  std::vector<int> ends_;  // of the trades, as grid points
  int factors_;
  std::vector<int> knots_;
  std::vector<double> tilts_;
  u64 seed_;
  int threads_;
  u64 next_path_ = kFirstSearchPath;
  Mixture probes_;
  std::vector<Target> targets_;
};

}  // namespace

void find_shifts(const Subject& subject, Shifting shifting, Search search, u64 seed, int threads, Tuning& tuning) {
  std::vector<int> trades;
  std::set<int> ends;
  for (int i = 0; i < std::ssize(subject.trades); ++i) {
    if (subject.trades[i].last_step < 0) continue;
    trades.push_back(i);
    ends.insert(subject.trades[i].last_step + 1);
  }
  const int factors = NormalFactors(subject.program).count;
  if (trades.empty() || factors == 0) return;
  ShiftSearch(subject, {ends.begin(), ends.end()}, factors, seed, threads)
      .run(std::move(trades), shifting, search, tuning);
}

}  // namespace pathfold
