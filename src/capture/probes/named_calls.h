#pragma once

#include <optional>

#include "capture/probes/named_function.h"

namespace rsvp {

// Each call ends a frame.
class FrameFunction final : public NamedFunction {
 public:
  FrameFunction(ProcessContext& context, std::string name, FrameRank rank);

  void unload(const SharedBinary& binary) override;
  void plan(ProbePlan& plan, Timestamp now) override;
  void handle(const ProbeRecord& record) override;
  void drop_too_frequent(const ProbeRecord& hit) override;

  // Lets worse sources take over.
  void withdraw(Timestamp time);
  using NamedFunction::withdraw_warnings;

 private:
  bool follows(const SharedBinary& binary);

  FrameRank rank_;
  std::optional<FrameSource> source_;
  SharedBinary called_in_;
  unsigned calls_elsewhere_ = 0;
  Timestamp last_call_;
  std::uint64_t usable_frames_ = 0;  // long enough for the probe not to matter
  bool has_gap_ = false;             // reported only if a frame follows, since probes also end at exit
};

// Each call begins a transaction that the next frame ends.
class InputFunction final : public NamedFunction {
 public:
  InputFunction(ProcessContext& context, std::string name)
      : NamedFunction(context, std::move(name), "--input-function") {}

  void plan(ProbePlan& plan, Timestamp /*now*/) override { plan_entries(plan); }
  void handle(const ProbeRecord& record) override;
  void drop_too_frequent(const ProbeRecord& hit) override;
};

}  // namespace rsvp
