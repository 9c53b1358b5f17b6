#pragma once

#include <curl/curl.h>

namespace rsvp {

// libcurl brings some thirty libraries with it, which cost megabytes and time at every start. So it is loaded
// only for --push, and then stays loaded.
struct CurlLibrary {
  // Throws Error if it is not installed.
  static const CurlLibrary& get();

  decltype(&curl_easy_init) init;
  decltype(&curl_easy_cleanup) cleanup;
  CURLcode (*set)(CURL*, CURLoption, ...);
  CURLcode (*get_info)(CURL*, CURLINFO, ...);
  decltype(&curl_easy_perform) perform;
  decltype(&curl_easy_strerror) error_text;
  decltype(&curl_url) new_url;
  decltype(&curl_url_set) set_url;
  decltype(&curl_url_cleanup) free_url;
  decltype(&curl_slist_append) append;
  decltype(&curl_slist_free_all) free_list;
};

}  // namespace rsvp
