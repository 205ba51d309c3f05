#pragma once

#include <curl/curl.h>

namespace h5prism::hdf5 {

// Each function of libcurl that is used, without its "curl_".
// clang-format off
#define H5PRISM_CURL_FUNCTIONS(X) \
    X(global_init) X(getdate) X(slist_append) X(slist_free_all) \
    X(easy_init) X(easy_cleanup) X(easy_setopt) X(easy_getinfo) X(easy_header) X(easy_strerror) \
    X(multi_init) X(multi_setopt) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll) \
    X(multi_wakeup) X(multi_info_read)
// clang-format on

struct CurlLibrary {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define H5PRISM_DECLARE(name) decltype(&::curl_##name) name = nullptr;
    H5PRISM_CURL_FUNCTIONS(H5PRISM_DECLARE)
#undef H5PRISM_DECLARE
};

/// Loads libcurl at the first call, because linking it and its dependencies would slow every command's start.
/// Throws NotSupported.
[[nodiscard]] const CurlLibrary& curl();

} // namespace h5prism::hdf5
