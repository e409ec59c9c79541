#include "runtime/corelib/native_table.h"

#include <fmt/core.h>

#include <charconv>
#include <unordered_map>

#include "runtime/corelib/core_natives.h"
#include "runtime/corelib/net10/natives.h"
#include "runtime/corelib/net11/natives.h"
#include "runtime/reflection/reflection_natives.h"
#include "vm/failure.h"
#include "vm/loader/library_version.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

// Removes `suffix` from the end of `text`, if it is there.
bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

bool is_name_of(std::string_view name, vm::Type* type) {
  if (!take_suffix(name, type->name())) return false;
  if (vm::Type* enclosing = type->enclosing_type()) return take_suffix(name, "+") && is_name_of(name, enclosing);
  take_suffix(name, ".");
  return name == type->namespace_name();
}

// An FCall often has a wrapper of the same name, and sometimes of the same arity. That keeps its IL.
bool is_overload_of_fcall(vm::Method* method) {
  if (method->is_internal_call()) return false;
  vm::Type* owner = method->owner();
  for (uint32_t index = 0; index < owner->method_count(); ++index) {
    const vm::Method* sibling = owner->method_at(index);
    if (sibling->is_internal_call() && sibling->name() == method->name()) return true;
  }
  return false;
}

char passing_code_of_type(vm::Type* type) {
  if (type->is_void()) return passing_code_of<void>;
  const vm::ElementType element = type->underlying_element_type();
  return passing_code(type->value_size(), element == vm::ElementType::R4 || element == vm::ElementType::R8);
}

std::string parameter_list(vm::Method* method) {
  std::string text = "(";
  for (vm::Type* type : method->signature().parameters) text += (text.size() > 1 ? ", " : "") + type->display_name();
  return text + ")";
}

class NativeTable {
 public:
  explicit NativeTable(uint16_t major_version) {
    for (const NativeList list : all_natives(major_version)) {
      for (const Native& native : list) add(native);
    }
  }

  const Native* find(vm::Method* method) const {
    if (method->is_pinvoke()) {
      const vm::NativeImport import = method->native_import();
      const auto entry = method->is_qcall() ? entry_points_.find(import.entry_point) : entry_points_.end();
      if (entry != entry_points_.end()) return entry->second;
    }
    const auto [first, last] = members_.equal_range(method->name());
    for (auto entry = first; entry != last; ++entry) {
      const Member& member = entry->second;
      if (!is_name_of(member.type_name, method->owner())) continue;
      if (member.parameter_count != any_count && member.parameter_count != method->parameter_count()) continue;
      if (!member.parameters.empty() && member.parameters != parameter_list(method)) continue;
      return is_overload_of_fcall(method) ? nullptr : member.native;
    }
    return nullptr;
  }

 private:
  static constexpr uint32_t any_count = ~0U;

  struct Member {
    const Native* native;
    std::string_view type_name;
    uint32_t parameter_count = any_count;
    std::string_view parameters;  // Empty for any.
  };

  void add(const Native& native) {
    const size_t colons = native.name.find("::");
    if (colons == std::string_view::npos) {
      entry_points_.emplace(native.name, &native);
      return;
    }
    Member member{&native, native.name.substr(0, colons)};
    std::string_view method_name = native.name.substr(colons + 2);
    if (const size_t slash = method_name.find('/'); slash != std::string_view::npos) {
      std::from_chars(method_name.data() + slash + 1, method_name.data() + method_name.size(), member.parameter_count);
      method_name = method_name.substr(0, slash);
    }
    if (const size_t bracket = method_name.find('('); bracket != std::string_view::npos) {
      member.parameters = method_name.substr(bracket);
      method_name = method_name.substr(0, bracket);
    }
    members_.emplace(method_name, member);
  }

  std::unordered_map<std::string_view, const Native*> entry_points_;
  std::unordered_multimap<std::string_view, Member> members_;  // By the method's own name, so that a miss is one hash.
};

template <uint16_t major_version>
const NativeTable& table_of() {
  // Never destroyed: threads may still be compiling while a host's process exits.
  static const NativeTable& table = *new NativeTable(major_version);
  return table;
}

}  // namespace

bool fits(const Native& native, vm::Method* method) {
  const vm::Signature& managed = method->signature();
  std::string parameters(managed.has_this ? 1 : 0, passing_code_of<void*>);
  for (vm::Type* type : managed.parameters) parameters += passing_code_of_type(type);
  if (native.signature.size() > 1 && native.signature.substr(1) != parameters) return false;
  const char result = passing_code_of_type(managed.return_type);
  const char given = native.signature[0];
  const bool is_integer = given == passing_code_of<int32_t> || given == passing_code_of<int64_t>;
  const bool is_narrower = result == passing_code_of<int8_t> || result == passing_code_of<int32_t>;
  return result == given || result == passing_code_of<void> || (is_integer && is_narrower);
}

std::vector<NativeList> all_natives(uint16_t major_version) {
  std::vector<NativeList> lists = major_version == 10 ? net10::own_natives() : net11::own_natives();
  for (const NativeList list : reflection_natives()) lists.push_back(list);
  lists.insert(lists.end(), {array_natives(),          buffer_natives(),          com_wrappers_natives(),
                             debugger_natives(),       environment_natives(),     environment_variable_natives(),
                             event_pipe_natives(),     exception_natives(),       gc_natives(),
                             gc_handle_natives(),      gc_report_natives(),       host_policy_natives(),
                             jit_info_natives(),       marshal_natives(),         math_natives(),
                             native_library_natives(), runtime_helpers_natives(), stack_trace_natives(),
                             string_natives(),         stub_helpers_natives(),    thread_natives(),
                             tracing_natives(),        type_mapping_natives()});
  return lists;
}

const Native* find_native_by_name(vm::Method* method) {
  const NativeTable& table = vm::library_version(method->world()) == 10 ? table_of<10>() : table_of<11>();
  return method->kind() == vm::MethodKind::Defined ? table.find(method) : nullptr;
}

const Native* find_native(vm::Method* method) {
  const Native* native = find_native_by_name(method);
  if (native == nullptr || fits(*native, method)) return native;
  vm::fail(vm::FailureKind::NotImplemented,
           fmt::format("This class library declares the native method '{}' with a signature that Hunch does not know.",
                       native->name));
}

}  // namespace hunch::runtime
