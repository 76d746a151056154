#include "io/hdf5_file.hpp"

#include <fmt/core.h>
#include <hdf5.h>
#include <hdf5_hl.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <exception>
#include <numeric>
#include <type_traits>
#include <utility>

#include "core/errors.hpp"

namespace pathfold {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

constexpr hsize_t kHdf5ChunkBytes = hsize_t{1} << 20;
// One very long id must not widen a million rows. Past this much padding a row, text has variable length.
constexpr std::size_t kMostPaddingBytes = 128;
// Fletcher32 misses a chunk that was lost whole, which reads as zeros, so each array also carries a hash.
constexpr const char* kHashAttribute = "xxh3";

// The innermost entry of HDF5's error stack, or just the system's reason if it holds one.
std::string hdf5_reason() {
  std::string reason;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* entry, void* text) -> herr_t {
    if (depth == 0 && entry->desc != nullptr) *static_cast<std::string*>(text) = entry->desc;
    return 0;
  };
  if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &reason) < 0 || reason.empty()) return "HDF5 gives no reason";
  constexpr std::string_view kMarker = "error message = '";
  const std::size_t marker = reason.rfind(kMarker);
  if (marker == std::string::npos) return reason;
  reason.erase(0, marker + kMarker.size());
  return reason.substr(0, reason.find('\''));
}

template <class Status>
Status checked(Status status) {
  if (status < 0) throw Hdf5Error(hdf5_reason());
  return status;
}

}  // namespace

// On a full disk only the close may fail, so the destructor throws, unless another error is already on its way.
class Hdf5Handle {
 public:
  Hdf5Handle(hid_t id, herr_t (*close)(hid_t)) : id_(checked(id)), close_(close) {}
  Hdf5Handle(Hdf5Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)), close_(other.close_) {}
  ~Hdf5Handle() noexcept(false) {
    if (id_ != H5I_INVALID_HID && close_(id_) < 0 && std::uncaught_exceptions() == 0) throw Hdf5Error(hdf5_reason());
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
  herr_t (*close_)(hid_t);
};

namespace {

// Without times, equal contents give equal bytes.
Hdf5Handle creation_list(hid_t kind) {
  Hdf5Handle list(H5Pcreate(kind), H5Pclose);
  checked(H5Pset_obj_track_times(list, false));
  return list;
}

hid_t open_hdf5(const std::filesystem::path& path, Hdf5File::Mode mode) {
  // After a failed close, HDF5's exit handler crashes. Only the first call of a process succeeds, and needs to.
  H5dont_atexit();
  checked(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr));
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS), H5Pclose);
  // Files are never changed in place, and locks fail on some cluster file systems.
  checked(H5Pset_file_locking(access, false, true));
  if (mode == Hdf5File::Mode::read) return checked(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  // The oldest format that has checksums on its metadata.
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  return checked(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), access));
}

template <class T>
constexpr bool kIsText = std::is_same_v<T, std::string>;

// `width` is the bytes of one element.
template <class T>
Hdf5Handle element_type(std::size_t width) {
  hid_t base = H5T_C_S1;
  if constexpr (std::is_same_v<T, double>) base = H5T_NATIVE_DOUBLE;
  if constexpr (std::is_same_v<T, int>) base = H5T_NATIVE_INT;
  if constexpr (std::is_same_v<T, i64>) base = H5T_NATIVE_INT64;
  if constexpr (std::is_same_v<T, u64>) base = H5T_NATIVE_UINT64;
  if constexpr (std::is_same_v<T, unsigned char>) base = H5T_NATIVE_UCHAR;
  Hdf5Handle type(H5Tcopy(base), H5Tclose);
  if constexpr (kIsText<T>) {
    checked(H5Tset_size(type, width));
    checked(H5Tset_strpad(type, H5T_STR_NULLPAD));
    checked(H5Tset_cset(type, H5T_CSET_UTF8));
  }
  return type;
}

u64 hash_of(std::span<const std::byte> bytes, u64 seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

u64 hash_of_texts(std::span<const char* const> texts) {
  u64 hash = 0;
  for (const std::string_view text : texts) hash = hash_of(std::as_bytes(std::span(text)), hash);
  return hash;
}

// Values as HDF5 takes them.
struct StoredElements {
  hid_t type;
  const void* data;
  std::size_t width;
  u64 hash;
  bool is_variable = false;
};

template <class T, class Store>
void store_elements(std::span<const T> values, Store store) {
  if constexpr (kIsText<T>) {
    std::size_t width = 1;
    std::size_t total = 0;
    for (const std::string& text : values) {
      width = std::max(width, text.size());
      total += text.size();
    }
    if (width * values.size() > 2 * total + kMostPaddingBytes * values.size()) {
      std::vector<const char*> texts(values.size());
      std::ranges::transform(values, texts.begin(), [](const std::string& text) { return text.c_str(); });
      return store(
          StoredElements{element_type<T>(H5T_VARIABLE), texts.data(), sizeof(char*), hash_of_texts(texts), true});
    }
    std::vector<char> padded(values.size() * width);
    for (std::size_t i = 0; i < values.size(); ++i) values[i].copy(&padded[i * width], width);
    store(StoredElements{element_type<T>(width), padded.data(), width, hash_of(std::as_bytes(std::span(padded)))});
  } else {
    store(StoredElements{element_type<T>(sizeof(T)), values.data(), sizeof(T), hash_of(std::as_bytes(values))});
  }
}

// These call load(type, data) to fill the values, and return the hash of what it gave.
template <class Load>
u64 load_variable_texts(std::vector<std::string>& values, Load load) {
  std::vector<char*> texts(values.size());
  load(element_type<std::string>(H5T_VARIABLE), texts.data());
  std::vector<const char*> copies;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (texts[i] != nullptr) values[i] = texts[i];
    copies.push_back(values[i].c_str());
    checked(H5free_memory(texts[i]));
  }
  return hash_of_texts(copies);
}

template <class Load>
u64 load_padded_texts(std::vector<std::string>& values, std::size_t width, Load load) {
  std::vector<char> padded(values.size() * width);
  load(element_type<std::string>(width), padded.data());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string_view text(&padded[i * width], width);
    values[i] = text.substr(0, text.find_last_not_of('\0') + 1);
  }
  return hash_of(std::as_bytes(std::span(padded)));
}

template <class T, class Load>
u64 load_elements(std::vector<T>& values, hid_t file, hid_t stored_type, hid_t space, Load load) {
  const auto count = static_cast<std::size_t>(checked(H5Sget_simple_extent_npoints(space)));
  const std::size_t width = H5Tget_size(stored_type);
  hsize_t file_size = 0;
  checked(H5Fget_filesize(file, &file_size));
  // Nothing is compressed, so no array is larger than its file.
  if (width == 0 || count > file_size / width) throw Hdf5Error("its size is impossible");
  values.resize(count);
  if (count == 0) return hash_of({});

  if constexpr (kIsText<T>) {
    const bool is_variable = checked(H5Tis_variable_str(stored_type)) > 0;
    return is_variable ? load_variable_texts(values, load) : load_padded_texts(values, width, load);
  } else {
    load(element_type<T>(sizeof(T)), values.data());
    return hash_of(std::as_bytes(std::span(values)));
  }
}

// Whole rows up to the byte limit, in chunks of equal size so that the last one wastes no room.
std::vector<hsize_t> chunk_shape(std::vector<hsize_t> shape, std::size_t width) {
  hsize_t room = std::max<hsize_t>(kHdf5ChunkBytes / width, 1);
  for (auto size = shape.rbegin(); size != shape.rend(); ++size) {
    const hsize_t chunks = (*size + room - 1) / room;
    *size = (*size + chunks - 1) / chunks;
    room = chunks > 1 ? 1 : room / *size;
  }
  return shape;
}

void expect_hash(const Hdf5File& file, const std::string& path, u64 hash) {
  if (hash != file.attribute<u64>(path, kHashAttribute)) throw Hdf5Error("the data do not match their hash");
}

template <class Read>
auto naming_failures(const std::string& name, Read read) {
  try {
    return read();
  } catch (const Hdf5Error& error) {
    throw Hdf5Error(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace

Hdf5File::Hdf5File(const std::filesystem::path& path, Mode mode) : id_(open_hdf5(path, mode)) {}

Hdf5File::~Hdf5File() {
  if (id_ != H5I_INVALID_HID) H5Fclose(id_);  // the file is being given up
}

void Hdf5File::close() { checked(H5Fclose(std::exchange(id_, H5I_INVALID_HID))); }

void Hdf5File::add_group(const std::string& path) {
  const Hdf5Handle group(H5Gcreate2(id_, path.c_str(), H5P_DEFAULT, creation_list(H5P_GROUP_CREATE), H5P_DEFAULT),
                         H5Gclose);
}

template <class T>
void Hdf5File::set_attribute(const std::string& object, const std::string& name, const T& value) {
  store_elements(std::span(&value, 1), [&](const StoredElements& stored) {
    const Hdf5Handle space(H5Screate(H5S_SCALAR), H5Sclose);
    const Hdf5Handle owner(H5Oopen(id_, object.c_str(), H5P_DEFAULT), H5Oclose);
    const Hdf5Handle attribute(H5Acreate2(owner, name.c_str(), stored.type, space, H5P_DEFAULT, H5P_DEFAULT), H5Aclose);
    checked(H5Awrite(attribute, stored.type, stored.data));
  });
}

template <class T>
void Hdf5File::write(const std::string& path, std::span<const T> values, const std::vector<Axis>& axes) {
  std::vector<hsize_t> shape(axes.size());
  std::ranges::transform(axes, shape.begin(), &Axis::size);
  require(std::reduce(shape.begin(), shape.end(), hsize_t{1}, std::multiplies()) == values.size(),
          "an array does not fit its axes");
  const int rank = static_cast<int>(shape.size());

  store_elements(values, [&](const StoredElements& stored) {
    const Hdf5Handle space(H5Screate_simple(rank, shape.data(), nullptr), H5Sclose);
    const Hdf5Handle creation = creation_list(H5P_DATASET_CREATE);
    if (!values.empty() && !stored.is_variable) {
      checked(H5Pset_chunk(creation, rank, chunk_shape(shape, stored.width).data()));
      checked(H5Pset_fletcher32(creation));
    }
    const Hdf5Handle dataset(H5Dcreate2(id_, path.c_str(), stored.type, space, H5P_DEFAULT, creation, H5P_DEFAULT),
                             H5Dclose);
    if (!values.empty()) checked(H5Dwrite(dataset, stored.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored.data));
    set_attribute(path, kHashAttribute, stored.hash);
    for (int i = 0; i < rank; ++i) {
      if (axes[i].scale.empty()) continue;
      const Hdf5Handle scale(H5Dopen2(id_, axes[i].scale.c_str(), H5P_DEFAULT), H5Dclose);
      checked(H5DSattach_scale(dataset, scale, i));
    }
  });
}

template <class T>
Axis Hdf5File::write_axis(const std::string& path, std::span<const T> labels) {
  write(path, labels, {{"", labels.size()}});
  const Hdf5Handle scale(H5Dopen2(id_, path.c_str(), H5P_DEFAULT), H5Dclose);
  checked(H5DSset_scale(scale, path.substr(path.rfind('/') + 1).c_str()));
  return {path, labels.size()};
}

Axis Hdf5File::write_index(const std::string& path, u64 size) {
  std::vector<i64> labels(size);
  std::iota(labels.begin(), labels.end(), 0);
  return write_axis<i64>(path, labels);
}

bool Hdf5File::has(const std::string& path) const { return checked(H5Lexists(id_, path.c_str(), H5P_DEFAULT)) > 0; }

bool Hdf5File::has_attribute(const std::string& object, const std::string& name) const {
  return checked(H5Aexists_by_name(id_, object.c_str(), name.c_str(), H5P_DEFAULT)) > 0;
}

template <class T>
T Hdf5File::attribute(const std::string& object, const std::string& name) const {
  return naming_failures("attribute " + name, [&] {
    const Hdf5Handle attribute(H5Aopen_by_name(id_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT), H5Aclose);
    const Hdf5Handle stored_type(H5Aget_type(attribute), H5Tclose);
    const Hdf5Handle space(H5Aget_space(attribute), H5Sclose);
    std::vector<T> values;
    load_elements(values, id_, stored_type, space,
                  [&](hid_t type, void* data) { checked(H5Aread(attribute, type, data)); });
    if (values.size() != 1) throw Hdf5Error("expected a single value");
    return values.front();
  });
}

template <class T>
std::vector<T> Hdf5File::read(const std::string& path) const {
  return naming_failures(path, [&] {
    const Hdf5Handle dataset(H5Dopen2(id_, path.c_str(), H5P_DEFAULT), H5Dclose);
    const Hdf5Handle stored_type(H5Dget_type(dataset), H5Tclose);
    const Hdf5Handle space(H5Dget_space(dataset), H5Sclose);
    std::vector<T> values;
    const u64 hash = load_elements(values, id_, stored_type, space, [&](hid_t type, void* data) {
      checked(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    });
    expect_hash(*this, path, hash);
    return values;
  });
}

void Hdf5File::read_into(const std::string& path, std::span<i64> values) const {
  naming_failures(path, [&] {
    const Hdf5Handle dataset(H5Dopen2(id_, path.c_str(), H5P_DEFAULT), H5Dclose);
    const Hdf5Handle space(H5Dget_space(dataset), H5Sclose);
    if (checked(H5Sget_simple_extent_npoints(space)) != std::ssize(values))
      throw Hdf5Error("it does not fit the rest of the file");
    if (!values.empty()) checked(H5Dread(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    expect_hash(*this, path, hash_of(std::as_bytes(values)));
  });
}

#define PATHFOLD_HDF5_ELEMENT(T)                                                                      \
  template void Hdf5File::set_attribute<T>(const std::string&, const std::string&, const T&);         \
  template void Hdf5File::write<T>(const std::string&, std::span<const T>, const std::vector<Axis>&); \
  template Axis Hdf5File::write_axis<T>(const std::string&, std::span<const T>);                      \
  template T Hdf5File::attribute<T>(const std::string&, const std::string&) const;                    \
  template std::vector<T> Hdf5File::read<T>(const std::string&) const
PATHFOLD_HDF5_ELEMENT(double);
PATHFOLD_HDF5_ELEMENT(int);
PATHFOLD_HDF5_ELEMENT(i64);
PATHFOLD_HDF5_ELEMENT(u64);
PATHFOLD_HDF5_ELEMENT(unsigned char);
PATHFOLD_HDF5_ELEMENT(std::string);
#undef PATHFOLD_HDF5_ELEMENT

}  // namespace pathfold
