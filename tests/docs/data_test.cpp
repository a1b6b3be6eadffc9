#include "docs/fixture.hpp"

namespace orrery::testing {
namespace {

TEST_F(Listings, CreatingBorrowingAndSplitting) {
  Runtime rt;
#include "data/1.inc"
#include "data/4.inc"
  rt.submit(task("zero", [](auto a) { Sum::identity(a); }, Out{grid}));
  rt.submit(task("mark", [](auto a) { a(0, 0) = 7; }, InOut{tiles[1]}));
  rt.submit(task("copy", [](auto from, auto to) { to(0, 1) = from(151, 0); }, In{strips[1]}, InOut{mine}));
  rt.wait();
  EXPECT_EQ(columns.size(), 4);
  EXPECT_EQ(storage[128], 7);
}

TEST_F(Listings, AField) {
  Runtime rt;
#include "data/field.inc"
  EXPECT_EQ(blocks.at(7).shape(), (Block<double>::Shape{34, 33, 33}));
  rt.fetch(field, 0);
  EXPECT_EQ((*rt.read(field))(63, 63, 63), 0);
}

#include "data/2.inc"

TEST_F(Listings, AKindOfOnesOwn) {
  Runtime rt;
  const auto particles = rt.create<Particles>({10});
  const auto set = [](auto p) {
    std::fill_n(p.mass, p.count, 0.5);
    std::fill_n(p.id, p.count, 3);
  };
  rt.submit(task("set", set, Out{particles}));
  const auto view = rt.read(particles);
  EXPECT_EQ(view->mass[9], 0.5);
  EXPECT_EQ(view->id[0], 3);
}

TEST_F(Listings, VariableSizedData) {
  Runtime rt;
#include "data/3.inc"
  const auto view = rt.read(found);
  EXPECT_EQ(std::vector(view->begin(), view->end()), std::vector(3, 7));
}

}  // namespace
}  // namespace orrery::testing
