// Launches a kernel that has an adjoint sweep, in waves that fit the memory for their tapes and slots.
#pragma once

#include <algorithm>
#include <vector>

#include "cuda/adjoint_arguments.hpp"
#include "cuda/emitter.hpp"
#include "cuda/gpu.hpp"
#include "exec/backend.hpp"

namespace pathfold {

template <class Real>
class AdjointLauncher {
 public:
  AdjointLauncher(Gpu& gpu, const Kernel& kernel, Precision precision, u64 round_paths)
      : gpu_(gpu),
        round_paths_(round_paths),
        projecting_(gpu.load(emit_projection_kernel(precision), "run_paths")),
        slot_count_(std::max(kernel.projection->slots, 1)),
        tape_per_round_(static_cast<u64>(kernel.steps) * kernel.tape_width * round_paths),
        outputs_(kernel.projection->outputs),
        row_starts_(kernel.projection->row_starts),
        columns_(kernel.projection->columns),
        weights_(std::vector<Real>(kernel.projection->weights.begin(), kernel.projection->weights.end())) {}

  // Each of `ranges` has the arguments of one range, whose chunks have the same number of rounds.
  void launch(const GpuFunction& sweeping, std::span<const LaunchArguments<Real>> ranges) {
    u64 chunks = 0;
    for (const LaunchArguments<Real>& range : ranges) chunks += chunks_in(paths_of(range), chunk_paths_of(range));
    if (chunks == 0) return;
    const u64 room = make_room(chunks, chunk_paths_of(ranges[0]) / round_paths_);
    for (LaunchArguments<Real> rest : ranges) {
      while (paths_of(rest) > 0) {
        LaunchArguments<Real> piece = rest;
        piece.end_path = std::min(rest.end_path, rest.first_path + (room - chunks_in_wave_) * chunk_paths_of(rest));
        rest.first_path = piece.end_path;
        sweep(sweeping, piece);
        if (chunks_in_wave_ == room) end_wave();
      }
    }
    end_wave();
  }

 private:
  static constexpr u64 kMostBytes = u64{8} << 30;
  // Enough that the last blocks of a wave, which leave the GPU half idle, are a small part of it.
  static constexpr u64 kWantedBlocksPerMultiprocessor = 64;

  static u64 paths_of(const LaunchArguments<Real>& range) { return range.end_path - range.first_path; }
  static u64 chunk_paths_of(const LaunchArguments<Real>& range) { return range.rounds * kRoundPaths; }

  // Returns the chunks of a wave.
  u64 make_room(u64 chunks, u64 rounds) {
    const u64 bytes = rounds * (tape_per_round_ + slot_count_) * sizeof(Real) + slot_count_ * sizeof(double);
    if (most_bytes_ == 0) most_bytes_ = std::min<u64>(Gpu::free_bytes() / 4, kMostBytes);
    const u64 wanted =
        kWantedBlocksPerMultiprocessor * gpu_.multiprocessors() * (tape_per_round_ == 0 ? 8 : 1) / rounds;
    const u64 room = std::max<u64>(std::min({chunks, wanted, most_bytes_ / bytes}), 1);
    tape_.make_room(room * rounds * tape_per_round_);
    if (slots_.size() < room * rounds * slot_count_) {
      slots_.make_room(room * rounds * slot_count_);
      slots_.clear();
    }
    chunk_sums_.make_room(room * slot_count_);
    return room;
  }

  void sweep(const GpuFunction& sweeping, LaunchArguments<Real> piece) {
    const auto rounds = static_cast<int>(chunk_paths_of(piece) / round_paths_);
    const u64 first_round = chunks_in_wave_ * rounds;
    Real* slots = slots_.data() + first_round * slot_count_;
    const u64 chunks = chunks_in(paths_of(piece), chunk_paths_of(piece));
    wave_.push_back({slots, chunk_sums_.data() + chunks_in_wave_ * slot_count_, static_cast<int>(slot_count_), rounds,
                     static_cast<int>(round_paths_), static_cast<int>(chunks), static_cast<int>(outputs_.size()),
                     paths_of(piece), outputs_.data(), row_starts_.data(), columns_.data(), weights_.data(),
                     piece.centring, piece.sums});
    chunks_in_wave_ += chunks;
    piece.rounds = 1;
    gpu_.launch(sweeping, chunks_in(paths_of(piece), round_paths_),
                AdjointArguments<Real>{piece, tape_.data() + first_round * tape_per_round_, slots,
                                       static_cast<int>(slot_count_)});
  }

  void end_wave() {
    if (wave_.empty()) return;
    for (const bool folds : {true, false}) {
      gpu_.fence();
      for (ProjectionArguments<Real>& piece : wave_) {
        piece.folds = folds;
        const u64 batch = chunks_side_by_side(piece.chunks);
        const u64 threads =
            folds ? piece.chunks * slot_count_ : chunks_in(piece.chunks, batch) * batch * piece.rows * kWarpThreads;
        gpu_.launch(projecting_, chunks_in(threads, kBlockThreads), piece);
      }
    }
    // It also makes the next wave wait.
    slots_.clear(0, chunks_in_wave_ * wave_[0].rounds * slot_count_);
    wave_.clear();
    chunks_in_wave_ = 0;
  }

  Gpu& gpu_;
  u64 round_paths_;
  GpuFunction projecting_;
  u64 slot_count_;
  u64 tape_per_round_;
  DeviceBuffer<int> outputs_;
  DeviceBuffer<int> row_starts_;
  DeviceBuffer<int> columns_;
  DeviceBuffer<Real> weights_;
  DeviceBuffer<Real> tape_{0};
  DeviceBuffer<Real> slots_{0};
  DeviceBuffer<double> chunk_sums_{0};
  u64 most_bytes_ = 0;
  std::vector<ProjectionArguments<Real>> wave_;
  u64 chunks_in_wave_ = 0;
};

}  // namespace pathfold
