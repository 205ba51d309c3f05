#!/usr/bin/env bash
# Each public header compiles alone, and the example builds against the installed package.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

"$CMAKE" --install "$BUILD" --component engine --prefix installed >/dev/null
mv installed moved

for header in moved/include/h5prism/*.hpp; do
    echo "#include <${header#moved/include/}>" |
        "$CXX" -std=c++20 -Wall -Wextra -Werror -fsyntax-only -Imoved/include -MD -MF included -xc++ -
    ! grep -E '/(hdf5\.h|H5[A-Z]*public|cuda[_.]|hip/|fmt/|hwy/|Qt)' included ||
        fail "$header needs another library's headers"
done
if [[ $GPU == CUDA ]]; then
    echo '#include <h5prism/kernel.cuh>' >kernel.cu
    "$CUDACXX" -ccbin "$CXX" -std=c++20 --expt-relaxed-constexpr -Imoved/include -ptx kernel.cu
fi

"$CMAKE" -S "$SOURCE/tests/example" -B build -G Ninja "-DCMAKE_PREFIX_PATH=$PWD/moved"
"$CMAKE" --build build
"$BUILD/bin/h5prism-cli" demo demo.h5
expect "The example's output" "$("$BUILD/bin/example" demo.h5 out.h5)" "$(build/example demo.h5 out.h5)"
