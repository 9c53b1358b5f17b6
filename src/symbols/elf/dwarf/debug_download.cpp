#include "symbols/elf/dwarf/debug_download.h"

#include <dlfcn.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <optional>
#include <system_error>

#include "platform/descriptor.h"
#include "platform/invoking_user.h"

namespace rsvp {
namespace {

constexpr std::chrono::milliseconds kCancelTimeout{20};

// libdebuginfod brings curl and a TLS library with it, so it is loaded only when it is wanted. It stays
// loaded, since a cancelled download may outlive its owner.
struct Debuginfod {
  struct Client;

  template <class Function>
  Function* find(const char* name) const {
    return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
  }

  using Progress = int(Client*, long, long);
  void* library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);
  Client* (*begin)() = find<Client*()>("debuginfod_begin");
  void (*end)(Client*) = find<void(Client*)>("debuginfod_end");
  void (*set_progress)(Client*, Progress*) = find<void(Client*, Progress*)>("debuginfod_set_progressfn");
  int (*fetch)(Client*, const char*, int,
               char**) = find<int(Client*, const char*, int, char**)>("debuginfod_find_debuginfo");
};

thread_local const std::atomic<bool>* download_is_cancelled = nullptr;

// With sudo -E the cache is in the user's home, where root must leave no files of its own.
bool cache_is_invoking_users() {
  const auto user = invoking_user();
  const char* home = std::getenv("HOME");
  return user && home != nullptr && user->home == home;
}

DebugDownload::Result fetch_debug_file(const std::string& build_id, const std::atomic<bool>& cancelled) {
  static const Debuginfod debuginfod;
  if (!debuginfod.begin || !debuginfod.end || !debuginfod.set_progress || !debuginfod.fetch) {
    return {.problem = "libdebuginfod is not installed"};
  }
  std::optional<InvokingUserRights> rights;
  if (cache_is_invoking_users()) rights.emplace();

  const std::unique_ptr<Debuginfod::Client, void (*)(Debuginfod::Client*)> client(debuginfod.begin(),
                                                                                  debuginfod.end);
  if (!client) return {.problem = "libdebuginfod did not start"};
  download_is_cancelled = &cancelled;
  debuginfod.set_progress(client.get(),
                          [](Debuginfod::Client*, long, long) { return *download_is_cancelled ? 1 : 0; });

  char* path = nullptr;
  const int status = debuginfod.fetch(client.get(), build_id.c_str(), 0, &path);  // length 0: hexadecimal
  if (status == -ENOENT) return {};
  if (status < 0) return {.problem = std::generic_category().message(-status)};
  const Descriptor opened(status);
  const std::unique_ptr<char, void (*)(void*)> owned_path(path, std::free);
  return {.path = path};
}

}  // namespace

bool DebugDownload::is_set_up() {
  const char* urls = std::getenv("DEBUGINFOD_URLS");
  return urls != nullptr && std::string_view(urls).find_first_not_of(' ') != std::string_view::npos;
}

DebugDownload::DebugDownload(std::string build_id) {
  std::packaged_task<Result()> task(
      [id = std::move(build_id), cancelled = cancelled_] { return fetch_debug_file(id, *cancelled); });
  result_ = task.get_future();
  thread_ = std::thread(std::move(task));
}

DebugDownload::~DebugDownload() {
  *cancelled_ = true;
  // The library checks for cancellation only once a second.
  if (!result_.valid() || result_.wait_for(kCancelTimeout) == std::future_status::ready) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

bool DebugDownload::is_finished() const {
  return result_.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
}

}  // namespace rsvp
