#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// Letters and numbers as people type them. Unlike <cctype> and strtod, nothing here depends on the locale.
namespace npuscope {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// These two change only A to Z.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

// The same for names that differ only in letter case, or in how their accents are encoded.
std::string caseless(std::string_view name);

// Throws unless these are two hexadecimal digits.
std::uint8_t hex_byte(std::string_view digits);

// In lower case, with its dot.
std::string suffix_of(const std::filesystem::path& path);

// Without the blanks at either end.
std::string_view trimmed(std::string_view text);

// True for "1,250" and "1.250", which are different numbers in different countries.
bool may_be_thousands(std::string_view number);

// With a decimal point, or with a decimal comma that cannot be one between thousands.
std::optional<double> number_in(std::string_view text);

}  // namespace npuscope
