// Room for arrays of many megabytes. The system's first mapping of a page costs more than filling it, so threads share
// that.
#pragma once

#include <cstddef>

namespace pathfold {

// Writes to each page of memory that holds nothing yet, if there are enough to be worth threads.
void touch_pages(void* first, std::size_t bytes);

// For a vector or string that will be filled to about this size.
template <class Array>
void reserve_large(Array& array, std::size_t size) {
  if (size <= array.size() + 1) return;
  array.reserve(size);
  const std::size_t used = array.size() + 1;  // a string ends with a zero
  touch_pages(array.data() + used, (size - used) * sizeof(typename Array::value_type));
}

template <class Array>
void resize_large(Array& array, std::size_t size) {
  reserve_large(array, size);
  array.resize(size);
}

}  // namespace pathfold
