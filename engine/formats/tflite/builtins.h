#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The numbers that TFLite files give to operators and to their options.
namespace npuscope::tflite {

// "conv_2d", or the code in digits if it is newer than this list. builtin_code() is the inverse.
std::string builtin_name(int code);
int builtin_code(std::string_view name);

// The type of a listed operator's options in the first union, or 0.
int options_type_of(int code);

struct OptionsLayout {
  int fields = 0;
  std::uint32_t vector_fields = 0;  // a bit for each field that points to a vector or a string
};

// No fields, for a type newer than this list.
OptionsLayout options_layout(int type, bool second_union);

}  // namespace npuscope::tflite
