#include "engine/rank_reports.hpp"

#include <algorithm>

#include "core/bytes.hpp"

namespace pathfold {

void reduce_to_root(std::vector<Sums>& sums, std::span<i64> notes, Communicator& ranks) {
  if (ranks.size() == 1) return;
  std::vector<i64> words;
  for (const Sums& part : sums) words.insert(words.end(), part.words().begin(), part.words().end());
  words.insert(words.end(), notes.begin(), notes.end());
  ranks.reduce_sum(words);
  auto next = words.begin();
  for (Sums& part : sums) next = std::ranges::copy_n(next, std::ssize(part.words()), part.words().begin()).in;
  std::copy(next, words.end(), notes.begin());
}

std::vector<RankReport> gather_reports(const RankReport& mine, Communicator& ranks) {
  const DeviceInfo& device = mine.device;
  std::vector<RankReport> reports;
  for (const std::string& bytes :
       ranks.gather(pack(mine.host, device.backend, device.name, device.architecture, device.uuid, device.threads,
                         mine.paths, mine.compile_seconds, mine.simulate_seconds))) {
    RankReport& report = reports.emplace_back();
    DeviceInfo& its = report.device;
    ByteReader(bytes).read(report.host, its.backend, its.name, its.architecture, its.uuid, its.threads, report.paths,
                           report.compile_seconds, report.simulate_seconds);
  }
  return reports;
}

}  // namespace pathfold
