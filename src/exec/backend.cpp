#include "exec/backend.hpp"

#include "exec/rows.hpp"

namespace pathfold {

std::unique_ptr<RowExecutable> Backend::load_rows(const RowProgram& /*program*/, Precision /*precision*/) {
  throw RunError("this back end cannot run books");
}

}  // namespace pathfold
