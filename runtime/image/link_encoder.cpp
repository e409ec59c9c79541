#include "runtime/image/link_encoder.h"

#include <algorithm>

#include "base/os_own_file.h"
#include "jit/ir/graph.h"
#include "runtime/image/tuning.h"
#include "vm/code/side_exit.h"
#include "vm/loader/module.h"
#include "vm/objects/object.h"
#include "vm/types/field.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

using jit::Symbol;

std::optional<uint32_t> offset_in_own_file(const void* address) {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(os::own_file().data());
  return offset < os::own_file().size() ? std::optional<uint32_t>(offset) : std::nullopt;
}

// String.Intern may see a literal's text first, and the literal then has no fixed address.
class FragileLinks final : public jit::LinkWriter {
 public:
  explicit FragileLinks(jit::LinkWriter& links) : links_(links) {}

  uint32_t number_of(jit::Link link) override {
    const LinkId id = links_.number_of(link);
    if (link.symbol == Symbol::String || link.symbol == Symbol::SideExit) found.push_back(id);
    return id;
  }

  std::vector<LinkId> found;

 private:
  jit::LinkWriter& links_;
};

}  // namespace

LinkEncoder::LinkEncoder(ImageBuffer& tables, AssemblyTable& assemblies) : tables_(tables), assemblies_(assemblies) {
  records_.reserve(tuning::reserved_links);
  known_.reserve(tuning::reserved_links);
}

LinkId& LinkEncoder::slot_of(jit::Link link) {
  for (size_t place = mix_hash(reinterpret_cast<uintptr_t>(link.subject), static_cast<uint8_t>(link.symbol)) >> 40;;
       place++) {
    LinkId& slot = slots_[place & (slots_.size() - 1)];
    if (slot == no_link || (known_[slot].subject == link.subject && known_[slot].symbol == link.symbol)) return slot;
  }
}

LinkId LinkEncoder::add(jit::Link link, const LinkRecord& record, AssemblyTable::SetId assemblies) {
  if (2 * known_.size() >= slots_.size()) {
    slots_.assign(2 * slots_.size(), no_link);
    for (LinkId id = 0; id < known_.size(); id++) slot_of({known_[id].symbol, known_[id].subject}) = id;
  }
  records_.push_back(record);
  known_.push_back({link.subject, assemblies, link.symbol});
  return slot_of(link) = records_.size() - 1;
}

LinkId LinkEncoder::number_of(jit::Link link) {
  LinkId id = slot_of(link);
  if (id == no_link) {
    const AssemblyTable::SetId outer = take_assemblies();
    const LinkRecord record = describe(link);
    id = add(link, record, std::exchange(named_, outer));
  }
  named_ = assemblies_.unite(named_, known_[id].assemblies);
  return id;
}

// All the TypeRefs that take one way load the same assemblies, so the first stands for the rest.
LinkId LinkEncoder::link_to_reference(vm::Module* module, uint32_t type_reference) {
  vm::Type* type = module->known_type(type_reference);
  if (type == nullptr) return no_link;
  vm::Token scope = type_reference;
  while (vm::table_of(scope) == vm::Table::TypeRef && vm::row_of(scope) != 0)
    scope = module->metadata().get(vm::column::type_ref_scope, scope);
  if (vm::table_of(scope) != vm::Table::AssemblyRef) return no_link;
  const LinkId base = link_to(module);
  const auto [known, is_new] = references_.try_emplace({module, scope, type->module()});
  if (is_new) known->second = add({}, {.kind = Kind::TypeReference, .base = base, .number = type_reference}, 0);
  return known->second;
}

LinkRecord LinkEncoder::describe(jit::Link link) {
  void* subject = const_cast<void*>(link.subject);
  switch (link.symbol) {
    case Symbol::None: {
      const AssemblyId id = assemblies_.id_of(static_cast<vm::Module*>(subject));
      named_ = assemblies_.set_of(id);
      return {.kind = Kind::Name, .name_kind = NameKind::Assembly, .number = id};
    }
    case Symbol::Type: return describe_name(last_step_of(static_cast<vm::Type*>(subject)));
    case Symbol::Method: return describe_name(last_step_of(static_cast<vm::Method*>(subject)));
    case Symbol::Field: {
      const auto* field = static_cast<vm::Field*>(subject);
      return {.kind = Kind::Field, .base = link_to(field->owner()), .number = field->token()};
    }
    case Symbol::String: {
      const FileSpan<char16_t> text = tables_.add(static_cast<vm::String*>(subject)->view());
      return {.kind = Kind::String, .number = text.count, .items = text.offset};
    }
    case Symbol::SideExit: return describe_exit(*static_cast<vm::SideExit*>(subject));
    case Symbol::Data:
      if (const std::optional<uint32_t> offset = offset_in_own_file(subject))
        return {.kind = Kind::OwnAddress, .number = *offset};
      refuse_to_save("a record that was made while compiling");
    case Symbol::Native:
      // That saves looking it up by name.
      if (const auto offset = offset_in_own_file(reinterpret_cast<const void*>(value_of(link))))
        return {.kind = Kind::OwnAddress, .number = *offset};
      [[fallthrough]];
    default:
      return {.kind = Kind::Derived,
              .base = number_of({symbol_of_subject(link.symbol), subject}),
              .number = static_cast<uint32_t>(link.symbol)};
  }
}

LinkRecord LinkEncoder::describe_name(const std::optional<NameStep>& step) {
  if (!step) refuse_to_save("a function pointer's type, a generic parameter or a dynamic method");
  const LinkId base = std::visit([&](auto* named) { return link_to(named); }, step->base);
  std::vector<LinkId> ids;
  for (vm::Type* argument : step->arguments) ids.push_back(link_to(argument));
  return {Kind::Name, step->kind, static_cast<uint16_t>(ids.size()), base, step->number, tables_.add(ids).offset};
}

LinkRecord LinkEncoder::describe_exit(const vm::SideExit& exit) {
  if (!graphs_.contains(exit.frozen_graph.data())) {
    jit::Graph graph;
    thaw(graph, exit.frozen_graph);
    FragileLinks links(*this);
    const FileSpan<uint8_t> frozen = tables_.add(freeze(graph, &links));
    graphs_[exit.frozen_graph.data()] = {.frozen_graph = frozen, .fragile_links = tables_.add(links.found)};
  }
  ExitRecord record = graphs_[exit.frozen_graph.data()];
  record.il_offset = exit.il_offset;
  record.number = exit.number;
  record.is_loop_exit = exit.misses != nullptr ? 1 : 0;
  return {.kind = Kind::SideExit, .base = link_to(exit.method), .items = tables_.add_one(record)};
}

}  // namespace hunch::runtime
