#include "runtime/image/image_keys.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "base/os_own_file.h"
#include "base/result.h"
#include "vm/loader/assembly.h"
#include "vm/loader/intern_table.h"
#include "vm/metadata/byte_writer.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

uint64_t mix(uint64_t hash, uint64_t more) { return (std::rotl(hash, 23) ^ more) * 0x9E3779B97F4A7C15; }

uint64_t hash_type(const vm::Type* type);

uint64_t mix(uint64_t hash, vm::TypeList types) {
  for (const vm::Type* type : types) hash = mix(hash, hash_type(type));
  return hash;
}

uint64_t hash_type(const vm::Type* type) {
  if (const vm::Type* element = type->element())
    return mix(hash_type(element), static_cast<uint64_t>(type->element_type()));
  if (type->is_type_desc()) return 0;
  const uint64_t hash = mix(vm::hash_name(type->module()->assembly()->name()), type->token());
  return type->definition() == type ? hash : mix(hash, type->instantiation());
}

uint64_t hash_method(const vm::Method* method) {
  if (const vm::Method* target = method->stub_target())
    return mix(hash_method(target), static_cast<uint64_t>(method->stub_kind()));
  return mix(mix(hash_type(method->owner()), method->token()), method->instantiation());
}

}  // namespace

uint64_t hash_contents(vm::Bytes contents) { return vm::hash_name(vm::as_text(contents)); }

FileStamp stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw Error{fmt::format("cannot read {}: {}", path, std::strerror(errno))};
  return {status.st_size, status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

uint64_t hash_of_this_build() {
  const vm::Bytes id = os::own_build_id();
  if (id.empty()) throw Error{"this Hunch was linked without --build-id"};
  return hash_contents(id);
}

uint64_t checksum_of_image(vm::Bytes image) { return hash_contents(image.subspan(offsetof(ImageHeader, build))); }

uint32_t key_of(const vm::Method* method) { return hash_method(method) >> 32; }

}  // namespace hunch::runtime
