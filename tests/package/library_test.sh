#!/usr/bin/env bash
# Only the listed headers are installed, each compiles alone, another compiler is refused, and the installed
# example builds against the installed package.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

"$CMAKE" --install "$BUILD" --component engine --prefix installed >/dev/null
mv installed moved

# A header that is missing from the list has become public by accident.
listed=$SOURCE/tests/package/public_headers.txt
(cd moved/include && find . -type f -printf '%P\n' | LC_ALL=C sort) | diff "$listed" - ||
    fail "The installed headers are not those of $listed"

# The headers for kernels need a GPU's compiler, and are tried below.
while read -r header; do
    echo "#include <$header>" |
        "$CXX" -std=c++20 -Wall -Wextra -Werror -fsyntax-only -Imoved/include -MD -MF included -xc++ -
    ! grep -E '/(hdf5\.h|H5[A-Z]*public|cuda[_.]|hip/|fmt/|hwy/|Qt)' included ||
        fail "$header needs another library's headers"
done < <(grep -vE 'kernel\.cuh|gpu_api\.hpp' "$listed")
if [[ $GPU == CUDA ]]; then
    echo '#include <h5prism/kernel.cuh>' >kernel.cu
    "$CUDACXX" -ccbin "$CXX" -std=c++20 --expt-relaxed-constexpr -Imoved/include -ptx kernel.cu
fi

# expect_refusal ID VERSION PATTERN: CMake is told that the compiler is that one.
expect_refusal() {
    mkdir -p pretended
    cat >pretended/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(pretended LANGUAGES CXX)
set(CMAKE_CXX_COMPILER_ID $1)
set(CMAKE_CXX_COMPILER_VERSION $2)
find_package(h5prism REQUIRED)
END
    ! "$CMAKE" -S pretended -B pretended/build -G Ninja "-DCMAKE_PREFIX_PATH=$PWD/moved" >refusal 2>&1 ||
        fail "The package accepted the compiler $1 $2"
    tr -s ' \n' ' ' <refusal | grep -qE "h5prism was built with .*, but this project uses .*$3" ||
        fail "The refusal does not name both compilers: $(cat refusal)"
}
expect_refusal NVHPC 99.1 'NVHPC 99\.1'
# shellcheck disable=SC2016 # CMake expands it.
expect_refusal '${CMAKE_CXX_COMPILER_ID}' 9.5 ' 9\.5'

"$CMAKE" -S moved/share/doc/h5prism/example -B build -G Ninja "-DCMAKE_PREFIX_PATH=$PWD/moved"
"$CMAKE" --build build
"$BUILD/bin/h5prism-cli" demo demo.h5
expect "The example's output" "$("$BUILD/bin/example" demo.h5 out.h5)" "$(build/example demo.h5 out.h5)"
