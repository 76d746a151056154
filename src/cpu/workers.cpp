#include "cpu/workers.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <vector>

#include "cpu/cpu_backend.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace pathfold {
namespace {

#ifdef __x86_64__
class SubnormalsAsZero {
 public:
  SubnormalsAsZero() { _mm_setcsr(before_ | kFlushResults | kFlushOperands); }
  SubnormalsAsZero(const SubnormalsAsZero&) = delete;
  SubnormalsAsZero& operator=(const SubnormalsAsZero&) = delete;
  ~SubnormalsAsZero() { _mm_setcsr(before_); }

 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushOperands = 0x0040;
  unsigned before_ = _mm_getcsr();
};
#else
struct SubnormalsAsZero {};
#endif

}  // namespace

void run_on_threads(int count, const std::function<void()>& work) {
  const auto run = [&work] {
    [[maybe_unused]] const SubnormalsAsZero mode;
    work();
  };
  std::vector<std::future<void>> others;
  for (int i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, run));
  run();
  for (std::future<void>& other : others) other.get();
}

int default_thread_count(int ranks_on_node) {
  const int on_node = static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN));
  cpu_set_t allowed;
  const int mine = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : on_node;
  // A launcher may have bound this rank to its share already, or left all ranks the whole node.
  return std::clamp(on_node / std::max(ranks_on_node, 1), 1, std::max(mine, 1));
}

std::string processor_name() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace pathfold
