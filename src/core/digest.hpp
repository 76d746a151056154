#pragma once

#include <string>
#include <string_view>

namespace pathfold {

// XXH3's 128 bits as 32 hexadecimal digits. It detects accidents, not forgery.
std::string digest(std::string_view bytes);

}  // namespace pathfold
