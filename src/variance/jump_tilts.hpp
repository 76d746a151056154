// Importance sampling of jumps. No drift makes one likelier, so each path takes other odds and sizes from a mixture.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "variance/subject.hpp"

namespace pathfold {

// A tilt is this many numbers: the time until which it acts, the factor on the odds of a jump in a step, the power of
// the draw that counts a step's jumps, and the drift of their size.
constexpr std::size_t kTiltFields = 4;

// The tilts to try for trades that end at these grid points, the first of which changes nothing. None where jumps are
// absent or common.
std::vector<double> candidate_tilts(const Subject& subject, std::span<const int> ends);

// The index of one of a mixture's components, drawn once for each path.
Value draw_component(Builder& builder, std::span<const double> shares);

// The draws of one copy of the subject's program. The arguments are those of Tuning.
class TiltedJumps {
 public:
  TiltedJumps(Rewriter& rewriter, const Subject& subject, std::span<const double> shares,
              std::span<const double> tilts);

  Value redraw(const Node& node, Value drawn);
  // Call it after the last draw.
  void finish();
  // By tilt: the log of its share times its density over the plain one, for the path or up to the end of this step.
  Value log_terms(bool is_in_step) { return is_in_step ? so_far_ : builder_.last(terms_); }

 private:
  // A field of every tilt on this step, and of the path's own.
  struct Field {
    Value all;
    Value own;
  };

  Value tilt_decider(int factor, Value drawn);
  Value tilt_size(Value has_jumped, Value drawn);

  Builder& builder_;
  std::map<int, Value> chances_;     // a jump's chance, by the factor of the uniform that decides it
  std::map<int, int> deciders_;      // that factor, by the factor of the jump's size
  std::map<int, Value> has_jumped_;  // by the first
  Field odds_;
  Field power_;
  Field drift_;
  Builder::State terms_;
  Value so_far_;
};

}  // namespace pathfold
