#include "pack/size_report.h"

#include <fmt/core.h>

#include <algorithm>

namespace hunch::pack {
namespace {

constexpr size_t most_listed = 12;

std::string line(uintmax_t size, std::string_view what) {
  return fmt::format("{:8.2f} MB  {}\n", static_cast<double>(size) / 1e6, what);
}

}  // namespace

std::string report_sizes(const Folder::Sizes& sizes, const Folder::Sizes& original_sizes) {
  std::vector<std::pair<uintmax_t, std::string>> files;
  uintmax_t total = 0;
  for (const auto& [name, size] : sizes) {
    const auto original = original_sizes.find(name);
    const std::string note = original != original_sizes.end()
                                 ? fmt::format(", from {:.2f} MB", static_cast<double>(original->second) / 1e6)
                                 : "";
    total += files.emplace_back(size, name.native() + note).first;
  }
  std::ranges::sort(files, std::greater<>());

  std::string report;
  uintmax_t rest = total;
  for (size_t i = 0; i < std::min(files.size(), most_listed); ++i) {
    report += line(files[i].first, files[i].second);
    rest -= files[i].first;
  }
  if (files.size() > most_listed) report += line(rest, fmt::format("{} smaller files", files.size() - most_listed));
  return report + line(total, "in all");
}

}  // namespace hunch::pack
