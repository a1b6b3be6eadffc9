#include <hdf5.h>

#include <array>

#include "apps/io/file_fixture.hpp"

namespace orrery::io {
namespace {

using ::testing::HasSubstr;

class Hdf5File : public FileFixture {
 protected:
  /// Adds a compressed dataset of 1, 2, 3 and so on.
  void add(const char* name, hid_t type, const std::vector<hsize_t>& sizes) const {
    const hid_t file = exists(path()) ? H5Fopen(path().c_str(), H5F_ACC_RDWR, H5P_DEFAULT)
                                      : H5Fcreate(path().c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr);
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    H5Pset_chunk(creation, static_cast<int>(sizes.size()), sizes.data());
    H5Pset_deflate(creation, 6);
    const hid_t dataset = H5Dcreate2(file, name, type, space, links, creation, H5P_DEFAULT);
    constexpr std::array<double, 8> values{1, 2, 3, 4, 5, 6, 7, 8};
    EXPECT_GE(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), 0);
    for (const hid_t id : {dataset, creation, links, space, file}) H5Idec_ref(id);
  }
  std::filesystem::path path() const { return folder / "m.h5"; }
};

TEST_F(Hdf5File, GivesItsOnlyMatrixOrTheOneThatIsNamed) {
  add("cube", H5T_NATIVE_DOUBLE, {2, 2, 2});
  EXPECT_THAT(error_of([&] { load(path()); }), HasSubstr("no dataset of numbers with 1 or 2 dimensions"));
  add("run/A", H5T_STD_I16BE, {2, 3});
  EXPECT_EQ(load(path()), (Rows{{1, 2, 3}, {4, 5, 6}}));
  add("b", H5T_IEEE_F32LE, {2});
  EXPECT_THAT(error_of([&] { load(path()); }), HasSubstr("several matrices, such as 'b' and 'run/A'"));
  EXPECT_EQ(load(path().native() + ":/b"), (Rows{{1}, {2}}));
  EXPECT_EQ(load(path().native() + ":run/A").size(), 2);
  EXPECT_THAT(error_of([&] { load(path().native() + ":c"); }), HasSubstr("no dataset 'c'"));
}

TEST_F(Hdf5File, IsRefusedIfItIsCutShort) {
  add("A", H5T_NATIVE_DOUBLE, {2, 3});
  resize_file(path(), file_size(path()) - 9);
  EXPECT_THAT(error_of([&] { load(path()); }), HasSubstr("damaged or cut short"));
}

}  // namespace
}  // namespace orrery::io
