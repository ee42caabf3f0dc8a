#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <stop_token>
#include <string_view>

namespace npuscope {

class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "cancelled"; }
};

// Long work reports here, and is left by a Cancelled exception once a stop is requested.
struct Progress {
  std::stop_token stop;
  std::function<void(std::string_view activity, std::size_t done, std::size_t total)> listener;

  void stop_if_asked() const {
    if (stop.stop_requested()) {
      throw Cancelled();
    }
  }
  void report(std::string_view activity, std::size_t done, std::size_t total) const {
    stop_if_asked();
    if (listener) {
      listener(activity, done, total);
    }
  }
};

}  // namespace npuscope
