# What the benchmarks compare with on the CPU.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - h5py=3.16
  - hdf5plugin=6.0
  - numpy=2.5
  - scipy=1.18
  - numexpr=2.14
  - pandas=3.0
  - pytables=3.11
  - netcdf4=1.7
  - xarray=2026.9
  - dask-core=2026.8
  - fsspec=2026
  - aiohttp=3
