// A disk that is an HDF5 file, with a dataset for each object. It is a library of its own, so that only
// programs that use it load HDF5.
#include <hdf5.h>
#include <starpu.h>

#include <mutex>
#include <string>

namespace {

/// HDF5 is often built for one thread.
constinit std::mutex library;

struct Disk {
  std::string path;
  hid_t file;
  /// Then it is removed at the end.
  bool is_own;
};

hid_t& dataset_of(void* object) { return *static_cast<hid_t*>(object); }
void* object_for(hid_t dataset) { return dataset >= 0 ? new hid_t{dataset} : nullptr; }

void* plug(void* parameter, starpu_ssize_t /*capacity*/) {
  const std::scoped_lock lock{library};
  const auto* path = static_cast<const char*>(parameter);
  if (path == nullptr) return nullptr;
  const bool is_new = access(path, F_OK) != 0;
  const hid_t file = is_new ? H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT)
                            : H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
  return file >= 0 ? new Disk{path, file, is_new} : nullptr;
}

void unplug(void* base) {
  const std::scoped_lock lock{library};
  const auto* disk = static_cast<Disk*>(base);
  H5Fclose(disk->file);
  if (disk->is_own) unlink(disk->path.c_str());
  delete disk;
}

/// With no name, so that it goes when it is closed.
void* create_object(void* disk, std::size_t bytes) {
  const std::scoped_lock lock{library};
  const hsize_t size = bytes;
  const hid_t space = H5Screate_simple(1, &size, nullptr);
  const hid_t dataset =
      H5Dcreate_anon(static_cast<Disk*>(disk)->file, H5T_NATIVE_CHAR, space, H5P_DEFAULT, H5P_DEFAULT);
  H5Sclose(space);
  return object_for(dataset);
}

void* open_object(void* disk, void* name, std::size_t /*bytes*/) {
  const std::scoped_lock lock{library};
  return object_for(H5Dopen2(static_cast<Disk*>(disk)->file, static_cast<const char*>(name), H5P_DEFAULT));
}

void close_object(void* /*disk*/, void* object, std::size_t /*bytes*/) {
  const std::scoped_lock lock{library};
  H5Dclose(dataset_of(object));
  delete &dataset_of(object);
}

/// `move` is H5Dread or H5Dwrite. The bytes must be the whole dataset, or whole elements of one with one
/// axis.
template <class Move, class Memory>
int transfer(Move move, void* object, Memory* memory, off_t offset, std::size_t bytes) {
  const std::scoped_lock lock{library};
  const hid_t dataset = dataset_of(object);
  const hid_t type = H5Dget_type(dataset);
  const hid_t in_file = H5Dget_space(dataset);
  const std::size_t element = H5Tget_size(type);
  const hsize_t first = offset / element;
  const hsize_t count = bytes / element;
  const hid_t in_memory = H5Screate_simple(1, &count, nullptr);
  const bool is_whole = first == 0 && count == static_cast<hsize_t>(H5Sget_simple_extent_npoints(in_file));
  const bool is_done =
      offset % element == 0 && bytes % element == 0 &&
      (is_whole || (H5Sget_simple_extent_ndims(in_file) == 1 &&
                    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, nullptr, &count, nullptr) >= 0)) &&
      move(dataset, type, in_memory, in_file, H5P_DEFAULT, memory) >= 0;
  H5Sclose(in_memory);
  H5Sclose(in_file);
  H5Tclose(type);
  return is_done ? 0 : -EIO;
}

int read_object(void* /*disk*/, void* object, void* to, off_t offset, std::size_t bytes) {
  return transfer(H5Dread, object, to, offset, bytes);
}

int write_object(void* /*disk*/, void* object, const void* from, off_t offset, std::size_t bytes) {
  return transfer(H5Dwrite, object, from, offset, bytes);
}

}  // namespace

starpu_disk_ops starpu_disk_hdf5_ops{.plug = plug,
                                     .unplug = unplug,
                                     .alloc = create_object,
                                     .free = close_object,
                                     .open = open_object,
                                     .close = close_object,
                                     .read = read_object,
                                     .write = write_object};
