// Packs plain values, strings and vectors into a message between ranks of one build.
#pragma once

#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#include "core/errors.hpp"

namespace pathfold {

template <class T>
void pack_into(std::string& bytes, const T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    pack_into(bytes, value.size());
    bytes += value;
  } else {
    pack_into(bytes, value.size());
    for (const auto& item : value) pack_into(bytes, item);
  }
}

template <class... T>
std::string pack(const T&... values) {
  std::string bytes;
  (pack_into(bytes, values), ...);
  return bytes;
}

// Reads values back in the order of packing.
class ByteReader {
 public:
  explicit ByteReader(std::string bytes) : bytes_(std::move(bytes)) {}

  template <class T>
  T next() {
    T value{};
    if constexpr (std::is_trivially_copyable_v<T>) {
      require(sizeof value <= bytes_.size() - done_, "a message is too short");
      std::memcpy(&value, &bytes_[std::exchange(done_, done_ + sizeof value)], sizeof value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      const auto size = next<std::size_t>();
      require(size <= bytes_.size() - done_, "a message is too short");
      value = bytes_.substr(std::exchange(done_, done_ + size), size);
    } else {
      for (auto count = next<std::size_t>(); count > 0; --count) value.push_back(next<typename T::value_type>());
    }
    return value;
  }

  template <class... T>
  void read(T&... values) {
    ((values = next<T>()), ...);
  }

 private:
  std::string bytes_;
  std::size_t done_ = 0;
};

}  // namespace pathfold
