#pragma once

#include <fmt/format.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace npuscope {

// Something is wrong with what the user gave. Reads "file: place: cause.", then what to do on a line of its own.
class InputError : public std::exception {
 public:
  explicit InputError(std::string cause, std::string remedy = {});

  void add_place(std::string_view place);
  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
  std::string message_;
};

// The input is valid, but npuscope cannot do this with it.
class Unsupported : public InputError {
 public:
  using InputError::InputError;
};

// A plan or a command stream did something that has no defined result, such as reading bytes that nothing wrote.
class ExecutionFault : public InputError {
 public:
  using InputError::InputError;
};

template <class Error = InputError, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) {
  throw Error(fmt::format(cause, std::forward<Args>(args)...));
}

template <class Error = InputError, class... Args>
void require(bool condition, fmt::format_string<Args...> cause, Args&&... args) {
  if (!condition) [[unlikely]] {
    fail<Error>(cause, std::forward<Args>(args)...);
  }
}

// Runs `work`, and puts `place` in front of any error that it raises.
template <class Work>
decltype(auto) at(std::string_view place, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (InputError& error) {
    error.add_place(place);
    throw;
  }
}

}  // namespace npuscope
