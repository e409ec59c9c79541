// The start of a single-file app whose runtime is compressed too. It unpacks that into memory and loads it from there.
// Every byte of it is in each such app, so it does without the C++ library.

#include <dlfcn.h>
#include <fcntl.h>
#include <lz4.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "pack/compressed_runtime.h"
#include "runtime/api/packed_app.h"

using hunch::pack::CompressedRuntime;

// It is sought among the writable data.
[[gnu::used, gnu::retain]] constinit CompressedRuntime compressed_runtime;

namespace {

constexpr int piece_size = CompressedRuntime::piece_in_bytes;

[[noreturn]] void give_up(const char* cause) {
  std::fprintf(stderr, "%s: cannot unpack its runtime: %s\n", program_invocation_short_name, cause);
  std::exit(EXIT_FAILURE);
}

void read_on(int file, uint64_t& offset, void* place, size_t size) {
  const ssize_t count = pread(file, place, size, static_cast<off_t>(offset));
  if (count != static_cast<ssize_t>(size)) give_up(count < 0 ? std::strerror(errno) : "the executable is truncated");
  offset += size;
}

void unpack_into(int library) {
  static char stored[LZ4_COMPRESSBOUND(piece_size)];
  static char piece[piece_size];
  const int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (file < 0) give_up(std::strerror(errno));
  uint64_t offset = compressed_runtime.offset;
  for (uint64_t written = 0; written < compressed_runtime.size_in_bytes;) {
    uint32_t stored_size = 0;
    read_on(file, offset, &stored_size, sizeof stored_size);
    if (stored_size > sizeof stored) give_up("the executable is damaged");
    read_on(file, offset, stored, stored_size);
    const int size = LZ4_decompress_safe(stored, piece, static_cast<int>(stored_size), piece_size);
    if (size <= 0) give_up("the executable is damaged");
    if (const ssize_t count = write(library, piece, size); count != size)
      give_up(std::strerror(count < 0 ? errno : ENOMEM));
    written += size;
  }
  close(file);
}

// The descriptor stays open, since the dynamic linker would take another library with its number for this one.
void* load_runtime() {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < compressed_runtime.size_in_bytes)
    give_up("ulimit -f applies to files in memory too");
  const int first = memfd_create("hunch", MFD_CLOEXEC);
  const int library = first < 0 ? first : fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (library < 0) give_up(std::strerror(errno));
  close(first);
  unpack_into(library);

  // A debugger opens this path too, and to it "self" is another process.
  char process[16] = "";
  char path[48];
  if (readlink("/proc/self", process, sizeof process - 1) < 0) give_up(std::strerror(errno));
  std::snprintf(path, sizeof path, "/proc/%s/fd/%d", process, library);
  return dlopen(path, RTLD_LAZY);
}

}  // namespace

int main(int argc, char** argv) {
  void* runtime = load_runtime();
  void* launch = runtime != nullptr ? dlsym(runtime, "launch_single_file") : nullptr;
  if (launch == nullptr) give_up(dlerror());
  return reinterpret_cast<decltype(&launch_single_file)>(launch)(argc, argv);
}
