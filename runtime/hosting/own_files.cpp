#include "runtime/hosting/own_files.h"

#include <filesystem>

#include "base/files.h"

namespace hunch::runtime {

std::string find_own(const char* built, const char* installed) {
  std::error_code ignored;
  const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  return file_exists(home / built) ? home / built : (home / installed).lexically_normal();
}

}  // namespace hunch::runtime
