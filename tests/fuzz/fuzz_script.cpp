// The libFuzzer target for scripts and custom models. docs/scripts.md says how to run it.
#include <cstddef>
#include <cstdint>

#include "any_text.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pathfold::test::accepted_uses({data, data + size});
  return 0;
}
