// Work on many trades of a job: done side by side, and filed in order.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "book/solo_job.hpp"
#include "core/threads.hpp"
#include "exec/backend.hpp"

namespace pathfold {

// The policies of so many jobs of one trade each.
using Trainer = std::function<std::vector<ExercisePolicy>(std::size_t, const std::function<Job(std::size_t)>&)>;

// Calls file(i, make(solo, i)) for each i below `count`, with `solo` at trade_of(i). `make` runs on any thread.
// Neighbours with the same trade share its job, so a book's row is read once for them.
template <class TradeOf, class Make, class File>
void for_each_solo(const Job& job, std::size_t count, int threads, TradeOf trade_of, Make make, File file) {
  constexpr std::size_t kBlock = 4096;
  for (std::size_t first = 0; first < count; first += kBlock) {
    std::vector<std::invoke_result_t<Make, const SoloJob&, std::size_t>> made(std::min(kBlock, count - first));
    const std::size_t per_task = std::clamp<std::size_t>(made.size() / threads / 4, 1, 64);
    for_each_task(chunks_in(made.size(), per_task), threads, [&](std::size_t task) {
      SoloJob solo(job);
      for (std::size_t i = task * per_task; i < std::min((task + 1) * per_task, made.size()); ++i) {
        if (i == task * per_task || trade_of(first + i) != trade_of(first + i - 1)) solo.of(trade_of(first + i));
        made[i] = make(solo, first + i);
      }
    });
    for (std::size_t i = 0; i < made.size(); ++i) file(first + i, std::move(made[i]));
  }
}

}  // namespace pathfold
