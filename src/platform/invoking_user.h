#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace rsvp {

// The user who ran sudo.
struct InvokingUser {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string name;  // both empty if the user database has no entry
  std::string home;
};

// Empty unless rsvp is root through sudo.
std::optional<InvokingUser> invoking_user();

// Under sudo, its thread reaches files with only the invoking user's rights for as long as it lives.
class InvokingUserRights {
 public:
  InvokingUserRights();
  InvokingUserRights(const InvokingUserRights&) = delete;
  InvokingUserRights& operator=(const InvokingUserRights&) = delete;
  ~InvokingUserRights();

 private:
  std::optional<std::vector<gid_t>> own_groups_;
};

}  // namespace rsvp
