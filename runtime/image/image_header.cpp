#include "runtime/image/image_header.h"

#include <algorithm>

#include "base/os_own_file.h"
#include "base/os_processor.h"
#include "base/result.h"
#include "jit/codegen/relocation.h"
#include "vm/loader/intern_table.h"
#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {

ImageHeader own_header(bool may_be_contained) {
  const vm::Bytes id = os::own_build_id();
  if (id.empty()) throw Error{"this Hunch was linked without --build-id"};
  ImageHeader header{.build = vm::hash_name(vm::as_text(id)),
                     .processor_features = jit::processor_features(),
                     .instruction_limits = std::bit_cast<uint32_t>(os::instruction_limits()),
                     .may_be_contained = may_be_contained ? 1U : 0U};
  std::ranges::copy(image_signature, header.signature.begin());
  return header;
}

void require_usable(const ImageHeader& header, bool is_contained) {
  const ImageHeader own = own_header(is_contained);
  if (header.build != own.build) throw Error{"it is for another build of Hunch"};
  if (header.processor_features != own.processor_features) throw Error{"it is for a processor with other features"};
  if (header.instruction_limits != own.instruction_limits)
    throw Error{"it is for other settings of DOTNET_EnableHWIntrinsic and its relatives"};
  if (header.may_be_contained < own.may_be_contained) throw Error{"it is not for an embedded runtime"};
}

}  // namespace hunch::runtime
