#pragma once

#include "pack/rewrite/rewrite_module.h"

namespace hunch::pack {

class Scanner;

// What a finished scan leaves of one module. A method keeps every offset in its IL, so that profiles still fit it.
class TrimmedModule final : public Selection {
 public:
  TrimmedModule(Scanner& scanner, vm::Module& module) : scanner_(scanner), module_(module) {}

  bool keeps(vm::Token row) const override;
  std::optional<vm::IlBody> body_of(vm::Token method, std::vector<uint8_t>& storage) const override;

 private:
  Scanner& scanner_;
  vm::Module& module_;
};

}  // namespace hunch::pack
