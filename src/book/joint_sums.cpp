#include "book/joint_sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace pathfold {
namespace {

// An output holds as many buckets as it has moments.
constexpr int kBuckets = 64;
constexpr int kBucketsPerDoubling = 8;
constexpr int kFewestBuckets = 4;
// With these a weight times a word is exact, so it does not matter how the ranks cut a bucket.
constexpr int kWeightBits = 20;

// The bucket of a chunk has 2 to this power of them.
int bucket_bits(u64 chunk) { return std::max(static_cast<int>(std::bit_width(chunk / kBucketsPerDoubling)) - 1, 0); }

}  // namespace

std::size_t JointSums::outputs_for(int names) { return std::size_t{kBuckets / kMoments} * (names + 1); }

PathRange JointSums::first_piece(PathRange range, u64 chunk_paths) const {
  const u64 size = chunk_paths << bucket_bits(range.first / chunk_paths);
  return sampling_.is_sobol() ? range : PathRange{range.first, std::min(range.end, (range.first / size + 1) * size)};
}

int JointSums::bucket_of(u64 path, u64 chunk_paths) const {
  const u64 chunk = path / chunk_paths;
  const int bits = bucket_bits(chunk);
  return sampling_.is_sobol() ? 0 : (static_cast<int>(chunk >> bits) + bits * kBucketsPerDoubling) % kBuckets;
}

std::pair<std::size_t, int> JointSums::seat(const Sums& sums, int scramble, int name, int bucket) const {
  return {sums.outputs() / sampling_.scrambles * scramble + first_output_ + outputs_for(name) + bucket / kMoments,
          1 + bucket % kMoments};
}

void JointSums::count(Sums& sums, PathRange piece, u64 chunk_paths) const {
  const u64 samples = piece.size() / sampling_.unit();
  for (int scramble = 0; scramble < sampling_.scrambles; ++scramble) {
    const auto [output, power] = seat(sums, scramble, -1, bucket_of(piece.first, chunk_paths));
    sums.add(output, power, static_cast<double>(samples));
  }
}

void JointSums::add(Sums& sums, int name, PathRange piece, u64 chunk_paths, const Sums& from, std::size_t output,
                    double weight) const {
  int exponent = 0;
  const double mantissa = std::round(std::ldexp(std::frexp(weight, &exponent), kWeightBits));
  for (int scramble = 0; scramble < sampling_.scrambles; ++scramble) {
    const auto [to, power] = seat(sums, scramble, name, bucket_of(piece.first, chunk_paths));
    const i64* words = &from.words()[(from.outputs() / sampling_.scrambles * scramble + output) * kOutputWords];
    for (int word = 0; word < kSumDigits; ++word) {
      if (words[word] == 0) continue;
      sums.add(to, power,
               std::ldexp(mantissa * static_cast<double>(words[word]),
                          exponent - kWeightBits + kSumLowestBit + kSumDigitBits * word));
    }
  }
}

std::optional<Estimate> JointSums::error_of(const Sums& sums, int name) const {
  long double samples = 0;
  long double total = 0;
  long double squares = 0;
  int buckets = 0;
  for (int scramble = 0; scramble < sampling_.scrambles; ++scramble) {
    for (int bucket = 0; bucket < kBuckets; ++bucket) {
      const auto total_of = [&](int of) {
        const auto [output, power] = seat(sums, scramble, of, bucket);
        return sums.total(output, power);
      };
      const long double size = total_of(-1);
      if (size == 0) continue;
      const long double own = total_of(name);
      ++buckets;
      samples += size;
      total += own;
      squares += own * own / size;
    }
  }
  if (buckets < kFewestBuckets) return std::nullopt;
  const long double variance = std::max(squares - total * total / samples, 0.0L) / (buckets - 1);
  const auto error = static_cast<double>(std::sqrt(variance / samples));
  const double margin = student_quantile_975(buckets - 1) * error;
  constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();
  return Estimate{0, error, -margin, margin, kNoFigure, kNoFigure, kNoFigure};
}

}  // namespace pathfold
