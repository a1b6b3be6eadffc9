// A layout of the program's own: particles as a structure of arrays. They drift round a ring of cells on
// different ranks, so each cell's data grows and shrinks.

#include <fmt/core.h>

#include <cmath>

#include <orrery/orrery.hpp>

namespace {

using namespace orrery;

template <class Real>
struct ParticleView {
  Real* position = nullptr;
  Real* speed = nullptr;
  std::int64_t count = 0;

  operator ParticleView<const Real>() const { return {position, speed, count}; }
};

/// This is all that Orrery needs to move them to devices, ranks and disk.
struct Particles : PackedArrays<Particles> {
  struct Shape {
    std::int64_t count = 0;
  };
  using View = ParticleView<double>;
  using ConstView = ParticleView<const double>;

  static View lay_out(Shape shape, Packer& packer) {
    return {packer.take<double>(shape.count), packer.take<double>(shape.count), shape.count};
  }
  static void copy(ConstView from, View to) {
    std::copy_n(from.position, from.count, to.position);
    std::copy_n(from.speed, from.count, to.speed);
  }
};
static_assert(DataKind<Particles>);

using Cell = Variable<Particles>;

struct Particle {
  double position;
  double speed;

  auto operator<=>(const Particle&) const = default;
};
using List = std::vector<Particle>;

List list_of(Particles::ConstView view, List list = {}) {
  for (std::int64_t i = 0; i < view.count; ++i) list.push_back({view.position[i], view.speed[i]});
  return list;
}

/// Resizing moves the start of the second array, so the particles are written afresh.
void assign(Resizable<Cell> cell, const List& list) {
  const Particles::View view = cell.resize({std::ssize(list)});
  for (std::int64_t i = 0; i < view.count; ++i) {
    view.position[i] = list[i].position;
    view.speed[i] = list[i].speed;
  }
}

constexpr int cells = 6;  // Cell c has the positions from c up to c + 1.
constexpr int steps = 20;

constexpr Codelet<InOut<Cell>> drift{.name = "drift", .cpu = [](auto cell) {
                                       for (std::int64_t i = 0; i < cell.count; ++i)
                                         cell.position[i] =
                                             std::fmod(cell.position[i] + cell.speed[i], cells);
                                     }};

constexpr Codelet<int, Resize<Cell>, Resize<Cell>> emit{
    .name = "emit", .cpu = [](int index, auto cell, auto leavers) {
      List staying;
      List leaving;
      for (const Particle& particle : list_of(cell.view()))
        (std::floor(particle.position) == index ? staying : leaving).push_back(particle);
      assign(cell, staying);
      assign(leavers, leaving);
    }};

constexpr Codelet<In<Cell>, Resize<Cell>> absorb{.name = "absorb", .cpu = [](auto arrivals, auto cell) {
                                                   assign(cell, list_of(arrivals, list_of(cell.view())));
                                                 }};

/// The particles in a cell at a time, in order. All start in cell 0, and their speeds add without rounding.
List exact(int index, int time) {
  constexpr int count = 1024;
  List list;
  for (int i = 0; i < count; ++i) {
    const double speed = static_cast<double>(i) / count;
    const double position = std::fmod(0.5 + speed * time, cells);
    if (std::floor(position) == index) list.push_back({position, speed});
  }
  std::ranges::sort(list);
  return list;
}

}  // namespace

int main() {
  Runtime rt{mpi::world()};
  std::array<Handle<Cell>, cells> ring;
  std::array<Handle<Cell>, cells> leavers;
  for (int c = 0; c < cells; ++c) {
    ring[c] = rt.create<Cell>({}, {.owner = c % rt.ranks()});
    leavers[c] = rt.create<Cell>({}, {.owner = c % rt.ranks()});
    rt.submit(task("start", [c](auto cell) { assign(cell, exact(c, 0)); }, Resize{ring[c]}));
  }

  for (int time = 0; time < steps; ++time) {
    for (int c = 0; c < cells; ++c) {
      rt.submit(drift(ring[c]));
      rt.submit(emit(c, ring[c], leavers[c]));
    }
    for (int c = 0; c < cells; ++c) rt.submit(absorb(leavers[c], ring[(c + 1) % cells]));
  }
  rt.gather(ring, 0);
  rt.wait();

  for (int c = 0; rt.rank() == 0 && c < cells; ++c) {
    List found = list_of(*rt.read(ring[c]));
    std::ranges::sort(found);
    if (found != exact(c, steps)) {
      fmt::print(stderr, "cell {} has the wrong particles\n", c);
      return 1;
    }
    fmt::print("cell {} has its {} particles\n", c, found.size());
  }
}
