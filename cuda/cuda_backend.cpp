#include "cuda/cuda_backend.hpp"

#include <algorithm>
#include <optional>

#include "cuda/adjoint_launcher.hpp"
#include "cuda/cuda_path_store.hpp"
#include "cuda/cuda_rows.hpp"
#include "cuda/emitter.hpp"
#include "cuda/gpu.hpp"
#include "cuda/gpu_trees.hpp"
#include "cuda/known_answer.hpp"
#include "cuda/launch_setup.hpp"
#include "cuda/thread_shape.hpp"

namespace pathfold {
namespace {

static_assert(u64{kBlockThreads} * kPathsPerCall == kRoundPaths);

// On the low side, as a desktop GPU is in double precision.
constexpr double kOperationsPerMultiprocessorSecond = 4e10;
constexpr int kBlocksPerMultiprocessor = 8;

template <class Real>
class CudaExecutable final : public Executable {
 public:
  CudaExecutable(Gpu& gpu, const Kernel& kernel, Precision precision)
      : gpu_(gpu),
        kernel_(kernel),
        precision_(precision),
        summing_(load(KernelUse::sum)),
        constants_(std::vector<Real>(kernel.constants.begin(), kernel.constants.end())),
        table_(std::vector<Real>(kernel.table.begin(), kernel.table.end())),
        sobol_table_(kernel.sobol_table),
        centring_(kernel.outputs) {
    summing_.block_threads = shape_.round_paths / shape_.lanes;
  }

  std::vector<Sums> sum(Stream stream, std::span<const PathRange> ranges, u64 chunk_paths,
                        std::span<const Centring> centring) override {
    centring_.upload(scaled_centring<Real>(centring));
    const std::size_t words = centring.size() * kOutputWords;
    if (sums_.size() < ranges.size() * words) sums_ = DeviceBuffer<i64>(ranges.size() * words);
    sums_.clear();

    std::vector<LaunchArguments<Real>> launches;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      require_whole_chunks(ranges[i], chunk_paths);
      LaunchArguments<Real>& arguments = launches.emplace_back(arguments_for(stream, ranges[i]));
      arguments.rounds = static_cast<int>(chunk_paths / kRoundPaths);
      arguments.sums = sums_.data() + i * words;
      if (!adjoint_)
        gpu_.launch(summing_, chunks_in(ranges[i].size(), u64{1} * arguments.rounds * shape_.round_paths), arguments);
    }
    if (adjoint_) adjoint_->launch(summing_, launches);
    Gpu::finish();

    std::vector<Sums> totals(ranges.size(), Sums(centring.size()));
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      sums_.download(totals[i].words(), i * words);
      totals[i].carry();
    }
    return totals;
  }

  std::vector<double> sample(Stream stream, PathRange range) override {
    require_whole_chunks(range, kRoundPaths);
    if (!sampling_) sampling_ = load(KernelUse::sample);
    const DeviceBuffer<Real> on_device(kernel_.outputs * range.size());
    LaunchArguments<Real> arguments = arguments_for(stream, range);
    arguments.values = on_device.data();
    gpu_.launch(*sampling_, chunks_in(range.size(), kRoundPaths), arguments);
    Gpu::finish();
    std::vector<Real> values(on_device.size());
    on_device.download(values);
    return {values.begin(), values.end()};
  }

 private:
  GpuFunction load(KernelUse use) const { return gpu_.load(emit_cuda(kernel_, precision_, use), "run_paths"); }

  LaunchArguments<Real> arguments_for(Stream stream, PathRange range) const {
    LaunchArguments<Real> arguments = launch_arguments<Real>(kernel_, stream, range);
    arguments.constants = constants_.data();
    arguments.table = table_.data();
    arguments.sobol_table = sobol_table_.data();
    arguments.math = gpu_.math_tables();
    arguments.centring = centring_.data();
    return arguments;
  }

  Gpu& gpu_;
  const Kernel& kernel_;
  Precision precision_;
  ThreadShape shape_ = shape_for_sums(kernel_, precision_);
  GpuFunction summing_;
  std::optional<GpuFunction> sampling_;
  DeviceBuffer<Real> constants_;
  DeviceBuffer<Real> table_;
  DeviceBuffer<u32> sobol_table_;
  DeviceBuffer<ScaledCentring<Real>> centring_;
  DeviceBuffer<i64> sums_{0};
  std::unique_ptr<AdjointLauncher<Real>> adjoint_ =
      kernel_.projection ? std::make_unique<AdjointLauncher<Real>>(gpu_, kernel_, precision_, shape_.round_paths)
                         : nullptr;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(const GpuSurvey& survey, KernelBuild build, const KernelCache& cache)
      : device_(survey.device), gpu_(survey.index, build, cache) {}

  DeviceInfo device() const override { return device_; }
  double nominal_speed() const override { return kOperationsPerMultiprocessorSecond * gpu_.multiprocessors(); }
  int chunks_at_once() const override { return kBlocksPerMultiprocessor * gpu_.multiprocessors(); }

  std::unique_ptr<Executable> load(const Kernel& kernel, Precision precision) override {
    if (precision == Precision::single) return std::make_unique<CudaExecutable<float>>(gpu_, kernel, precision);
    return std::make_unique<CudaExecutable<double>>(gpu_, kernel, precision);
  }

  void compile_ahead(const Kernel& kernel, Precision precision, bool is_for_samples) override {
    gpu_.compile_ahead({emit_cuda(kernel, precision, is_for_samples ? KernelUse::sample : KernelUse::sum)});
  }

  std::unique_ptr<RowExecutable> load_rows(const RowProgram& program, Precision precision) override {
    return load_cuda_rows(program, precision, gpu_);
  }

  void compile_rows_ahead(const RowProgram& program, Precision precision) override {
    gpu_.compile_ahead(row_sources(program, precision));
  }

  void roll_back(const Forest& forest, Precision precision, TreeTop* tops) override {
    trees_.roll_back(forest, precision, {tops, forest.trees.size()});
  }
  PathStore* path_store() override { return path_store_.get(); }

 private:
  DeviceInfo device_;
  Gpu gpu_;
  GpuTrees trees_{gpu_};
  std::unique_ptr<PathStore> path_store_ = make_cuda_path_store(gpu_);
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const GpuSurvey& survey, KernelBuild build, const KernelCache& cache) {
  if (survey.status != GpuSurvey::Status::usable) throw RunError(survey.reason);
  auto backend = std::make_unique<CudaBackend>(survey, build, cache);
  run_known_answer_test(*backend);
  return backend;
}

}  // namespace pathfold
