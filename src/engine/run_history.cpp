#include "engine/run_history.hpp"

#include <algorithm>
#include <utility>

#include "core/digest.hpp"
#include "engine/packed_sums.hpp"

namespace pathfold {

std::string RunHistory::packed() const {
  std::string bytes = pack(looks.size(), convergence.size(), marks.size());
  for (const Look& look : looks) bytes += pack(look.paths, look.prices);
  for (const ConvergencePoint& point : convergence) {
    bytes += pack(point.paths, point.portfolio_price, point.portfolio_std_error, point.prices, point.std_errors);
  }
  for (const Mark& mark : marks) bytes += pack(mark.paths) + pack_sums(mark.running);
  return bytes;
}

RunHistory RunHistory::unpacked(std::string bytes) {
  ByteReader reader(std::move(bytes));
  RunHistory history;
  history.looks.resize(reader.next<std::size_t>());
  history.convergence.resize(reader.next<std::size_t>());
  history.marks.resize(reader.next<std::size_t>());
  for (Look& look : history.looks) reader.read(look.paths, look.prices);
  for (ConvergencePoint& point : history.convergence) {
    reader.read(point.paths, point.portfolio_price, point.portfolio_std_error, point.prices, point.std_errors);
  }
  for (Mark& mark : history.marks) mark = {reader.next<u64>(), next_sums(reader)};
  return history;
}

std::optional<std::string> RunHistory::replay(StoppingRule& stopping, u64 paths) const {
  StoppingRule rule = stopping;
  while (rule.next_look() <= paths) {
    const auto look = std::ranges::find(looks, rule.next_look(), &Look::paths);
    if (look == looks.end()) return "lacks the errors at the path counts where this target_error looks";
    if (rule.look(look->prices)) return "holds more paths than this target_error needs";
  }
  stopping = rule;
  return std::nullopt;
}

void RunHistory::forget_after(u64 paths) {
  const auto is_later = [&](const auto& entry) { return entry.paths > paths; };
  std::erase_if(looks, is_later);
  std::erase_if(convergence, is_later);
  std::erase_if(marks, is_later);
}

std::string kernel_fingerprint(const Kernel& kernel, u64 chunk_paths, const std::vector<Centring>& centring) {
  return digest(pack(listing(kernel), kernel.index_lists, kernel.constants, kernel.table, chunk_paths, centring));
}

}  // namespace pathfold
