// Compiles the generated CUDA with the host's compiler and runs it, so that most of it is tested without a GPU.
#include "core/files.hpp"
#include "cuda/emitter.hpp"
#include "cuda/launch_setup.hpp"
#include "cuda/shared_library.hpp"
#include "process/process.hpp"
#include "support/reference_paths.hpp"

namespace pathfold::test {
namespace {

// The first pass only fills the block's shared tables, where a GPU would wait at a barrier.
constexpr std::string_view kHostLauncher = R"(
extern "C" void launch(const pathfold::Arguments& arguments, pathfold::u64 paths) {
  for (threadIdx.x = 0; threadIdx.x < pathfold::kPathThreads; ++threadIdx.x) pathfold::prepare_math(arguments);
  for (blockIdx.x = 0; blockIdx.x * pathfold::kRound < paths; ++blockIdx.x) {
    for (threadIdx.x = 0; threadIdx.x < pathfold::kPathThreads; ++threadIdx.x) pathfold::run_paths(arguments);
  }
})";

template <class Real>
class HostExecutable final : public Executable {
 public:
  HostExecutable(const Kernel& kernel, Precision precision, int lanes) : kernel_(with_settled_regions(kernel)) {
    folder_.write("kernel.cpp", emit_cuda(kernel_, precision, KernelUse::sample).append(kHostLauncher));
    const Finished compiled =
        run_process({"c++", "-std=c++20", "-shared", "-fPIC", "-fno-gnu-unique",
                     "-DPATHFOLD_LANES=" + std::to_string(lanes), "-Itests/cuda/host", "-I.", "-Isrc", "-isystem",
                     PATHFOLD_TOOLKIT_HEADERS, folder_ / "kernel.cpp", "-o", folder_ / "kernel.so"});
    if (compiled.status != 0) throw RunError(compiled.err + read_file(folder_ / "kernel.cpp"));
    SharedLibrary({folder_ / "kernel.so"}).find(launch_, "launch");
  }

  std::vector<Sums> sum(Stream /*stream*/, std::span<const PathRange> /*ranges*/, u64 /*chunk_paths*/,
                        std::span<const Centring> /*centring*/) override {
    throw RunError("a block's threads cannot exchange sums on the host");
  }

  std::vector<double> sample(Stream stream, PathRange range) override {
    const std::vector<Real> constants(kernel_.constants.begin(), kernel_.constants.end());
    const std::vector<Real> table(kernel_.table.begin(), kernel_.table.end());
    const MathTables math = make_math_tables();
    std::vector<Real> values(kernel_.outputs * range.size());
    LaunchArguments<Real> arguments = launch_arguments<Real>(kernel_, stream, range);
    arguments.constants = constants.data();
    arguments.table = table.data();
    arguments.sobol_table = kernel_.sobol_table.data();
    arguments.math = &math;
    arguments.values = values.data();
    launch_(arguments, range.size());
    return {values.begin(), values.end()};
  }

 private:
  Kernel kernel_;  // as a summing kernel has it
  ScratchFolder folder_;
  void (*launch_)(const LaunchArguments<Real>&, u64) = nullptr;
};

class HostBackend final : public Backend {
 public:
  explicit HostBackend(int lanes) : lanes_(lanes) {}

  DeviceInfo device() const override { return {}; }
  double nominal_speed() const override { return 1; }
  std::unique_ptr<Executable> load(const Kernel& kernel, Precision precision) override {
    if (precision == Precision::single) return std::make_unique<HostExecutable<float>>(kernel, precision, lanes_);
    return std::make_unique<HostExecutable<double>>(kernel, precision, lanes_);
  }

 private:
  int lanes_;
};

TEST(GeneratedCode, EachOperationKeepsItsErrorBound) {
  HostBackend host(8);
  for (const Precision precision : {Precision::single, Precision::double_})
    expect_each_operation_like_its_meaning(host, precision);
}

TEST(GeneratedCode, DrawsAreTheDocumentedFunctionOfTheirCounter) {
  for (const int lanes : {1, 2, 4, 8}) {
    HostBackend host(lanes);
    for (const Precision precision : {Precision::single, Precision::double_}) expect_documented_draws(host, precision);
  }
}

TEST(GeneratedCode, RandomProgramsEqualAPlainEvaluation) {
  for (unsigned seed = 16; seed < 28; ++seed) {
    HostBackend host(std::array{1, 2, 4, 8}[seed % 4]);
    SCOPED_TRACE(seed);
    ASSERT_NO_FATAL_FAILURE(expect_paths_like_reference(host, random_program(seed)));
  }
}

}  // namespace
}  // namespace pathfold::test
