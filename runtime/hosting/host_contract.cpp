#include "runtime/hosting/host_contract.h"

#include <climits>
#include <cstdlib>
#include <filesystem>

namespace hunch::runtime {
namespace {

// The start of that structure. Releases add to its end.
struct Callbacks {
  size_t size_in_bytes;
  void* context;
  // Returns the room that the value needs, with its NUL, or -1 if there is none.
  size_t (*get_property)(const char* name, char* value, size_t room, void* context);
  void* probe_bundle;
};

std::string ask(const Callbacks& host, const char* name) {
  char value[PATH_MAX] = "";
  const bool is_given =
      host.get_property != nullptr && host.get_property(name, value, sizeof value, host.context) <= sizeof value;
  return is_given ? value : "";
}

}  // namespace

HostContract HostContract::read(const Properties& properties) {
  const auto address = properties.find("HOST_RUNTIME_CONTRACT");
  if (address == properties.end()) return {};
  const auto* host = reinterpret_cast<const Callbacks*>(std::strtoull(address->second.c_str(), nullptr, 0));
  if (host == nullptr || host->size_in_bytes < sizeof(Callbacks)) return {};

  HostContract contract{.entry_assembly_name = ask(*host, "ENTRY_ASSEMBLY_NAME"),
                        .extraction_folder = ask(*host, "BUNDLE_EXTRACTION_PATH")};
  std::error_code ignored;
  if (host->probe_bundle != nullptr) contract.bundle_path = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return contract;
}

}  // namespace hunch::runtime
