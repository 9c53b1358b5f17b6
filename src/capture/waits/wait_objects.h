#pragma once

#include <map>
#include <string>
#include <tuple>

#include "base/token_bucket.h"
#include "capture/process/process_context.h"

namespace rsvp {

// Names the socket, file or lock that a thread waits on. The answers are kept, since waits repeat.
class WaitObjects {
 public:
  // `described` is what the tracer knew of the call's descriptor, or null if the thread is still in the call.
  ObjectId of_call(ProcessContext& process, Tid tid, long number, const Registers& registers,
                   const std::string* described);

  // The lock's symbol. Empty if it has none, as on the heap.
  const std::string& symbol_at(ProcessContext& process, Address lock);

 private:
  std::map<std::tuple<ProcessId, int, std::string>, ObjectId> descriptors_;
  std::map<std::pair<const SearchedBinary*, ModuleAddress>,
           std::pair<std::weak_ptr<SearchedBinary>, std::string>>
      symbols_;
  TokenBucket searches_{10, std::chrono::seconds(10)};
};

}  // namespace rsvp
