#include "mpi/agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <new>

#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kRanksNamed = 4;

Failure attempt(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const std::exception& error) {
    return failure_of(error);
  }
}

}  // namespace

Failure failure_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return {kExitFailed, "out of memory"};
  return {dynamic_cast<const InputError*>(&error) != nullptr ? kExitBadInput : kExitFailed, error.what()};
}

Failure pool_failures(Communicator& ranks, const Failure& mine) {
  const std::vector<RankNote> notes = gather_notes(ranks, {mine.message, std::to_string(mine.status)});
  Failure pooled;
  for (const std::vector<RankNote>& group : group_by_field(notes, 0)) {
    int status = kExitDone;
    for (const RankNote& note : group) status = std::max(status, std::stoi(note.fields[1]));
    if (status == kExitDone) continue;
    pooled.status = std::max(pooled.status, status);
    if (!pooled.message.empty()) pooled.message += '\n';
    if (group.size() < notes.size()) pooled.message += name_ranks(group) + ": ";
    pooled.message += group.front().fields[0];
  }
  pooled.status = std::stoi(ranks.broadcast(std::to_string(pooled.status)));
  return pooled;
}

void on_every_rank(Communicator& ranks, const std::function<void()>& step) {
  const Failure failure = pool_failures(ranks, attempt(step));
  if (failure.status != kExitDone) throw AgreedFailure(failure);
}

void on_root(Communicator& ranks, const std::function<void()>& step) {
  Failure failure = ranks.is_root() ? attempt(step) : Failure{};
  failure.status = std::stoi(ranks.broadcast(std::to_string(failure.status)));
  if (failure.status != kExitDone) throw AgreedFailure(failure);
}

std::vector<RankNote> gather_notes(Communicator& ranks, const std::vector<std::string>& fields) {
  std::vector<RankNote> notes;
  for (const std::string& bytes : ranks.gather(pack(ranks.rank(), host_name(), fields))) {
    RankNote& note = notes.emplace_back();
    ByteReader(bytes).read(note.rank, note.host, note.fields);
    require(note.fields.size() == fields.size(), "the ranks are at different steps");
  }
  return notes;
}

std::string name_ranks(const std::vector<RankNote>& notes) {
  std::string text = notes.size() == 1 ? "rank" : "ranks";
  for (std::size_t i = 0; i < std::min(notes.size(), kRanksNamed); ++i) {
    text += fmt::format("{} {} on {}", i == 0 ? "" : ",", notes[i].rank, notes[i].host);
  }
  if (notes.size() > kRanksNamed) text += fmt::format(" and {} more", notes.size() - kRanksNamed);
  return text;
}

std::vector<std::vector<RankNote>> group_by_field(const std::vector<RankNote>& notes, std::size_t field) {
  std::map<std::string_view, std::size_t> places;
  std::vector<std::vector<RankNote>> groups;
  for (const RankNote& note : notes) {
    const auto [place, is_new] = places.try_emplace(note.fields.at(field), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(note);
  }
  return groups;
}

std::string disagreement(const std::vector<RankNote>& notes, std::size_t field) {
  const auto groups = group_by_field(notes, field);
  std::string text;
  if (groups.size() == 1) return text;
  for (const auto& group : groups) {
    text += fmt::format("{}{} for {}", text.empty() ? "" : "; ", group.front().fields[field], name_ranks(group));
  }
  return text;
}

}  // namespace pathfold
