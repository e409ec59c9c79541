# shellcheck shell=bash
# Cross-builds for arm64 and runs the result under qemu. Sourced after setup.sh.

arm64_cache=${root:?}/.cache/arm64
arm64_build=$root/build/arm64

# Installing :arm64 packages would upgrade the host's libc, so they are only unpacked, with apt's state kept apart.
fetch_sysroot() {
  local work=$arm64_cache/apt package
  local packages=(libasmjit-dev libmimalloc-dev libmimalloc2.0 libfmt-dev libfmt9 libxxhash-dev libutfcpp-dev
    nlohmann-json3-dev libmd-dev libpugixml-dev libpugixml1v5 libicu72 libssl3 zlib1g-dev zlib1g libgtest-dev
    libgmock-dev libbenchmark-dev libbenchmark1debian liblz4-dev)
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

# Writes build/arm64/NAME, which runs PROGRAM under qemu, or with none its first argument. QEMU_CPU chooses the processor.
write_emulating_script() {
  cat >"$arm64_build/$1.$$" <<SCRIPT
#!/usr/bin/env bash
# qemu spends seconds on the address space that the heap reserves for a large machine.
export DOTNET_GCHeapHardLimit=\${DOTNET_GCHeapHardLimit-80000000} DOTNET_ROOT=${arm64_cache@Q}
libraries=${arm64_cache@Q}/sysroot/usr/lib/aarch64-linux-gnu:${arm64_cache@Q}/sysroot/lib/aarch64-linux-gnu
# Hunch triples the first thread's stack, but qemu's cannot grow. It takes its size from this limit.
[[ \$(ulimit -s) != 8192 ]] || ulimit -S -s 24576
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=\$libraries" ${2+${2@Q}} "\$@"
SCRIPT
  chmod +x "$arm64_build/$1.$$"
  mv "$arm64_build/$1.$$" "$arm64_build/$1"
}

# Leaves the targets in build/arm64, and beside them `emulate` and `emulated-corerun`: build_arm64 TARGET...
build_arm64() {
  set_up_arm64
  # An older checkout configured fewer targets.
  grep -qs HUNCH_BUILD_PACK:BOOL=ON "$arm64_build/CMakeCache.txt" || rm -f "$arm64_build/build.ninja"
  configure_in "$arm64_build" --toolchain "$root/scripts/arm64.cmake" -DHUNCH_BUILD_PACK=ON -DHUNCH_BUILD_TESTS=ON
  build_in "$arm64_build" "$@"
  write_emulating_script emulate
  write_emulating_script emulated-corerun "$arm64_build/corerun"
}

# compile_arm64_c SOURCE PROGRAM [OPTION...]
compile_arm64_c() {
  aarch64-linux-gnu-gcc -Wall -Wextra -Werror "$1" -o "$arm64_build/$2" "${@:3}" \
    "-Wl,-rpath-link,$arm64_cache/sysroot/usr/lib/aarch64-linux-gnu"
}

# Leaves build/arm64/emulated-dotnet, which runs an assembly on Microsoft's runtime for arm64.
build_arm64_dotnet() {
  compile_arm64_c "$root/tests/arm64/dotnet.c" dotnet "-DROOT=\"$arm64_cache\"" "-DVERSION=\"${later_version:?}\""
  write_emulating_script emulated-dotnet "$arm64_build/dotnet"
}

# Runs tests/ecosystem/instruction_sets.cs on both runtimes: compare_arm64_runs STRIDE TIER...
compare_arm64_runs() {
  local assembly tier expected=$arm64_build/instruction_sets.out
  local -x DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 HUNCH_REQUIRE_TIER1=1 HUNCH_CHECKED=1
  # qemu would not see dotnet reuse a dynamic method's memory through a second mapping.
  local -x DOTNET_EnableWriteXorExecute=0
  assembly=$("$root/scripts/assemblies.py" "$root/tests/ecosystem/instruction_sets.cs") &&
    "$arm64_build/emulated-dotnet" "$assembly" "$1" >"$expected" || return
  for tier in "${@:2}"; do
    "$arm64_build/emulated-corerun" "--tier=$tier" "$assembly" "$1" | diff "$expected" - || return
  done
  echo "$(grep -c 'Arm.*: True' "$expected") classes are supported, and $(grep -c '(' "$expected") methods agree with dotnet's"
}

# Calls one in so many of the Arm classes' methods, and then only asks which are supported: compare_arm64_instructions STRIDE
compare_arm64_instructions() {
  local no_method=1000000
  build_arm64_dotnet && compare_arm64_runs "$1" 0 1 &&
    QEMU_CPU=cortex-a72 DOTNET_EnableArm64Sha1=0 compare_arm64_runs $no_method 0 &&
    DOTNET_EnableHWIntrinsic=0 compare_arm64_runs $no_method 0
}

# The smallest example of the C API. `test --arm64 --full` runs its unit tests.
run_arm64_host() {
  local examples=$root/examples/embedding greeting
  compile_arm64_c "$examples/hello_host.c" hello_host "-I$root/runtime/include" "-L$arm64_build" -lhunch \
    "-Wl,-rpath,$arm64_build" && "$root/scripts/csc" "$arm64_build/greeter.dll" "$examples/greeter.cs" -target:library &&
    greeting=$(DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 "$arm64_build/emulate" "$arm64_build/hello_host" "$arm64_build/greeter.dll") &&
    echo "$greeting" && [[ $greeting == 'Hello, C!!!' ]]
}

# But for those that start another arm64 program, which qemu does not follow, and those that measure resident memory,
# which has qemu's own in it. The last two need the host's tools to read arm64's files.
run_arm64_api_tests() {
  local skipped='CoreClr.*:PrivateRoot.*:*.ExitThrowsAndFailFast*:Crashes.OnlyThose*:*.AThousandReloads*:Destroy.Cycles*'
  skipped+=':Examples.*:Library.IsUnder*'
  local version=$later_version
  ((${release:?} != 10)) || version=$(basename "$(readlink "$root/build/framework")")
  build_arm64 api_tests
  HUNCH_TESTED_CORERUN=$arm64_build/emulated-corerun HUNCH_TESTED_FRAMEWORK=$arm64_cache/shared/Microsoft.NETCore.App/$version \
    "$arm64_build/emulate" "$arm64_build/api_tests" --gtest_brief=1 "--gtest_filter=-$skipped"
}
