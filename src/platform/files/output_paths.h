#pragma once

#include <filesystem>
#include <functional>
#include <string>

// What output files and output folders share.
namespace rsvp {

// Throws Error for errno, with its cure.
[[noreturn]] void refuse_output(const std::string& name);

// Makes a system call on a path with the invoking user's rights. Root may then do what the user may not, but
// never by way of a link, which anyone may have left there.
int call_on_path(const std::filesystem::path& path,
                 const std::function<int(int folder, const char* name, bool as_root)>& call);

}  // namespace rsvp
