from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="rowops",
    version="1.2",
    package_dir={"": "src"},
    packages=["rowops"],
    ext_modules=[CUDAExtension("rowops._C", ["csrc/binding.cpp", "csrc/rows.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
