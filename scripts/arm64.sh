# shellcheck shell=bash
# Cross-builds for arm64 and runs the result under qemu. Sourced after setup.sh.

arm64_cache=${root:?}/.cache/arm64
arm64_build=$root/build/arm64

# Installing :arm64 packages would upgrade the host's libc, so they are only unpacked, with apt's state kept apart.
fetch_sysroot() {
  local work=$arm64_cache/apt package
  local packages=(libasmjit-dev libmimalloc-dev libmimalloc2.0 libfmt-dev libfmt9 libxxhash-dev libutfcpp-dev
    nlohmann-json3-dev libmd-dev libpugixml-dev libpugixml1v5 libicu72 libssl3)
  [[ -f $arm64_cache/sysroot/packages && $(<"$arm64_cache/sysroot/packages") == "${packages[*]}" ]] && return
  local apt=(apt-get -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Dir::State::status=/dev/null
    -o APT::Architecture=arm64 -o APT::Architectures::=arm64)
  say "unpacking Debian's arm64 libraries into .cache/arm64"
  mkdir -p "$work/lists/partial" "$work/cache"
  (cd "$work" && quietly "${apt[@]}" update && quietly "${apt[@]}" download "${packages[@]}") ||
    die "could not download the arm64 packages: ${packages[*]}"
  for package in "$work"/*.deb; do dpkg --extract "$package" "$work/sysroot"; done
  echo "${packages[*]}" >"$work/sysroot/packages"
  rm -rf "$arm64_cache/sysroot"
  mv "$work/sysroot" "$arm64_cache/sysroot"
  rm -rf "$work"
}

# The same versions as the host's, so that one recorded output serves both. Tests of runtime async always need the later.
fetch_arm64_frameworks() {
  fetch_framework "$arm64_cache" linux-arm64 "$(basename "$(readlink "$root/build/framework")")"
  fetch_framework "$arm64_cache" linux-arm64 "${later_version:?}"
}

set_up_arm64() {
  set_up
  install_packages g++-aarch64-linux-gnu qemu-user
  fetch_sysroot
  fetch_arm64_frameworks
}

# Leaves build/arm64/corerun, and beside it a script that runs it under qemu. QEMU_CPU chooses the processor.
build_arm64() {
  set_up_arm64
  configure_in "$arm64_build" --toolchain "$root/scripts/arm64.cmake" -DHUNCH_BUILD_TESTS=OFF
  build_in "$arm64_build" corerun
  cat >"$arm64_build/emulated-corerun" <<SCRIPT
#!/usr/bin/env bash
# qemu spends seconds on the address space that the heap reserves for a large machine.
export DOTNET_GCHeapHardLimit=\${DOTNET_GCHeapHardLimit-80000000} DOTNET_ROOT=${arm64_cache@Q}
libraries=${arm64_cache@Q}/sysroot/usr/lib/aarch64-linux-gnu
# Hunch triples the first thread's stack, but qemu's cannot grow. It takes its size from this limit.
[[ \$(ulimit -s) != 8192 ]] || ulimit -S -s 24576
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=\$libraries" ${arm64_build@Q}/corerun "\$@"
SCRIPT
  chmod +x "$arm64_build/emulated-corerun"
}
