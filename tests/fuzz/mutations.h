#pragma once

#include <random>
#include <string>

// Changes that leave a file well-formed more often than changed bytes do, and so reach further.
namespace npuscope::fuzz {

// Puts another number in a number's place, or another of the text's words in a word's: once, or wherever it stands.
void change_word(std::string& text, std::minstd_rand& random);

// The same for an aligned field of two or four bytes.
void change_field(std::string& bytes, std::minstd_rand& random);

}  // namespace npuscope::fuzz
