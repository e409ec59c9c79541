#include "runtime/diagnostics/jitdump.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/architecture.h"
#include "runtime/events/event.h"
#include "vm/failure.h"

namespace hunch::runtime {

Jitdump::Jitdump(const std::string& folder) {
  constexpr uint32_t magic = 0x4A695444;
  constexpr uint32_t version = 1;
  constexpr uint32_t header_size = 40;
  const std::string path = fmt::format("{}/jit-{}.dump", folder, getpid());
  // The folder may be shared, so the file must be a new one.
  unlink(path.c_str());
  file_ = Descriptor::open(path, O_RDWR | O_CREAT | O_EXCL | O_APPEND);
  const Payload header = Payload::of(magic, version, header_size, uint32_t{os::elf_machine}, uint32_t{0}, getpid(),
                                     event_time_in_nanoseconds(), uint64_t{0});
  if (!file_ || !file_.append(header.bytes()))
    vm::fail(vm::FailureKind::FileLoad, fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  // That is how perf learns of it.
  marker_ = mmap(nullptr, getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, file_.number(), 0);
}

Jitdump::~Jitdump() {
  if (marker_ != MAP_FAILED) munmap(marker_, getpagesize());
}

void Jitdump::add(std::span<const uint8_t> code, const std::string& name) {
  constexpr uint32_t code_load = 0;
  Payload record = Payload::of(code_load, uint32_t{0}, event_time_in_nanoseconds(), getpid(), gettid(),
                               id_of(code.data()), id_of(code.data()), uint64_t{code.size()}, count_++);
  record.append(vm::as_bytes({name.c_str(), std::strlen(name.c_str()) + 1}));
  record.append(code);
  record.overwrite(sizeof code_load, record.size());
  file_.append(record.bytes());
}

}  // namespace hunch::runtime
