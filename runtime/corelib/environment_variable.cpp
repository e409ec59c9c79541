// As in .NET, the program changes a copy of the process's environment, because setenv races with any getenv.

#include "runtime/corelib/environment_variable.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <string>
#include <vector>

#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/corelib/win32_error.h"
#include "runtime/natives/qcall.h"
#include "vm/program_settings.h"

namespace hunch::runtime {
namespace {

// The world's copy, locked.
class Variables {
 public:
  explicit Variables(vm::World& world = this_world()) : settings_(*world.settings), lock_(settings_.environment_mutex) {
    if (settings_.environment) return;
    settings_.environment.emplace();
    for (char** entry = environ; *entry != nullptr; ++entry) entries().emplace_back(*entry);
  }

  std::vector<std::string>& entries() const { return *settings_.environment; }

  auto find(const std::string& name) const {
    return std::ranges::find_if(
        entries(), [&](const std::string& entry) { return entry.starts_with(name) && entry.find('=') == name.size(); });
  }

 private:
  vm::ProgramSettings& settings_;
  std::lock_guard<std::mutex> lock_;
};

// Returns the value's length, or the capacity it needs if the buffer is too small.
uint32_t get_variable(const char16_t* wide_name, char16_t* buffer, uint32_t capacity) {
  const std::string name = to_utf8(wide_name);
  const Variables variables;
  const auto entry = variables.find(name);
  if (entry == variables.entries().end()) return fail_with(Win32Error::VariableNotFound);
  const std::u16string value = to_utf16(std::string_view(*entry).substr(name.size() + 1));
  const auto length = static_cast<uint32_t>(value.size());
  if (length >= capacity) return length + 1;
  std::copy_n(value.c_str(), length + 1, buffer);
  errno = 0;
  return length;
}

Bool32 set_variable(const char16_t* wide_name, const char16_t* value) {
  set_environment_variable(this_world(), to_utf8(wide_name),
                           value != nullptr ? std::optional(to_utf8(value)) : std::nullopt);
  return 1;
}

// Each entry ends in a NUL, and an empty one ends the block.
char16_t* copy_block() {
  std::u16string block;
  const Variables variables;
  for (const std::string& entry : variables.entries()) block += to_utf16(entry) + u'\0';
  auto* copy = new char16_t[block.size() + 1];
  std::copy_n(block.c_str(), block.size() + 1, copy);
  return copy;
}

Bool32 free_block(const char16_t* block) {
  delete[] block;
  return 1;
}

}  // namespace

std::vector<std::string> environment_variables(vm::World& world) { return Variables(world).entries(); }

void set_environment_variable(vm::World& world, const std::string& name, const std::optional<std::string>& value) {
  const Variables variables(world);
  std::vector<std::string>& entries = variables.entries();
  if (const auto entry = variables.find(name); entry != entries.end()) entries.erase(entry);
  if (value) entries.push_back(name + '=' + *value);
}

NativeList environment_variable_natives() {
  static const Native natives[] = {
      leaf<free_block>("FreeEnvironmentStringsW"),
      native<copy_block>("GetEnvironmentStringsW"),
      native<get_variable>("GetEnvironmentVariableW"),
      native<set_variable>("SetEnvironmentVariableW"),
  };
  return natives;
}

}  // namespace hunch::runtime
