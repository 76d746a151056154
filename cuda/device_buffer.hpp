// The only way to GPU memory: typed and owning, and sized in elements, so that no caller counts bytes.
#pragma once

#include <limits>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "cuda/driver.hpp"

namespace pathfold {

template <class T>
class DeviceBuffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  // Filled with zeros.
  explicit DeviceBuffer(std::size_t size) : DeviceBuffer(size, Uncleared()) { clear(); }
  explicit DeviceBuffer(std::span<const T> values) : DeviceBuffer(values.size()) { upload(values); }

  // For what is written before it is read. The contents are lost if it grows.
  void make_room(std::size_t size) {
    if (size_ >= size) return;
    *this = DeviceBuffer(0);  // first, so that the two never need room at once
    *this = DeviceBuffer(size, Uncleared());
  }

  std::size_t size() const { return size_; }
  // An address on the GPU, for a kernel's arguments.
  T* data() const { return data_.get(); }

  void clear() { clear(0, size_); }
  void clear(std::size_t first, std::size_t count) {
    require(first <= size_ && count <= size_ - first, "clearing reaches past its buffer");
    if (count > 0)
      check_cuda(driver().cuMemsetD8(address_of(data() + first), 0, count * sizeof(T)), "clear GPU memory");
  }

  void upload(std::span<const T> values) {
    require(values.size() == size_, "an upload does not fit its buffer");
    upload_front(values);
  }
  void upload_front(std::span<const T> values) {
    require(values.size() <= size_, "an upload reaches past its buffer");
    if (values.empty()) return;
    check_cuda(driver().cuMemcpyHtoD(address_of(data()), values.data(), values.size_bytes()), "copy to the GPU");
  }

  // The elements from `first` on.
  void download(std::span<T> values, std::size_t first = 0) const {
    require(first <= size_ && values.size() <= size_ - first, "a download reaches past its buffer");
    if (values.empty()) return;
    check_cuda(driver().cuMemcpyDtoH(values.data(), address_of(data() + first), values.size_bytes()),
               "copy from the GPU");
  }

 private:
  struct Uncleared {};

  DeviceBuffer(std::size_t size, Uncleared /*tag*/) : size_(size) {
    if (size > std::numeric_limits<std::size_t>::max() / sizeof(T)) throw RunError("a GPU buffer is too large");
    if (size == 0) return;
    CUdeviceptr address = 0;
    check_cuda(driver().cuMemAlloc(&address, bytes()), "allocate " + std::to_string(bytes()) + " bytes on the GPU");
    data_.reset(reinterpret_cast<T*>(address));  // NOLINT(performance-no-int-to-ptr)
  }

  static CUdeviceptr address_of(const T* element) { return reinterpret_cast<CUdeviceptr>(element); }
  std::size_t bytes() const { return size_ * sizeof(T); }

  struct Releaser {
    void operator()(T* first) const { check_cuda_release(driver().cuMemFree(address_of(first))); }
  };

  std::size_t size_;
  std::unique_ptr<T, Releaser> data_;
};

}  // namespace pathfold
