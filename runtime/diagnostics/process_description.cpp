#include "runtime/diagnostics/process_description.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "runtime/cache_folder/descriptor.h"

namespace hunch::runtime {

std::string command_line_text() {
  // A reply has room for no more, beside its other fields.
  constexpr size_t longest = 16000;
  std::string words(longest, '\0');
  const Descriptor file = Descriptor::open("/proc/self/cmdline", O_RDONLY);
  words.resize(std::max<ssize_t>(read(file.number(), words.data(), words.size()), 0));
  if (words.ends_with('\0')) words.pop_back();
  std::error_code error;
  const std::string executable = std::filesystem::read_symlink("/proc/self/exe", error);
  if (!error) words.replace(0, words.find('\0'), executable);
  std::ranges::replace(words, '\0', ' ');
  return words;
}

}  // namespace hunch::runtime
