// The guards between the program and a GPU.
#include <gmock/gmock.h>

#include <numeric>

#include "cpu/cpu_backend.hpp"
#include "cuda/compatibility.hpp"
#include "cuda/device_buffer.hpp"
#include "cuda/known_answer.hpp"
#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Compatibility, EachMismatchIsExplained) {
  const CompilerFacts compiler{13000, {75, 80, 86, 90, 100}};
  EXPECT_EQ(describe_mismatch({13000, 13020, 90, compiler}), "") << "a cubin needs only the driver's major version";
  EXPECT_THAT(describe_mismatch({12080, 13000, 90, compiler}),
              AllOf(HasSubstr("up to 12.8"), HasSubstr("built with CUDA 13.0")));
  EXPECT_THAT(describe_mismatch({13000, 13000, 90, {}}), HasSubstr("libnvrtc.so.13"));
  EXPECT_THAT(describe_mismatch({13000, 13000, 70, compiler}), AllOf(HasSubstr("sm_70"), HasSubstr("too old")));
  EXPECT_THAT(describe_mismatch({13000, 13000, 120, compiler}), HasSubstr("too new"));
  EXPECT_EQ(target_architecture(89, compiler), 86);
}

// Computes in single precision whatever it is asked for, as a subtly wrong device might.
class SloppyBackend final : public Backend {
 public:
  DeviceInfo device() const override { return {.name = "Sloppy"}; }
  double nominal_speed() const override { return 1; }
  std::unique_ptr<Executable> load(const Kernel& kernel, Precision /*precision*/) override {
    return backend().load(kernel, Precision::single);
  }
};

TEST(KnownAnswer, RefusesADeviceThatIsWrongInTheSeventhDigit) {
  SloppyBackend sloppy;
  EXPECT_THAT([&] { run_known_answer_test(sloppy); },
              ThrowsMessage<RunError>(HasSubstr("Sloppy fails its start-up test")));
}

static_assert(!std::is_copy_constructible_v<DeviceBuffer<double>>, "a buffer has one owner");

TEST(DeviceBuffer, OnCudaHoldsEveryElementAndRefusesWhatDoesNotFit) {
  if (const std::string reason = reason_to_skip("cuda"); !reason.empty()) GTEST_SKIP() << reason;
  backend("cuda");
  std::vector<double> values(1001);
  std::iota(values.begin(), values.end(), 0.5);
  DeviceBuffer<double> buffer(values);
  std::vector<double> back(values.size());
  buffer.download(back);
  EXPECT_EQ(back, values);
  EXPECT_THROW(buffer.download(back, 1), std::logic_error);
  EXPECT_THROW(buffer.upload(std::vector<double>(1002)), std::logic_error);
  EXPECT_THAT([] { DeviceBuffer<double>(u64{1} << 42); }, ThrowsMessage<RunError>(HasSubstr("out of memory")));
  EXPECT_THAT([] { DeviceBuffer<double>(u64{1} << 62); }, ThrowsMessage<RunError>(HasSubstr("too large")));
}

}  // namespace
}  // namespace pathfold::test
