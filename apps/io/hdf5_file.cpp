#include "io/hdf5_file.hpp"

#include <fmt/format.h>
#include <hdf5.h>

#include <array>
#include <limits>
#include <mutex>
#include <vector>

#include "io/entry_batcher.hpp"
#include "io/input_error.hpp"

namespace orrery::io {
namespace {

/// Takes turns with the library, which most builds do not make safe for threads, and keeps it from printing
/// its errors meanwhile.
class Hdf5Turn {
 public:
  Hdf5Turn() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &of_printer_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Hdf5Turn(const Hdf5Turn&) = delete;
  Hdf5Turn& operator=(const Hdf5Turn&) = delete;
  ~Hdf5Turn() { H5Eset_auto2(H5E_DEFAULT, printer_, of_printer_); }

 private:
  static inline std::recursive_mutex turns;
  std::scoped_lock<std::recursive_mutex> lock_{turns};
  H5E_auto2_t printer_ = nullptr;
  void* of_printer_ = nullptr;
};

/// Owns an identifier of any kind, which is negative if the call has failed.
class Id {
 public:
  Id(hid_t id) : id_{id} {}
  Id(Id&& other) noexcept : id_{std::exchange(other.id_, -1)} {}
  Id& operator=(Id&&) = delete;
  ~Id() {
    const Hdf5Turn turn;
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_;
};

/// As h5py stores complex numbers, unless the names of the parts are given.
Id complex_type(hid_t real, const std::array<std::string, 2>& names = {"r", "i"}) {
  const std::size_t bytes = H5Tget_size(real);
  Id type = H5Tcreate(H5T_COMPOUND, 2 * bytes);
  H5Tinsert(type, names[0].c_str(), 0, real);
  H5Tinsert(type, names[1].c_str(), bytes, real);
  return type;
}

/// A dataset of numbers, with one or two dimensions.
struct Dataset {
  static std::optional<Dataset> open(hid_t file, const std::string& name) {
    const Id access = H5Pcreate(H5P_DATASET_ACCESS);
    // Tiles do not end where compressed chunks do.
    H5Pset_chunk_cache(access, 10007, std::size_t{64} << 20, H5D_CHUNK_CACHE_W0_DEFAULT);
    Id id = H5Dopen2(file, name.c_str(), access);
    const Id space = H5Dget_space(id);
    const Id type = H5Dget_type(id);
    const int dimensions = H5Sget_simple_extent_ndims(space);
    std::array<hsize_t, 2> sizes{1, 1};
    if (dimensions < 1 || dimensions > 2 || H5Sget_simple_extent_dims(space, sizes.data(), nullptr) < 0)
      return std::nullopt;
    const auto size = [&](int axis) {
      return static_cast<std::int64_t>(std::min<hsize_t>(sizes[axis], INT64_MAX));
    };
    const H5T_class_t kind = H5Tget_class(type);
    const std::size_t bytes = H5Tget_size(type);
    // Booleans are an enumeration.
    if (kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM)
      return Dataset{std::move(id),
                     H5Tcopy(H5T_NATIVE_DOUBLE),
                     {size(0), size(1), false, kind == H5T_FLOAT && bytes <= sizeof(float)}};
    if (kind != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return std::nullopt;
    std::array<std::string, 2> names;
    for (unsigned part = 0; part < 2; ++part) {
      const std::unique_ptr<char, herr_t (*)(void*)> text{H5Tget_member_name(type, part), H5free_memory};
      if (!text || H5Tget_member_class(type, part) != H5T_FLOAT) return std::nullopt;
      names[part] = text.get();
    }
    constexpr std::array<std::array<std::string_view, 2>, 3> usual{
        {{"r", "i"}, {"re", "im"}, {"real", "imag"}}};
    const auto is_it = [&](const auto& pair) { return names[0] == pair[0] && names[1] == pair[1]; };
    if (std::ranges::none_of(usual, is_it)) return std::nullopt;
    return Dataset{std::move(id),
                   complex_type(H5T_NATIVE_DOUBLE, names),
                   {size(0), size(1), false, bytes <= 2 * sizeof(float), true}};
  }

  Id id;
  Id type_in_memory;
  MatrixHeader header;
};

class Hdf5Reader final : public MatrixReader {
 public:
  Hdf5Reader(const InputFile& file, Dataset dataset)
      : MatrixReader(dataset.header),
        path_{file.path()},
        identity_{file.identity()},
        dataset_{std::move(dataset)} {}

  void read(const EntrySink& sink) override {
    constexpr std::int64_t values_per_read = 1 << 18;
    const MatrixHeader& matrix = header();
    const std::int64_t width = std::min(matrix.cols, values_per_read);
    const std::int64_t height = values_per_read / width;
    EntryBatcher batcher{sink};
    for (std::int64_t top = 0; top < matrix.rows; top += height) {
      for (std::int64_t left = 0; left < matrix.cols; left += width) {
        const Size size{std::min(height, matrix.rows - top), std::min(width, matrix.cols - left)};
        const DenseBlock block = read_block(top, left, size);
        for (std::int64_t i = 0; i < size.rows; ++i) {
          for (std::int64_t j = 0; j < size.cols; ++j)
            batcher.add(finite({top + i, left + j, block(i, j).real(), 0, block(i, j).imag()}, path_));
        }
      }
    }
    batcher.flush();
  }

  std::string identity() const override { return identity_; }

  DenseBlock read_block(std::int64_t row, std::int64_t col, Size size) const override {
    DenseBlock block{size, header().complex, false};
    const Hdf5Turn turn;
    const std::array start{static_cast<hsize_t>(row), static_cast<hsize_t>(col)};
    const std::array count{static_cast<hsize_t>(size.rows), static_cast<hsize_t>(size.cols)};
    const Id in_file = H5Dget_space(dataset_.id);
    const Id in_memory = H5Screate_simple(2, count.data(), nullptr);
    if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr) < 0 ||
        H5Dread(dataset_.id, dataset_.type_in_memory, in_memory, in_file, H5P_DEFAULT, block.parts.data()) <
            0)
      throw InputError(path_, "the HDF5 file is damaged, or is compressed by a filter that is not installed");
    return block;
  }

 private:
  std::filesystem::path path_;
  std::string identity_;
  Dataset dataset_;
};

std::string only_matrix(hid_t file, const std::filesystem::path& path) {
  std::vector<std::string> links;
  const auto note = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &links) < 0)
    throw InputError(path, "the HDF5 file is damaged");
  std::erase_if(links, [&](const std::string& name) { return !Dataset::open(file, name); });
  if (links.empty()) throw InputError(path, "the HDF5 file has no dataset of numbers with 1 or 2 dimensions");
  if (links.size() == 1) return links.front();
  throw InputError(
      path, fmt::format("the HDF5 file has several matrices, such as {} and {}; choose one with FILE:NAME",
                        excerpt(links[0]), excerpt(links[1])));
}

}  // namespace

void require_hdf5(const std::filesystem::path& /*path*/) {}

std::unique_ptr<MatrixReader> open_hdf5(const InputFile& file) {
  if (!file.size()) throw InputError(file.path(), "is an HDF5 file inside a compressed one; unpack it first");
  const Hdf5Turn turn;
  const Id id = H5Fopen(file.path_on_disk().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (id < 0)
    throw InputError(file.path(),
                     "the HDF5 file is damaged or cut short, or a program has it open for writing");
  const std::string name = file.member().empty() ? only_matrix(id, file.path()) : file.member();
  std::optional<Dataset> dataset = Dataset::open(id, name);
  if (!dataset)
    throw InputError(
        file.path(),
        fmt::format("the HDF5 file has no dataset {} of numbers with 1 or 2 dimensions", excerpt(name)));
  check_shape(dataset->header, file.path());
  return std::make_unique<Hdf5Reader>(file, std::move(*dataset));
}

std::int64_t create_hdf5(const std::filesystem::path& temporary, const MatrixHeader& header,
                         const std::filesystem::path& path) {
  const Hdf5Turn turn;
  Id file = H5Fcreate(temporary.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const std::array sizes{static_cast<hsize_t>(header.rows), static_cast<hsize_t>(header.cols)};
  const Id space = H5Screate_simple(2, sizes.data(), nullptr);
  const hid_t real = header.single_precision ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const Id type = header.complex ? complex_type(real) : Id{H5Tcopy(real)};
  const Id creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  const haddr_t offset =
      H5Dget_offset(Id{H5Dcreate2(file, "matrix", type, space, H5P_DEFAULT, creation, H5P_DEFAULT)});
  if (offset == HADDR_UNDEF || H5Fclose(file.release()) < 0)
    throw InputError(path, "cannot write: HDF5 cannot create the file, perhaps for lack of room");
  return static_cast<std::int64_t>(offset);
}

}  // namespace orrery::io
