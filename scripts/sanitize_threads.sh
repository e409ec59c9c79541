# shellcheck shell=bash disable=SC2154
# Runs the tests under ThreadSanitizer, from a build of their own. Source setup.sh first.

threads_build=$root/build-threads

unsanitizable_tests=(
  # They measure or limit memory, and the sanitizer maps its own as it goes.
  'Unloading.*MemoryFlat' 'Contexts.*MemoryAndThreadsFlat' 'Destroy.CyclesLeaveNothingBehind' 'GivingUp.*'
  'AddressSpace.*' 'CorerunRuns.OnAfterTheHeapReachesItsLimit'
  # They examine the shipped library, or load it into a host that has no sanitizer.
  'Library.*' 'Examples.*' 'PrivateRoot.LauncherRunsAProgram'
)

run_sanitized_suite() {
  if [[ $1 == programs ]]; then
    build_in "$threads_build" corerun
    "$root/scripts/run_programs.py" --corerun "$threads_build/corerun" --timeout 600 --mode default --mode guards \
      _races threads_and_monitors
  else
    build_in "$threads_build" "$1_tests"
    local IFS=:
    "$threads_build/$1_tests" --gtest_brief=1 --gtest_filter="-${unsanitizable_tests[*]}"
  fi
}

# sanitize_threads [SUITE...]
sanitize_threads() {
  local status=0 suite
  (($#)) || set -- base gc vm jit runtime api programs
  for suite; do
    [[ $suite =~ ^(base|gc|vm|jit|runtime|api|programs)$ ]] ||
      die "there is no suite '$suite': choose from base, gc, vm, jit, runtime, api and programs"
  done
  set_up
  install_packages clang-19 libclang-rt-19-dev llvm-19
  configure_in "$threads_build" -DCMAKE_CXX_COMPILER=clang++-19 -DHUNCH_SANITIZERS=thread \
    "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -gline-tables-only -DNDEBUG -fpch-instantiate-templates"
  # The tests of crashes need the system's own handling of faults.
  export TSAN_OPTIONS="halt_on_error=1 handle_segv=0 handle_sigbus=0 handle_sigfpe=0 ${TSAN_OPTIONS-}"
  for suite; do
    echo "== $suite"
    run_sanitized_suite "$suite" || status=1
  done
  return "$status"
}
