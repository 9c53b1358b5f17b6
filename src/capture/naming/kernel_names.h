#pragma once

#include <memory>
#include <optional>

#include "platform/sources/kernel_symbols.h"
#include "symbols/code_names.h"

namespace rsvp {

// The kernel and its modules share one list, which the first to need it reads.
using SharedKernelSymbols = std::shared_ptr<std::optional<KernelSymbols>>;

// Addresses are the running kernel's own.
std::unique_ptr<CodeNames> names_of_kernel(SharedKernelSymbols symbols);

}  // namespace rsvp
