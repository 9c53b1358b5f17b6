#pragma once

#include <map>
#include <utility>

namespace rsvp {

// For a state that lasts, such as a deadlock. It is reported once, at the second look that finds it, since
// the names of its stacks may not have arrived at the first.
template <class Key>
class Sightings {
 public:
  // Forgets those that the look before did not find.
  void begin_look(bool is_last) {
    before_ = std::exchange(reported_, {});
    is_last_ = is_last;
  }

  bool is_due(const Key& key) {
    const auto earlier = before_.find(key);
    const bool is_known = earlier != before_.end();
    const bool is_first_call = reported_.try_emplace(key, is_known || is_last_).second;
    return is_first_call && (is_known ? !earlier->second : is_last_);
  }

 private:
  std::map<Key, bool> before_;
  std::map<Key, bool> reported_;
  bool is_last_ = false;
};

}  // namespace rsvp
