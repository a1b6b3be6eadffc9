#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <orrery/orrery.hpp>

/// One sample of each layout, all made of ints, and each larger than a message's attachment where it can be.
/// `runs` visits the contiguous runs of a view, `lend` builds a view with gaps on the caller's memory, and
/// `count` is the number of ints.
namespace orrery::testing::samples {

using Visit = std::function<void(int* values, std::int64_t count)>;

struct OfNothing {
  using Data = Nothing;
  static constexpr Data::Shape shape{};
  static constexpr int count = 0;
  static void runs(Data::View /*view*/, const Visit& /*visit*/) {}
};

struct OfScalar {
  using Data = Scalar<int>;
  static constexpr Data::Shape shape{};
  static constexpr int count = 1;
  static void runs(Data::View view, const Visit& visit) { visit(view.data, 1); }
  static Data::View lend(int* memory) { return {memory + 1}; }
};

struct OfVector {
  using Data = Vector<int>;
  static constexpr Data::Shape shape{1001};
  static constexpr int count = 1001;
  static void runs(Data::View view, const Visit& visit) { visit(view.data, view.size); }
  static Data::View lend(int* memory) { return {memory + 1, 1001}; }
};

struct OfMatrix {
  using Data = Matrix<int>;
  static constexpr Data::Shape shape{301, 4};
  static constexpr int count = 1204;
  static void runs(Data::View view, const Visit& visit) {
    for (std::int64_t j = 0; j < view.cols; ++j) visit(&view(0, j), view.rows);
  }
  static Data::View lend(int* memory) { return {memory, 301, 4, 310}; }
};

struct OfBlock {
  using Data = Block<int>;
  static constexpr Data::Shape shape{201, 3, 2};
  static constexpr int count = 1206;
  static void runs(Data::View view, const Visit& visit) {
    for (std::int64_t k = 0; k < view.extents[2]; ++k) {
      for (std::int64_t j = 0; j < view.extents[1]; ++j) visit(&view(0, j, k), view.extents[0]);
    }
  }
  static Data::View lend(int* memory) { return {memory, {201, 3, 2}, {1, 205, 700}}; }
};

struct OfArray {
  using Data = Array<int, 5>;
  static constexpr Data::Shape shape{101, 2, 1, 3, 2};
  static constexpr int count = 1212;
  static void runs(Data::View view, const Visit& visit) {
    for (int run = 0; run < 12; ++run) visit(&view(0, run % 2, 0, run / 2 % 3, run / 6), view.extents[0]);
  }
  static Data::View lend(int* memory) { return {memory, {101, 2, 1, 3, 2}, {1, 103, 1, 500, 210}}; }
};

struct OfCsr {
  using Data = Csr<int>;
  static constexpr Data::Shape shape{50, 60, 501};
  static constexpr int count = 2 * 501 + 51;
  static void runs(Data::View view, const Visit& visit) {
    visit(view.values, view.entries);
    visit(view.columns, view.entries);
    visit(view.row_starts, view.rows + 1);
  }
  static Data::View lend(int* memory) { return {memory + 1200, memory + 600, memory, 50, 60, 501}; }
};

struct OfBcsr {
  using Data = Bcsr<int>;
  static constexpr Data::Shape shape{20, 30, 151, 2, 3};
  static constexpr int count = 7 * 151 + 21;
  static void runs(Data::View view, const Visit& visit) {
    visit(view.block(0).data, view.block(view.entries).data - view.values);
    visit(view.columns, view.entries);
    visit(view.row_starts, view.rows + 1);
  }
  static Data::View lend(int* memory) { return {memory + 600, memory + 300, memory, 20, 30, 151, 2, 3}; }
};

struct OfCoo {
  using Data = Coo<int>;
  static constexpr Data::Shape shape{50, 60, 401};
  static constexpr int count = 3 * 401;
  static void runs(Data::View view, const Visit& visit) {
    for (int* array : {view.values, view.row_indexes, view.col_indexes}) visit(array, view.entries);
  }
  static Data::View lend(int* memory) { return {memory + 1200, memory + 600, memory, 50, 60, 401}; }
};

/// A user's own: two arrays, one twice as long as the other.
struct Pairs {
  using Shape = std::int64_t;
  struct View {
    int* keys;
    int* values;
    std::int64_t size;
  };
  using ConstView = View;

  static std::size_t bytes(Shape size) { return 3 * size * sizeof(int); }
  static View bind(Shape size, std::byte* packed) {
    Packer packer{packed};
    int* all = packer.take<int>(3 * size);
    return {all, all != nullptr ? all + size : nullptr, size};
  }
  static void copy(View from, View to) {
    std::copy_n(from.keys, from.size, to.keys);
    std::copy_n(from.values, 2 * from.size, to.values);
  }
  static Shape shape_of(View view) { return view.size; }
};

struct OfUser {
  using Data = Pairs;
  static constexpr Data::Shape shape = 401;
  static constexpr int count = 3 * 401;
  static void runs(Data::View view, const Visit& visit) {
    visit(view.keys, view.size);
    visit(view.values, 2 * view.size);
  }
  static Data::View lend(int* memory) { return {memory + 1000, memory, 401}; }
};

/// It is created small, and grows to the same size.
struct OfVariable {
  using Data = Variable<Pairs>;
  static constexpr Data::Shape shape = 2;
  static constexpr int count = OfUser::count;
  static constexpr auto runs = OfUser::runs;
};

}  // namespace orrery::testing::samples
