// Importance sampling for a price that rests on a single normal draw. Its whole line is scanned, which is a hundred
// times quicker than a search and misses no direction.
#pragma once

#include "variance/settings.hpp"
#include "variance/subject.hpp"
#include "variance/tuning.hpp"

namespace pathfold {

bool has_one_normal_draw(const Program& program);

// As `find_shifts`, for a subject of one trade. It needs no paths if its price is the same all along the line.
Tuning scan_for_shift(const Subject& subject, Shifting shifting, u64 seed);

}  // namespace pathfold
