// A short name for any bytes.
#pragma once

#include <string>
#include <string_view>

namespace pathfold {

// XXH3's 128 bits as 32 hexadecimal digits. It detects accidents, not forgery.
std::string digest(std::string_view bytes);

// Of the bytes of a vector or span whose elements have no padding.
template <class Values>
std::string digest_of(const Values& values) {
  return digest({reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]});
}

}  // namespace pathfold
