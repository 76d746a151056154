// Describes a traced job to the pilots of src/variance.
#pragma once

#include "engine/event_scene.hpp"
#include "engine/plan.hpp"
#include "variance/subject.hpp"

namespace pathfold {

// Call it once the plan has all its outputs. It finishes the builder's program.
Subject finish_subject(const Tracing& tracing, const Plan& plan);

}  // namespace pathfold
