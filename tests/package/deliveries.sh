#!/usr/bin/env bash
# Builds the last commit in a scratch folder, and delivers it as a moved install, a .deb and through FetchContent.
# Each must run the main job and the README's program, the first two with their sources and build deleted.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export ORRERY_HOME=$scratch/home

# A folder with the README's program and its CMakeLists.txt.
make_consumer() {
  mkdir "$1"
  awk -v folder="$1" -f "$checkout/tests/docs/listings.awk" "$checkout/README.md"
}

# run_both COMMAND PROGRAM
run_both() {
  local launch=(timeout 120 mpirun -np 2 --bind-to none --oversubscribe)
  "${launch[@]}" "$1" cholesky --n 2048
  "${launch[@]}" "$2" | grep -x 'trace(L) = 2000'
}

try_prefix() {
  announce "From $1"
  make_consumer "$1.consumer"
  cmake -S "$1.consumer" -B "$1.consumer/build" -G Ninja -DCMAKE_PREFIX_PATH="$PWD/$1"
  cmake --build "$1.consumer/build"
  run_both "$1/bin/orrery" "$1.consumer/build/trace"
}

git clone --quiet "$checkout" source
(cd source && configure -DBUILD_TESTING=OFF -DORRERY_BENCHMARKS=OFF)
cmake --build source/build
cmake --install source/build --prefix "$PWD/first" >/dev/null
cpack --config source/build/CPackConfig.cmake
dpkg-deb --extract source/build/orrery_*.deb deb
mv first moved
rm -rf source
try_prefix moved
try_prefix deb/usr

announce "The installed examples"
cmake -S moved/share/doc/orrery/apps/examples -B examples -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved"
cmake --build examples --target example_conjugate_gradient example_heat
for name in conjugate_gradient heat; do timeout 120 mpirun -np 2 --bind-to none --oversubscribe "examples/example_$name"; done

announce "Through FetchContent"
make_consumer fetching
mkdir listings
awk -v folder=listings -f "$checkout/tests/docs/listings.awk" "$checkout/docs/install.md"
cp listings/CMakeLists.txt fetching
cmake -S fetching -B fetching/build -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=ON \
  -DORRERY_URL="file://$checkout" -DORRERY_TAG="$(git -C "$checkout" rev-parse HEAD)"
cmake --build fetching/build
[[ ! -e fetching/build/_deps/orrery-build/tests ]] || fail "the tests were built"
run_both fetching/build/_deps/orrery-build/bin/orrery fetching/build/trace
