#include "runtime/image/link_encoder.h"

#include <algorithm>

#include "base/os_own_file.h"
#include "jit/ir/graph.h"
#include "vm/code/side_exit.h"
#include "vm/failure.h"
#include "vm/objects/object.h"
#include "vm/types/field.h"

namespace hunch::runtime {
namespace {

using jit::Symbol;

[[noreturn]] void refuse(std::string_view what) {
  vm::fail(vm::FailureKind::NotSupported, "an image cannot name " + std::string(what));
}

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

LinkId LinkEncoder::number_of(jit::Link link) {
  const std::pair key(link.symbol, link.subject);
  if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
  const LinkRecord record = describe(link);
  records_.push_back(record);
  return ids_[key] = static_cast<LinkId>(records_.size() - 1);
}

LinkId LinkEncoder::link_to(vm::Module* module) {
  const auto [entry, is_new] = ids_.try_emplace({Symbol::None, module}, records_.size());
  const auto index = static_cast<uint32_t>(std::ranges::find(modules_, module) - modules_.begin());
  if (is_new) records_.push_back({.kind = Kind::Name, .name_kind = NameKind::Assembly, .number = index});
  return entry->second;
}

LinkRecord LinkEncoder::describe(jit::Link link) {
  void* subject = const_cast<void*>(link.subject);
  switch (link.symbol) {
    case Symbol::Type: return describe_name(last_step_of(static_cast<vm::Type*>(subject)));
    case Symbol::Method: return describe_name(last_step_of(static_cast<vm::Method*>(subject)));
    case Symbol::Field: {
      const auto* field = static_cast<vm::Field*>(subject);
      return {.kind = Kind::Field, .base = link_to(field->owner()), .number = field->token()};
    }
    case Symbol::String: {
      const FileSpan<char16_t> text = buffer_.add(static_cast<vm::String*>(subject)->view());
      return {.kind = Kind::String, .number = text.count, .items = text.offset};
    }
    case Symbol::SideExit: return describe_exit(*static_cast<vm::SideExit*>(subject));
    case Symbol::Data:
      if (const std::optional<uint32_t> offset = offset_in_own_file(subject))
        return {.kind = Kind::OwnAddress, .number = *offset};
      refuse("a record that was made while compiling");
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
  if (!step) refuse("a function pointer's type, a generic parameter or a dynamic method");
  const LinkId base = std::visit([&](auto* named) { return link_to(named); }, step->base);
  std::vector<LinkId> ids;
  for (vm::Type* argument : step->arguments) ids.push_back(link_to(argument));
  return {Kind::Name, step->kind, static_cast<uint16_t>(ids.size()), base, step->number, buffer_.add(ids).offset};
}

LinkRecord LinkEncoder::describe_exit(const vm::SideExit& exit) {
  if (!graphs_.contains(exit.frozen_graph.data())) {
    jit::Graph graph;
    thaw(graph, exit.frozen_graph);
    FragileLinks links(*this);
    const FileSpan<uint8_t> frozen = buffer_.add(freeze(graph, &links));
    graphs_[exit.frozen_graph.data()] = {.frozen_graph = frozen, .fragile_links = buffer_.add(links.found)};
  }
  ExitRecord record = graphs_[exit.frozen_graph.data()];
  record.il_offset = exit.il_offset;
  record.number = exit.number;
  return {.kind = Kind::SideExit, .base = link_to(exit.method), .items = buffer_.add_one(record)};
}

}  // namespace hunch::runtime
