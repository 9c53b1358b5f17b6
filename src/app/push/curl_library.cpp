#include "app/push/curl_library.h"

#include <dlfcn.h>

#include <string>

#include "base/error.h"
#include "platform/system.h"

namespace rsvp {

const CurlLibrary& CurlLibrary::get() {
  static const CurlLibrary loaded = [] {
    void* library =
        dlopen(own_system() == System::MacOs ? "libcurl.4.dylib" : "libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
      throw Error(std::string("--push needs libcurl, which Debian has as libcurl4: ") + dlerror());
    CurlLibrary curl{};
    const auto find = [library]<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(dlsym(library, name));
    };
    find(curl.init, "curl_easy_init");
    find(curl.cleanup, "curl_easy_cleanup");
    find(curl.set, "curl_easy_setopt");
    find(curl.get_info, "curl_easy_getinfo");
    find(curl.perform, "curl_easy_perform");
    find(curl.error_text, "curl_easy_strerror");
    find(curl.new_url, "curl_url");
    find(curl.set_url, "curl_url_set");
    find(curl.free_url, "curl_url_cleanup");
    find(curl.append, "curl_slist_append");
    find(curl.free_list, "curl_slist_free_all");
    return curl;
  }();
  return loaded;
}

}  // namespace rsvp
