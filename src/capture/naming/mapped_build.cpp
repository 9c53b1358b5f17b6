#include "capture/naming/mapped_build.h"

#include <utility>

#include "model/warn.h"
#include "symbols/byte_reader.h"

namespace rsvp {
namespace {

constexpr std::size_t kComparedBuildBytes = 2048;

class NamesUntilOverwritten final : public CodeNames {
 public:
  NamesUntilOverwritten(std::unique_ptr<CodeNames> names, MappedBuild build, std::string module_name)
      : names_(std::move(names)), build_(std::move(build)), module_name_(std::move(module_name)) {}

  std::vector<NamedFrame> frames_at(ModuleAddress address) override {
    auto frames = build_.is_overwritten() ? std::vector<NamedFrame>{} : names_->frames_at(address);
    if (!build_.is_overwritten()) return frames;
    if (!std::exchange(has_warned_, true)) warnings_ = {warning("binary_overwritten", module_name_)};
    return {};
  }

  bool learn_more() override { return !build_.is_overwritten() && names_->learn_more(); }
  void stop_deferring() override { names_->stop_deferring(); }
  bool is_downloading() const override { return names_->is_downloading() && !build_.is_overwritten(); }

  std::vector<Warning> take_warnings() override {
    return build_.is_overwritten() ? std::exchange(warnings_, {}) : names_->take_warnings();
  }

 private:
  std::unique_ptr<CodeNames> names_;
  MappedBuild build_;
  std::string module_name_;
  bool has_warned_ = false;
  std::vector<Warning> warnings_;
};

}  // namespace

MappedBuild::MappedBuild(const MappedFile& view)
    : view_(view), start_(as_text(view.bytes()).substr(0, kComparedBuildBytes)) {}

std::unique_ptr<CodeNames> names_until_overwritten(std::unique_ptr<CodeNames> names, MappedBuild build,
                                                   std::string module_name) {
  return std::make_unique<NamesUntilOverwritten>(std::move(names), std::move(build), std::move(module_name));
}

}  // namespace rsvp
