#include "base/error.h"

#include "base/text.h"

namespace npuscope {

InputError::InputError(std::string cause, std::string remedy) : cause_(std::move(cause)), message_(cause_ + ".") {
  if (!remedy.empty()) {
    message_ += "\n" + std::move(remedy);
  }
}

void InputError::add_place(std::string_view place) { message_ = fmt::format("{}: {}", printable(place), message_); }

}  // namespace npuscope
