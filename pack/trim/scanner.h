#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_set>

#include "base/function_ref.h"
#include "pack/trim/annotations.h"
#include "pack/trim/features.h"
#include "pack/trim/marks.h"
#include "vm/types/signature.h"

// Finds what a program can reach, from its roots.
//
// The loader resolves every token, in the open context of the method that holds it, and answers every virtual call, so
// the scan cannot disagree with the runtime. A virtual method's override is reached once the method is called virtually
// and the type has instances. Reflection is followed as far as constants and annotations tell, and where they do not,
// in code outside the framework, there is a warning.
//
// A method may be kept without being reached. It then loses its body, and a call fails with its name.
namespace hunch::pack {

struct ScanOptions {
  Switches switches;
  Paths framework_assemblies;  // They are trusted, and get no warnings.
  bool keeps_complete_metadata = false;
};

class Scanner {
 public:
  explicit Scanner(const ScanOptions& options)
      : options_(options), features_(options.switches, options.framework_assemblies) {}

  Marks& marks() { return marks_; }
  Annotations& annotations() { return annotations_; }
  Features& features() { return features_; }
  const std::set<std::string>& warnings() const { return warnings_; }

  bool is_of_framework(const vm::Module* module) const;
  void warn(std::string_view problem);

  // scanner.cpp. Each of these takes any instantiation, and may throw a Failure. `run` follows them up.
  void keep(Row row) { marks_.add(row, Use::Kept); }
  void keep(vm::Type* type);
  void construct(vm::Type* type);
  void reach(vm::Method* method);
  void call_virtually(vm::Method* method);
  void use(vm::Field* field);
  void when_kept(vm::Type* type, std::function<void()> action);
  void run();

  // scan_reflection.cpp.
  void expose(vm::Method* method);  // And whatever calling it would run.
  void expose(vm::Field* field);
  void expose_accessors(Row property_or_event);
  void expose_members(vm::Type* type, Members wanted, std::string_view name = {});
  void expose_declared_members(vm::Type* type, Members wanted, std::string_view name = {}, bool is_inherited = false);
  vm::Type* keep_named_type(std::string_view name, vm::Module& home, const vm::GenericContext& generics = {});
  // What the generic parameters of these demand of their arguments. `user` is null outside a method.
  void satisfy_arguments(vm::Type* type, vm::Method* user);
  void satisfy_arguments(vm::Method* method, vm::Method* user);
  // For reflection that cannot be followed. Warns unless `user`, or its author, is to be trusted.
  void warn_in(vm::Method* user, WarningNumbers numbers, std::string_view problem);

  // scan_open_reflection.cpp.
  void open_reflection();
  bool has_open_reflection() const { return opener_.has_value(); }
  void watch_unsafe_call(vm::Method* user, vm::Method* callee);
  void keep_all_types(vm::Module& module);

  // The ranges of a reached method's IL that cannot run, with the switches as they are.
  struct IlRange {
    uint32_t start;
    uint32_t end;
  };
  std::map<Row, std::vector<IlRange>> dead_code;

 private:
  // A type, and the form of one of its bases or interfaces that it has.
  struct Subtype {
    vm::Type* type;
    vm::Type* base;
  };

  // scan_rows.cpp.
  void on_kept(Row row);
  void keep_references(Row row);
  void keep_rows_of(Row parent, vm::NumberColumn key);
  void keep_forwarders(vm::Module* module, vm::QualifiedName name);
  void on_assembly_kept(Row row);
  void on_type_kept(Row row);
  void on_method_kept(Row row);
  void on_exposed(Row row);
  void keep_parameters(Row method);
  void keep_accessor(Row method);
  void keep_custom_marshaler(Row marshal);

  // scan_open_reflection.cpp.
  void watch_for_reflection(vm::Method* method);
  void serve_open_reflection();
  void keep_all_members(Row type);
  void expose_data(vm::Type* type);

  // scanner.cpp.
  void attempt(const vm::Module* module, FunctionRef<void()> step);
  void follow(Marks::Mark mark);
  void on_method_reached(vm::Method* method);
  void initialize(vm::Type* type);
  void allow_marshalling(vm::Type* type);

  // scan_dispatch.cpp.
  void add_subtype(vm::Type* type);
  void keep_implementations(vm::Type* type);
  void dispatch_calls_to(vm::Type* type);
  void dispatch_to_subtypes(vm::Method* method);
  void dispatch(const Subtype& subtype, vm::Token method);
  void keep_slot_of(vm::Method* method);
  void expose_overridden(vm::Method* method);

  // scan_reflection.cpp.
  void keep_attributes(Row parent);
  void on_attribute_kept(Row attribute);
  void apply_dynamic_dependencies(Row member, vm::Type* owner);
  void apply_type_annotations(vm::Type* type);
  void offer_operators(vm::Type* type);
  void satisfy(vm::TypeList parameters, vm::TypeList arguments, vm::Method* user);

  const ScanOptions& options_;
  Marks marks_;
  Annotations annotations_;
  Features features_;
  std::set<std::string> warnings_;

  std::map<Row, std::vector<Subtype>> subtypes_;         // By the base's definition.
  std::map<Row, std::vector<vm::Token>> virtual_calls_;  // By the type that declares the methods.
  std::map<vm::Module*, std::multimap<std::string_view, vm::Token>> forwarders_;
  std::multimap<Row, std::function<void()>> awaiting_types_;
  std::vector<Row> unexposed_operators_;
  bool has_expression_trees_ = false;
  std::set<std::pair<vm::Type*, Members>> exposed_types_;
  std::unordered_set<vm::Type*> satisfied_types_;
  std::unordered_set<vm::Type*> marshalled_types_;

  std::optional<std::string> opener_;  // The first member whose reflection cannot be followed.
  bool lists_types_ = false;           // Then the app and its packages keep all theirs.
  std::set<Row> complete_types_;
  std::vector<Row> data_members_;  // The app's exposed getters and fields, whose types `expose_data` has yet to see.
  std::unordered_set<vm::Type*> data_types_;
};

}  // namespace hunch::pack
