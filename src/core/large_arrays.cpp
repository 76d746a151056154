#include "core/large_arrays.hpp"

#include "core/threads.hpp"

namespace pathfold {

void touch_pages(void* first, std::size_t bytes) {
  constexpr std::size_t kPageBytes = 4096;
  constexpr std::size_t kRunPages = 1024;
  if (bytes < 2 * kRunPages * kPageBytes) return;
  for_each_run(bytes / kPageBytes, kRunPages, [first](std::size_t page, std::size_t end) {
    for (; page < end; ++page) static_cast<volatile char*>(first)[page * kPageBytes] = 0;
  });
}

}  // namespace pathfold
