#pragma once

#include <string>
#include <string_view>

namespace hunch::testing {

// The release of .NET that the tests run on: 10, or what `./dev test --dotnet` has put in HUNCH_DOTNET.
unsigned tested_release();

// The folder of its class library. A link in the build folder, which ./dev makes, leads there.
std::string framework_directory();

// The assembly of a C# source of this repository, such as "examples/hello.cs". Compiles it if it is out of date.
std::string compiled_assembly(std::string_view source, unsigned release = tested_release());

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
