// The rules for GPUs, on surveys and devices that this machine need not have.
#include "cli/backend_choice.hpp"

#include <gmock/gmock.h>

#include "core/errors.hpp"

namespace pathfold {
namespace {

std::vector<std::string> review(const std::vector<DeviceInfo>& devices) {
  std::vector<RankNote> ranks;
  for (const DeviceInfo& device : devices) {
    ranks.push_back({static_cast<int>(ranks.size()), "node", device_fields(device, "")});
  }
  return review_devices(ranks);
}

DeviceInfo gpu_with(const char* uuid) { return {"cuda", "H100", "sm_90", uuid}; }

TEST(BackendChoice, OnlyAnAbsentGpuFallsBackToTheCpu) {
  using enum GpuSurvey::Status;
  EXPECT_TRUE(takes_gpu(BackendRequest::automatic, {usable}));
  EXPECT_FALSE(takes_gpu(BackendRequest::automatic, {absent}));
  EXPECT_THROW(takes_gpu(BackendRequest::cuda, {absent}), RunError);
  EXPECT_THAT(
      [] {
        takes_gpu(BackendRequest::automatic, {unusable, "the driver is too old"});
      },
      testing::ThrowsMessage<RunError>(testing::HasSubstr("the driver is too old")));
}

TEST(BackendChoice, RanksMustAgreeOnTheBackEnd) {
  const auto mixed = [] { review({gpu_with("a"), {"cpu", "Xeon", "AVX2", "", 4}}); };
  EXPECT_THAT(mixed,
              testing::ThrowsMessage<RunError>(testing::HasSubstr("cuda for rank 0 on node; cpu for rank 1 on node")));
}

TEST(BackendChoice, SharedAndUnequalGpusAreReported) {
  using testing::Contains;
  using testing::HasSubstr;
  EXPECT_THAT(review({gpu_with("a"), gpu_with("b")}), testing::ElementsAre("Back end: cuda, H100 (sm_90), 2 ranks"));
  EXPECT_THAT(review({gpu_with("a"), gpu_with("b"), gpu_with("a")}), Contains(HasSubstr("ranks 0 on node, 2 on node")));
  EXPECT_THAT(review({gpu_with("a"), {"cuda", "A100", "sm_80", "b"}}), Contains(HasSubstr("The devices differ")));
}

}  // namespace
}  // namespace pathfold
