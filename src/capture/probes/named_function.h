#pragma once

#include <map>
#include <string>

#include "capture/probes/probe_user.h"
#include "model/warn.h"

namespace rsvp {

// A function that the user has named: where its copies are, and what to say if it yields nothing.
class NamedFunction : public ProbeUser {
 public:
  void load(const SharedBinary& binary) override;
  void unload(const SharedBinary& binary) override;

  // Call once the function has had time to be loaded, and at the end.
  void warn_if_missing(const LoadedBinaries::List& binaries);
  void warn_if_never_called();

 protected:
  struct Copy {
    SharedBinary binary;
    CodeRange code;
  };

  // `purpose` begins its warnings, as in "--transaction".
  NamedFunction(ProcessContext& context, std::string name, std::string purpose)
      : ProbeUser(context),
        name_(std::move(name)),
        purpose_(std::move(purpose)),
        shared_(context.session.named_functions[purpose_ + name_]) {}

  const std::string& name() const { return name_; }
  const std::map<Address, Copy>& copies() const { return copies_; }  // by their entries

  // False unless all fit.
  bool plan_entries(ProbePlan& plan);
  void note_call();
  // Sends each warning only once.
  void warn(WarningCode code, const std::string& detail = {}, std::string_view more = "");
  void withdraw_warnings();
  void give_up(WarningCode why, const std::string& detail = {}, std::string_view more = "");
  static constexpr std::string_view kLastCallsWereSlowed = "the last 1000 or so that count were slowed";
  void give_up_as_too_frequent(std::string_view consequence);

 private:
  void withdraw_shared(std::optional<Warning>& standing);

  std::string name_;
  std::string purpose_;
  NamedFunctionState& shared_;
  std::map<Address, Copy> copies_;
  std::vector<Warning> warnings_;

  bool is_planned_ = false;

  bool is_in_program_ = false;
  bool has_given_up_ = false;
};

}  // namespace rsvp
