#!/usr/bin/env bash
# The programs in CPack's Debian package run, and the engine's files are not in it.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

"${CMAKE%cmake}cpack" --config "$BUILD/CPackConfig.cmake" -G DEB -B "$PWD"
dpkg-deb --extract h5prism_*.deb root
expect "The folders in /usr" "bin lib share" "$(cd root/usr && echo *)"
"$SOURCE/tests/package/try_programs.sh" root/usr/bin
follow_recipes root/usr/bin
