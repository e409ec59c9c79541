#pragma once

#include <string>
#include <string_view>

namespace hunch::testing {

// The folder of the .NET 10 class library. The build folder's `framework` link, which ./dev makes, leads there.
std::string framework_directory();

// The assembly of a C# source of this repository, such as "examples/hello.cs". Compiles it if it is out of date.
std::string compiled_assembly(std::string_view source);

// A new empty folder that is removed, with all that is in it, at the end of its scope.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }

  // Creates a file, and the folders that lead to it. Returns its full path.
  std::string write(std::string_view relative_path, std::string_view content = {}) const;

 private:
  std::string path_;
};

}  // namespace hunch::testing
