#include "engine/occasions.hpp"

#include <algorithm>
#include <tuple>

namespace pathfold {
namespace {

void add_run(Occasions& occasions, double time, int index, int step) {
  occasions.times.push_back(time);
  occasions.indices.push_back(index);
  occasions.steps.push_back(step);
}

void add_dated_event(const Event& event, const TimeGrid& grid, Agenda& agenda) {
  Occasions future{.event = &event};
  for (int i = 0; i < std::ssize(event.times); ++i) {
    const double time = event.times[i];
    if (time <= kSameTime) {
      agenda.known.push_back({&event, {time}, {i}});
    } else {
      add_run(future, time, i, grid.point_of(time) - 1);
    }
  }
  if (!future.steps.empty()) agenda.simulated.push_back(std::move(future));
}

// The dates strictly between two times that the history has for all of the assets.
std::vector<double> recorded_times(const Job& job, const std::vector<int>& assets, double from, double until) {
  std::vector<double> times;
  if (assets.empty()) return times;
  for (const Fixing& fixing : job.assets[assets[0]].underlying.history) {
    const auto has_it = [&](int asset) { return job.assets[asset].underlying.fixing_at(fixing.time).has_value(); };
    if (fixing.time > from + kSameTime && fixing.time < until - kSameTime && std::ranges::all_of(assets, has_it)) {
      times.push_back(fixing.time);
    }
  }
  return times;
}

// The path so far has been at every fixing since the watch began, today's included, and is now at the spot.
// A watch that ends today ends with the fixing.
void add_known_moments(const Job& job, const Contract& contract, const Event& event, Agenda& agenda) {
  const double from = event.times.front();
  const double until = std::min(event.times.back(), 0.0);
  std::vector<double> times = recorded_times(job, contract.assets, from, until);
  times.insert(times.begin(), from);
  if (until > from + kSameTime) times.push_back(until);
  for (std::size_t i = 0; i < times.size(); ++i) agenda.known.push_back({&event, {times[i]}, {i == 0 ? 0 : 1}});
  if (event.times.back() > kSameTime)
    agenda.known.push_back({.event = &event, .times = {0}, .indices = {1}, .skips_fixing = true});
}

void add_continuous_event(const Job& job, const Contract& contract, const Event& event, const TimeGrid& grid,
                          Agenda& agenda) {
  const double from = event.times.front();
  const double until = event.times.back();
  if (from > kSameTime) {
    agenda.simulated.push_back({&event, {from}, {0}, {grid.point_of(from) - 1}});
  } else {
    add_known_moments(job, contract, event, agenda);
  }
  Occasions bridged{.event = &event, .has_bridge = true};
  for (int step = grid.point_of(from); step < grid.point_of(until); ++step) {
    add_run(bridged, grid.times[step + 1], 1, step);
  }
  if (!bridged.steps.empty()) agenda.simulated.push_back(std::move(bridged));
}

}  // namespace

Agenda make_agenda(const Job& job, const Contract& contract, const TimeGrid& grid) {
  Agenda agenda;
  for (const Event& event : contract.events) {
    if (event.continuous) {
      add_continuous_event(job, contract, event, grid, agenda);
    } else {
      add_dated_event(event, grid, agenda);
    }
  }
  // Times a hair apart become one, so that the order of declaration decides between them.
  const auto time_of = [](const Occasions& run) { return run.times[0]; };
  std::ranges::sort(agenda.known, {}, time_of);
  for (std::size_t i = 0; i < agenda.known.size(); ++i) {
    double& time = agenda.known[i].times[0];
    if (time >= -kSameTime) time = 0;
    if (i > 0 && time <= time_of(agenda.known[i - 1]) + kSameTime) time = time_of(agenda.known[i - 1]);
  }
  std::ranges::sort(agenda.known, {},
                    [](const Occasions& run) { return std::tuple(run.times[0], run.event, run.skips_fixing); });
  return agenda;
}

}  // namespace pathfold
