// The keys `weekend` and `holidays`, which [market] and schedule rules share.
#pragma once

#include "input/fields.hpp"
#include "market/calendar.hpp"

namespace pathfold {

// Each key that is present replaces that part of `fallback`.
Calendar read_calendar(Fields& fields, const Calendar& fallback);

}  // namespace pathfold
