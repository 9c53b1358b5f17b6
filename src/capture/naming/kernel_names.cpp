#include "capture/naming/kernel_names.h"

#include <utility>

#include "model/warn.h"

namespace rsvp {
namespace {

class KernelNames final : public CodeNames {
 public:
  explicit KernelNames(SharedKernelSymbols symbols) : symbols_(std::move(symbols)) {}

  std::vector<NamedFrame> frames_at(ModuleAddress address) override {
    if (!*symbols_) return {};
    const std::string name((*symbols_)->function_at({address.value}));
    if (name.empty()) return {};
    return {{.identity = name, .name = name, .full_name = name}};
  }

  // The list is read here, so that the target's own code gets its names first.
  bool learn_more() override {
    if (!*symbols_) *symbols_ = KernelSymbols::of_running_kernel();
    if (std::exchange(has_learned_, true)) return false;
    if ((*symbols_)->empty()) warnings_ = {warning("kernel_names_hidden")};
    return true;
  }

  std::vector<Warning> take_warnings() override { return std::exchange(warnings_, {}); }

 private:
  SharedKernelSymbols symbols_;
  bool has_learned_ = false;
  std::vector<Warning> warnings_;
};

}  // namespace

std::unique_ptr<CodeNames> names_of_kernel(SharedKernelSymbols symbols) {
  return std::make_unique<KernelNames>(std::move(symbols));
}

}  // namespace rsvp
