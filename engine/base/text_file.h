#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

// Text as editors and spreadsheets save it.
namespace npuscope {

// A text file's content as UTF-8, with "\n" for every kind of line end. The file is UTF-8, unless it starts with the
// byte-order mark of another encoding. Bytes that are no character become U+FFFD.
std::string decoded_text(ByteView file);

struct TextLine {
  std::int64_t number = 0;  // from 1
  std::string text;         // trimmed
};

// The lines of decoded_text() that are not blank.
std::vector<TextLine> lines_of(ByteView file);

}  // namespace npuscope
