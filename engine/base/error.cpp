#include "base/error.h"

namespace npuscope {

InputError::InputError(std::string cause, std::string remedy) : cause_(std::move(cause)), message_(cause_ + ".") {
  if (!remedy.empty()) {
    message_ += "\n" + std::move(remedy);
  }
}

void InputError::add_place(std::string_view place) { message_ = fmt::format("{}: {}", place, message_); }

}  // namespace npuscope
