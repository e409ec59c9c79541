#include "runtime/debugger/breakpoints.h"

#include <algorithm>
#include <charconv>

#include "runtime/debugger/find_statements.h"
#include "runtime/inspection/value.h"
#include "vm/loader/assembly.h"
#include "vm/loader/world.h"

namespace hunch::runtime::debugger {

using Kind = BreakpointRequest::Kind;

Breakpoint::Breakpoint(BreakpointRequest wanted) : request(std::move(wanted)) {
  try {
    if (request.condition.find_first_not_of(' ') != std::string::npos)
      condition = inspection::parse_expression(request.condition);
    read_hit_condition();
  } catch (const Error& error) {
    fault = "The condition is not valid: " + error.reason;
  }
}

void Breakpoint::read_hit_condition() {
  std::string text = request.hit_condition;
  std::erase(text, ' ');
  if (text.empty()) return;
  hit_test_ = text.substr(0, text.find_first_of("0123456789"));
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + hit_test_.size(), end, hit_operand_);
  constexpr std::string_view tests[] = {"", "=", "==", ">", ">=", "<", "<=", "%"};
  if (error != std::errc() || stop != end || std::ranges::count(tests, hit_test_) == 0 || text == "%0")
    inspection::refuse("a hit count is a number, after one of == > >= < <= % or none, and not '{}'", text);
}

bool Breakpoint::count_hit() {
  const uint64_t count = ++hit_count_;
  if (hit_test_ == "%") return hit_operand_ != 0 && count % hit_operand_ == 0;
  if (count == hit_operand_) return hit_test_.empty() || hit_test_.ends_with('=');
  return hit_test_.starts_with(count < hit_operand_ ? '<' : '>');
}

void Breakpoints::bind(const std::shared_ptr<Breakpoint>& breakpoint, vm::Module& module, const PortablePdb& pdb) {
  if (!breakpoint->fault.empty()) return;
  const BreakpointRequest& request = breakpoint->request;
  std::vector<Statement> found;
  if (request.kind == Kind::Function) {
    found = find_function(module, pdb, request.place);
  } else if (request.kind == Kind::Entry) {
    if (module.assembly() == module.world().entry_assembly) found = find_entry(module, pdb);
  } else if (const std::optional<uint32_t> document = find_document(pdb, request.place)) {
    moved_files_[pdb.documents()[*document]] = request.place;
    found = find_line(pdb, *document, request.line, request.column);
  }
  for (const auto& [method, point] : found)
    bindings_.emplace(Site{&module, method, point.il_offset}, Binding{breakpoint, point});
}

BreakpointStatus Breakpoints::status_of(const Breakpoint& breakpoint) const {
  for (const auto& [site, binding] : bindings_) {
    if (binding.breakpoint.get() == &breakpoint) return {breakpoint.id, binding.statement};
  }
  constexpr const char* unbound = "No assembly that has been loaded with its symbols has code there yet.";
  return {breakpoint.id, std::nullopt, breakpoint.fault.empty() ? unbound : breakpoint.fault};
}

std::vector<BreakpointStatus> Breakpoints::replace(Kind kind, std::string_view path, const Wanted& wanted) {
  const std::lock_guard lock(mutex_);
  for (const auto& known : all_) {
    if (known->request.kind == kind && (kind != Kind::Line || known->request.place == path)) known->is_removed = true;
  }
  std::vector<BreakpointStatus> statuses;
  for (const auto& [id, request] : wanted) {
    auto same = std::ranges::find_if(
        all_, [&request](const auto& known) { return known->is_removed && known->request == request; });
    if (same == all_.end()) {
      same = all_.insert(same, std::make_shared<Breakpoint>(request));
      for (const auto& [module, pdb] : modules_) bind(*same, *module, *pdb);
    }
    (*same)->is_removed = false;
    (*same)->id = id;
    statuses.push_back(status_of(**same));
  }
  std::erase_if(bindings_, [](const auto& entry) { return entry.second.breakpoint->is_removed.load(); });
  std::erase_if(all_, [](const auto& known) { return known->is_removed.load(); });
  return statuses;
}

void Breakpoints::clear() {
  const std::lock_guard lock(mutex_);
  for (const auto& known : all_) known->is_removed = true;
  all_.clear();
  bindings_.clear();
  moved_files_.clear();
}

std::vector<BreakpointStatus> Breakpoints::changes_by(FunctionRef<void()> change) {
  const std::lock_guard lock(mutex_);
  std::vector<bool> was_bound;
  was_bound.reserve(all_.size());
  for (const auto& known : all_) was_bound.push_back(status_of(*known).statement.has_value());
  change();
  std::vector<BreakpointStatus> changes;
  for (size_t i = 0; i < all_.size(); i++) {
    BreakpointStatus status = status_of(*all_[i]);
    if (status.statement.has_value() != was_bound[i] && all_[i]->request.kind != Kind::Entry)
      changes.push_back(std::move(status));
  }
  return changes;
}

std::vector<BreakpointStatus> Breakpoints::add_module(vm::Module& module, const PortablePdb& pdb) {
  return changes_by([&] {
    modules_[&module] = &pdb;
    for (const auto& known : all_) bind(known, module, pdb);
  });
}

std::vector<BreakpointStatus> Breakpoints::remove_module(const vm::Module& module) {
  return changes_by([&] {
    std::erase_if(modules_, [&](const auto& entry) { return entry.first == &module; });
    std::erase_if(bindings_, [&](const auto& entry) { return std::get<0>(entry.first) == &module; });
  });
}

bool Breakpoints::has_any_in(const vm::Module* module, vm::Token method) const {
  const std::lock_guard lock(mutex_);
  return bindings_.lower_bound({module, method, 0}) != bindings_.upper_bound({module, method, UINT32_MAX});
}

std::vector<std::shared_ptr<Breakpoint>> Breakpoints::find(const vm::Module* module, vm::Token method,
                                                           uint32_t il_offset) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Breakpoint>> found;
  for (auto [entry, end] = bindings_.equal_range({module, method, il_offset}); entry != end; ++entry)
    found.push_back(entry->second.breakpoint);
  return found;
}

vm::StepCells Breakpoints::cells() const {
  const std::lock_guard lock(mutex_);
  vm::StepCells cells;
  for (const auto& [site, binding] : bindings_) cells.set(vm::step_cell(std::get<1>(site), std::get<2>(site)));
  return cells;
}

std::string Breakpoints::path_of(const std::string& document) const {
  const std::lock_guard lock(mutex_);
  const auto moved = moved_files_.find(document);
  return moved != moved_files_.end() ? moved->second : document;
}

}  // namespace hunch::runtime::debugger
