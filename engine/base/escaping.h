#pragma once

#include <string>
#include <string_view>

// For whole texts, which may have names anywhere in them.
namespace npuscope {

// printable(), but line ends stay.
std::string printable_lines(std::string_view text);

// printable_lines(), for an element or a double-quoted attribute of HTML or SVG.
std::string markup_text(std::string_view text);

}  // namespace npuscope
