// Histograms of paths' values on the GPU.
#pragma once

#include "cuda/count_arguments.hpp"
#include "cuda/emitter.hpp"
#include "cuda/gpu.hpp"
#include "exec/path_counter.hpp"

namespace pathfold {

template <class Real>
class CudaCounter final : public PathCounter {
 public:
  // `rows` always describes the paths of the last run.
  CudaCounter(Gpu& gpu, const RowArguments<Real>& rows, Precision precision)
      : gpu_(gpu), rows_(rows), function_(gpu.load(emit_counting_kernel(precision), "count_paths")) {}

  std::vector<double> values_of(PathValue value) override {
    const DeviceBuffer<PathValue> one(std::span(&value, 1));
    CountArguments<Real> arguments = arguments_for(one, {});
    const DeviceBuffer<double> copies(arguments.rounds * kRoundPaths);
    arguments.copies = copies.data();
    launch(arguments);
    return downloaded(copies);
  }

  void set_bins(std::span<const PathValue> values, std::span<const double> edges) override {
    values_ = DeviceBuffer<PathValue>(values);
    edges_ = DeviceBuffer<double>(edges);
    densities_ = DeviceBuffer<double>(bin_densities(edges));
    words_ = DeviceBuffer<i64>(kSections * values.size() * kHistogramWords);
  }

  void count(RoundDeal deal) override { launch(arguments_for(values_, deal)); }

  std::vector<i64> counts() override { return downloaded(words_); }

 private:
  CountArguments<Real> arguments_for(const DeviceBuffer<PathValue>& values, RoundDeal deal) const {
    return {.buffer = rows_.buffer,
            .totals = rows_.totals,
            .stride = rows_.stride,
            .total_scales = rows_.total_scales,
            .rounds = static_cast<int>((rows_.paths.end_path - rows_.paths.first_path) / kRoundPaths),
            .deal = deal,
            .values = values.data(),
            .value_count = static_cast<int>(values.size()),
            .edges = edges_.data(),
            .densities = densities_.data(),
            .words = words_.data()};
  }

  void launch(const CountArguments<Real>& arguments) {
    gpu_.fence();
    gpu_.launch(
        function_,
        static_cast<u64>(arguments.value_count) * tasks_in(arguments.deal, arguments.rounds, kCountedBlockRounds),
        arguments);
  }

  template <class T>
  static std::vector<T> downloaded(const DeviceBuffer<T>& buffer) {
    Gpu::finish();
    std::vector<T> values(buffer.size());
    buffer.download(values);
    return values;
  }

  Gpu& gpu_;
  const RowArguments<Real>& rows_;
  GpuFunction function_;
  DeviceBuffer<PathValue> values_{0};
  DeviceBuffer<double> edges_{0};
  DeviceBuffer<double> densities_{0};
  DeviceBuffer<i64> words_{0};
};

}  // namespace pathfold
