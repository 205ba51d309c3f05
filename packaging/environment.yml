# The pinned build. Speed figures are measured with exactly these versions.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx=14.4
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - cuda-version=13.0
  - cuda-nvcc=13.0
  - cuda-cudart-dev=13.0
  - libcublas-dev=13.1
  # Window
  - qt6-main=6.11.1
  - qt6-charts=6.11.1
  - libgl-devel=1.7
  # Engine
  - hdf5=2.2.0=nompi*
  - libhwy=1.4
  - openblas=0.3.34
  - gemmi=0.7.5 # Only for pocketfft, a header that has no package of its own.
  - cli11=2.7
  - fmt=12.2
  - nlohmann_json=3.12
  - libcurl=8
  - mpich=4.3
  # Codecs
  - blosc=1.21
  - bzip2=1.0
  - c-blosc2=3.3
  - libdeflate=1.25
  - liblzf=3.6
  - lz4-c=1.10
  - lzo=2.10
  - zfp=1.0
  - zstd=1.5
  # Tests, benchmarks and lint
  - gtest=1.17
  - gmock=1.17
  - python=3.13
  - h5py=3.16
  - numpy=2.5
  - netcdf4=1.7
  - clang-22=22.1.0
  - clang-tools=22.1.0
  - mypy=1.20
  - ruff=0.16
  - shellcheck=0.11
