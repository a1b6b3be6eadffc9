// Only compiled: nvcc rewrites the host code, and not always to the same meaning.

#include <orrery/orrery.hpp>

using namespace orrery;

template <class Data>
void use(Runtime& rt) {
  constexpr Codelet<int, In<Data>, Out<Data>, InOut<Data>, Commute<Data>, Scratch<Data>> all_modes{
      .cpu = [](auto...) {}, .cuda = [](CudaContext&, auto...) {}, .flops = [](auto...) { return 1.0; }};
  const auto x = rt.create<Data>();
  rt.submit(all_modes(1, x, x, x, x, x), {.priority = 1, .worker = 0});
  rt.submit(task("resize", [](auto data) { data.resize({}); }, Resize{rt.create<Variable<Data>>()}));
  constexpr Codelet<Many<In<Data>>, int, Out<Data>> many{.cuda = [](CudaContext&, auto...) {}};
  rt.submit(many({x, x}, 1, x));
  rt.borrow<Data>(*rt.write(x));
  if constexpr (Splittable<Data>) {
    constexpr Codelet<Reduce<Data, Sum>> reduce{.spmd = [](Team&, auto) {}};
    rt.submit(reduce(x.split(2)[0]));
  }
}

template void use<Scalar<int>>(Runtime&);
template void use<Vector<float>>(Runtime&);
template void use<Matrix<double>>(Runtime&);
template void use<Array<double, 1>>(Runtime&);
template void use<Block<double>>(Runtime&);
template void use<Csr<double>>(Runtime&);
template void use<Bcsr<double>>(Runtime&);
template void use<Coo<double>>(Runtime&);
