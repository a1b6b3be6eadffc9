#include "exchange.hpp"

#include <utility>

namespace orrery::scalapack {

/// Takes each peer's rectangles, and makes one type of them.
class Exchange::Side {
 public:
  explicit Side(std::vector<Rectangles>& peers) : counts(peers.size()), types(peers.size(), MPI_BYTE) {
    for (std::size_t peer = 0; peer < peers.size(); ++peer) {
      const auto [addresses, shapes] = std::exchange(peers[peer], {});
      if (shapes.empty()) continue;
      const std::vector ones(shapes.size(), 1);
      MPI_Type_create_struct(static_cast<int>(ones.size()), ones.data(), addresses.data(), shapes.data(),
                             &types[peer]);
      MPI_Type_commit(&types[peer]);
      counts[peer] = 1;
    }
  }
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;
  ~Side() {
    for (MPI_Datatype& type : types) {
      if (type != MPI_BYTE) MPI_Type_free(&type);
    }
  }

  std::vector<int> counts;
  std::vector<MPI_Datatype> types;
};

Exchange::~Exchange() {
  for (auto& [key, shape] : shapes_) MPI_Type_free(&shape);
}

void Exchange::add(Rectangles& rectangles, Place place, Size size) {
  const auto [shape, is_new] = shapes_.try_emplace({size.rows, size.cols, place.row_step, place.col_step});
  if (is_new) {
    MPI_Datatype column = MPI_DATATYPE_NULL;
    MPI_Type_create_hvector(static_cast<int>(size.rows), 1, place.row_step, entry_, &column);
    MPI_Type_create_hvector(static_cast<int>(size.cols), 1, place.col_step, column, &shape->second);
    MPI_Type_free(&column);
  }
  rectangles.shapes.push_back(shape->second);
  MPI_Get_address(place.corner, &rectangles.addresses.emplace_back());
}

void Exchange::run() {
  const Side out{sent_};
  const Side in{received_};
  const std::vector offsets(sent_.size(), 0);
  MPI_Alltoallw(MPI_BOTTOM, out.counts.data(), offsets.data(), out.types.data(), MPI_BOTTOM, in.counts.data(),
                offsets.data(), in.types.data(), communicator_);
}

}  // namespace orrery::scalapack
