#include "pack/trim/marks.h"

#include <map>

namespace hunch::pack {
namespace {

std::string_view verb_for(const Marks::Mark& mark) {
  const bool is_type = mark.row.table() == vm::Table::TypeDef;
  switch (mark.use) {
    case Use::Reached: return is_type ? "has instances" : mark.row.table() == vm::Table::Field ? "is used" : "runs";
    case Use::CalledVirtually: return "is called virtually";
    case Use::Exposed: return "is seen by reflection";
    default: return "is named";
  }
}

bool ends_with_name(std::string_view text, std::string_view name) {
  if (!text.ends_with(name)) return false;
  text.remove_suffix(name.size());
  return text.empty() || text.back() == '.' || text.back() == '+' || text.back() == ' ';
}

}  // namespace

bool Marks::has(Row row, Use use) const {
  const auto found = uses_.find(row.module);
  if (found == uses_.end()) return false;
  const std::vector<uint8_t>& table = found->second[static_cast<size_t>(row.table())];
  return vm::row_of(row.token) < table.size() && (table[vm::row_of(row.token)] & static_cast<uint8_t>(use)) != 0;
}

bool Marks::add(Row row, Use use) {
  if (vm::row_of(row.token) == 0) return false;
  if (row.table() == vm::Table::UserString || !row.metadata().is_valid(row.token)) vm::fail_invalid_token(row.token);
  if (use != Use::Kept) add(row, Use::Kept);
  const auto [tables, is_new] = uses_.try_emplace(row.module);
  if (is_new) modules_.push_back(row.module);
  std::vector<uint8_t>& table = tables->second[static_cast<size_t>(row.table())];
  table.resize(row.metadata().row_count(row.table()) + 1);
  uint8_t& uses = table[vm::row_of(row.token)];
  if ((uses & static_cast<uint8_t>(use)) != 0) return false;
  uses |= static_cast<uint8_t>(use);
  entries_.push_back({{row, use}, cause_});
  if (is_new) add(assembly_row(row.module), Use::Kept);
  return true;
}

void Marks::start_root(std::string description) {
  cause_ = entries_.size();
  entries_.push_back({{{nullptr, static_cast<vm::Token>(roots_.size())}, Use::Kept}, no_cause});
  roots_.push_back(std::move(description));
}

bool Marks::has_next() {
  while (next_ < entries_.size() && entries_[next_].mark.row.module == nullptr) ++next_;
  return next_ < entries_.size();
}

std::optional<Marks::Mark> Marks::take_next() {
  if (!has_next()) return std::nullopt;
  cause_ = next_++;
  return entries_[cause_].mark;
}

std::string Marks::describe_cause() const {
  for (size_t index = cause_; index != no_cause; index = entries_[index].cause) {
    const Row row = entries_[index].mark.row;
    std::string description = row.module != nullptr ? row.describe() : roots_[row.token];
    if (!description.empty()) return description;
  }
  return {};
}

std::vector<std::string> Marks::chain_from(size_t index) const {
  std::vector<std::string> chain;
  for (; index != no_cause; index = entries_[index].cause) {
    const Mark& mark = entries_[index].mark;
    if (mark.row.module == nullptr) {
      chain.push_back("of " + roots_[mark.row.token]);
    } else if (const std::string description = mark.row.describe(); !description.empty()) {
      chain.push_back(description + " " + std::string(verb_for(mark)));
    }
  }
  return chain;
}

std::vector<std::vector<std::string>> Marks::explain(std::string_view name) const {
  std::map<Row, size_t> chosen;
  for (size_t index = 0; index < entries_.size(); ++index) {
    const auto [row, use] = entries_[index].mark;
    if (row.module == nullptr || !ends_with_name(row.describe(), name)) continue;
    // That it runs says more than that it is named.
    if (use == Use::Reached || !chosen.contains(row)) chosen[row] = index;
  }
  std::map<size_t, std::vector<std::string>> in_order;
  for (const auto& [row, index] : chosen) in_order[index] = chain_from(index);
  std::vector<std::vector<std::string>> chains;
  chains.reserve(in_order.size());
  for (auto& [index, chain] : in_order) chains.push_back(std::move(chain));
  return chains;
}

}  // namespace hunch::pack
