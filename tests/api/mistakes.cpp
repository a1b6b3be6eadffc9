#include <orrery/orrery.hpp>

using namespace orrery;

void submit_some(Runtime& runtime, const Handle<Vector<double>>& x) {
#ifdef WRITE_THROUGH_IN
  constexpr Codelet<In<Vector<double>>> clear{.cpu = [](auto values) { values[0] = 0; }};
#elif defined(CAPTURING_KERNEL)
  const Codelet<Out<Vector<double>>> clear{.cpu = [&runtime](auto values) { values[0] = runtime.rank(); }};
#elif defined(MANY_WITHOUT_MODE)
  constexpr Codelet<Many<Vector<double>>> clear{.cpu = [](auto) {}};
#else
  constexpr Codelet<Out<Vector<double>>> clear{.cpu = [](auto values) { values[0] = 0; }};
#endif
  runtime.submit(clear(x));

#ifdef WRITE_THROUGH_IN_OF_A_LAMBDA
  runtime.submit(task("clear", [](auto values) { values[0] = 0; }, In{x}));
#elif defined(HANDLE_WITHOUT_MODE)
  runtime.submit(task("clear", [](auto) {}, x));
#else
  runtime.submit(task("clear", [](auto values) { values[0] = 0; }, Out{x}));
#endif
}
