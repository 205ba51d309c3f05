#!/usr/bin/env bash
# A project that takes the engine with FetchContent needs neither Qt nor the programs' libraries.
# Only its own file is compiled, as the engine would take minutes.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

"$CMAKE" -S "$SOURCE/tests/example" -B build -G Ninja \
    "-DH5PRISM_URL=file://$SOURCE" "-DFETCHCONTENT_SOURCE_DIR_H5PRISM=$SOURCE" \
    "-DCMAKE_PREFIX_PATH=$PREFIX_PATH" -DH5PRISM_GPU=NONE \
    -DCMAKE_DISABLE_FIND_PACKAGE_{Qt6,CLI11,nlohmann_json,GTest}=ON
"$CMAKE" --build build --target CMakeFiles/example.dir/example.cpp.o
