#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "model/ids.h"
#include "symbols/code_names.h"
#include "symbols/jit/jit_listing.h"

namespace rsvp {

// Names JIT code by what lay at an address when it was sampled.
//
// An address gets a new location whenever the code that may lie there changes:
//
//   listings   f             |- g came in here -|
//   samples       x  x   x      x          x       x   x
//   locations     [  f   ]      [  f or g  ]       [ g ]
//
// A listing can arrive long after its samples, since runtimes buffer them. So a location keeps the span of
// its samples, and is named after all the code that may have been there during that span. An address that was
// sampled before any listing covered it takes the first that does.
class JitNames {
 public:
  void add(JitListing listing);

  struct Found {
    LocationId id;
    std::size_t listings = 0;  // that may be meant
  };
  // The address's last location if that still fits and began after `since`, and otherwise a new one.
  Found location_at(ModuleAddress address, Timestamp time, Timestamp since,
                    const std::function<LocationId()>& new_location);

  // Whether the address has samples that no listing has named yet.
  bool awaits_listing(ModuleAddress address) const;
  // Those samples will never be named, since their code has gone.
  void leave_unnamed(ModuleAddress address);

  struct Named {
    LocationId id;
    std::vector<NamedFrame> frames;  // empty if it has lost its name
  };
  // The locations that are new or have changed since the last call.
  std::vector<Named> take_changes();

 private:
  struct Code {
    JitListing listing;
    std::uint64_t serial = 0;
    Timestamp gone_by = Timestamp::max();
  };
  using Codes = std::vector<std::shared_ptr<Code>>;
  using LiveCodes = std::map<ModuleAddress, std::shared_ptr<Code>>;

  struct Span {
    LocationId id;
    Timestamp first;
    Timestamp last;
    Codes codes;
  };
  struct Change {
    ModuleAddress address;
    Codes codes;
  };

  LiveCodes::iterator first_ending_after(ModuleAddress address);
  void replace(JitListing listing);
  LiveCodes::iterator forget(LiveCodes::iterator code);
  void forget_old_code(Timestamp now);
  void update_spans(CodeRange range, TimeBounds time, const std::shared_ptr<Code>& added);
  void find_codes(ModuleAddress address, Timestamp time);

  LiveCodes live_;
  std::deque<std::shared_ptr<Code>> replaced_;  // the latest last
  std::uint64_t listing_count_ = 0;
  std::size_t live_bytes_ = 0;
  std::map<ModuleAddress, std::vector<Span>> spans_;
  std::map<LocationId, Change> changes_;
  Codes found_;
};

}  // namespace rsvp
