#pragma once

#include "cuda/launch_arguments.hpp"

namespace pathfold {

MathTables make_math_tables();

}  // namespace pathfold
