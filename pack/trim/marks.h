#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "pack/trim/row.h"

namespace hunch::pack {

// What the program may do with a row. Each of the others implies Kept.
enum class Use : uint8_t {
  Kept = 1,             // The row stays.
  Reached = 2,          // A method runs, a type has instances, or a static field is read or written.
  CalledVirtually = 4,  // So its overrides are reached, in types that have instances.
  Exposed = 8,          // Reflection sees a member, with all its metadata, or all the members of a type.
};

// All that the scan has found, in order, each with what led to it. That is its queue of work too, so the chain from a
// root to any mark is a shortest one.
class Marks {
 public:
  struct Mark {
    Row row;
    Use use;
  };

  bool has(Row row, Use use) const;

  // Returns whether it is new. Its cause is the mark last taken, or the root last started.
  bool add(Row row, Use use);

  // `description` says why what is added next is needed, as in "the entry point".
  void start_root(std::string description);

  std::optional<Mark> take_next();
  bool has_next();

  // The modules that have marks, in the order of their first.
  const std::vector<vm::Module*>& modules() const { return modules_; }

  // The nearest type or member among the causes of what is being added.
  std::string describe_cause() const;

  // For each type, member or assembly that `name` ends, its name and then its causes, back to a root.
  std::vector<std::vector<std::string>> explain(std::string_view name) const;

 private:
  static constexpr size_t no_cause = SIZE_MAX;

  struct Entry {
    Mark mark;  // A root has no module, and the token is its number.
    size_t cause;
  };

  std::vector<std::string> chain_from(size_t index) const;

  std::unordered_map<vm::Module*, std::array<std::vector<uint8_t>, vm::table_count>> uses_;
  std::vector<vm::Module*> modules_;
  std::vector<Entry> entries_;
  std::vector<std::string> roots_;
  size_t next_ = 0;
  size_t cause_ = no_cause;
};

}  // namespace hunch::pack
