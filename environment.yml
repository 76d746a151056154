# The compilers and libraries for a machine without root. docs/install.md has the commands, and adds two small
# libraries that conda-forge lacks.
name: pathfold
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.25
  - git
  - ninja
  - openmpi
  - hdf5 >=1.10.7
  - cli11
  - eigen
  - fmt
  - libboost-devel
  - libhwy
  - nlohmann_json
  - tomlplusplus
  - xxhash
  # For the Python package
  - python >=3.11
  - pip
  - h5py
  - matplotlib-base
  - pandas
  - python-xxhash
