#include "cpu/workers.hpp"

#include <fstream>

#include "core/threads.hpp"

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

void run_path_workers(int count, const std::function<void()>& work) {
  run_on_threads(count, [&work] {
    [[maybe_unused]] const SubnormalsAsZero mode;
    work();
  });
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
