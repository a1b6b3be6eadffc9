"""A Spack recipe for `spack dev-build` in a checkout. It is untested."""

from spack.package import CMakePackage, depends_on, variant, version


class Orrery(CMakePackage):
    """A C++20 task runtime for clusters, with the API of StarPU and a library for ScaLAPACK programs."""

    has_code = False

    version("0.2.0")

    variant("mpi", default=True, description="Run on several ranks")
    variant("cuda", default=False, description="Use NVIDIA GPUs")
    variant("opencl", default=False, description="Use OpenCL devices")

    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cli11")
    depends_on("eigen")
    depends_on("fmt@9")
    depends_on("hwloc@2:")
    depends_on("nlohmann-json")
    depends_on("blas")
    depends_on("lapack")
    depends_on("xxhash")
    depends_on("zlib-api")
    depends_on("libarchive")
    depends_on("mpi", when="+mpi")
    depends_on("cuda@13:", when="+cuda")
    depends_on("opencl", when="+opencl")
    depends_on("clblast", when="+opencl")

    def cmake_args(self) -> list[str]:
        return [
            self.define("BUILD_TESTING", False),
            self.define("ORRERY_BENCHMARKS", False),
            self.define_from_variant("ORRERY_WITH_MPI", "mpi"),
            self.define_from_variant("ORRERY_WITH_CUDA", "cuda"),
            self.define_from_variant("ORRERY_WITH_OPENCL", "opencl"),
        ]
