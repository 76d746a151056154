#include "cuda/cuda_path_store.hpp"

#include <algorithm>
#include <map>

#include "cuda/emitter.hpp"
#include "cuda/launch_setup.hpp"
#include "cuda/sweep_arguments.hpp"
#include "cuda/sweep_source.hpp"

namespace pathfold {
namespace {

template <class T>
void make_room(DeviceBuffer<T>& buffer, std::size_t size) {
  if (buffer.size() >= size) return;
  buffer = DeviceBuffer<T>(0);
  buffer = DeviceBuffer<T>(size);
}

template <class Real>
class StoreInPrecision final : public PathStore {
 public:
  explicit StoreInPrecision(Gpu& gpu) : gpu_(gpu) {}

  void load(const Kernel& kernel, Precision precision, const Design& design) override {
    kernel_ = &kernel;
    design_ = &design;
    recording_ = &function_of(emit_cuda(kernel, precision, KernelUse::sample), "run_paths");
    sweeping_ = &function_of(sweep_source(design, precision), "sweep_paths");
    upload(constants_, kernel.constants);
    upload(table_, kernel.table);
    const std::size_t words = no_moments(design).words().size();
    if (sums_.size() != words) sums_ = DeviceBuffer<i64>(words);
  }

  void record(Stream stream, PathRange range, int value) override {
    require(range.size() % kRoundPaths == 0, "training paths come in whole rounds");
    paths_ = range.size();
    value_ = value;
    make_room(recorded_, kernel_->outputs * paths_);
    make_room(values_, paths_);
    LaunchArguments<Real> arguments = launch_arguments<Real>(*kernel_, stream, range);
    arguments.constants = constants_.data();
    arguments.table = table_.data();
    arguments.math = gpu_.math_tables();
    arguments.values = recorded_.data();
    gpu_.launch(*recording_, paths_ / kRoundPaths, arguments);
  }

  // Clearing the sums waits for earlier launches, and copying them for this one.
  Sums step_back(const StoredDate* later, const StoredDate& date) override {
    SweepArguments<Real> arguments{recorded_.data(), values_.data(), sums_.data(), paths_,
                                   later == nullptr ? value_ : -1};
    std::ranges::copy(date.outputs, arguments.outputs);
    std::ranges::copy(date.focus, arguments.focus);
    if (later != nullptr) {
      std::ranges::copy(later->outputs, arguments.later_outputs);
      std::ranges::copy(later->coefficients, arguments.later_coefficients);
    }
    sums_.clear();
    gpu_.launch(*sweeping_, paths_ / kRoundPaths, arguments);
    Sums moments = no_moments(*design_);
    sums_.download(moments.words());
    moments.carry();
    return moments;
  }

 private:
  const GpuFunction& function_of(const std::string& source, const char* entry) {
    const auto known = functions_.find(source);
    return (known != functions_.end() ? known : functions_.emplace(source, gpu_.load(source, entry)).first)->second;
  }

  static void upload(DeviceBuffer<Real>& buffer, const std::vector<double>& values) {
    make_room(buffer, values.size());
    buffer.upload_front(std::vector<Real>(values.begin(), values.end()));
  }

  Gpu& gpu_;
  std::map<std::string, GpuFunction> functions_;  // by source
  const Kernel* kernel_ = nullptr;
  const Design* design_ = nullptr;
  const GpuFunction* recording_ = nullptr;
  const GpuFunction* sweeping_ = nullptr;
  DeviceBuffer<Real> constants_{0};
  DeviceBuffer<Real> table_{0};
  DeviceBuffer<Real> recorded_{0};
  DeviceBuffer<double> values_{0};
  DeviceBuffer<i64> sums_{0};
  u64 paths_ = 0;
  int value_ = 0;
};

class CudaPathStore final : public PathStore {
 public:
  explicit CudaPathStore(Gpu& gpu) : in_single_(gpu), in_double_(gpu) {}

  void load(const Kernel& kernel, Precision precision, const Design& design) override {
    loaded_ = precision == Precision::single ? static_cast<PathStore*>(&in_single_) : &in_double_;
    loaded_->load(kernel, precision, design);
  }
  void record(Stream stream, PathRange range, int value) override { loaded_->record(stream, range, value); }
  Sums step_back(const StoredDate* later, const StoredDate& date) override { return loaded_->step_back(later, date); }

 private:
  StoreInPrecision<float> in_single_;
  StoreInPrecision<double> in_double_;
  PathStore* loaded_ = nullptr;
};

}  // namespace

std::unique_ptr<PathStore> make_cuda_path_store(Gpu& gpu) { return std::make_unique<CudaPathStore>(gpu); }

}  // namespace pathfold
