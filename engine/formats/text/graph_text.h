#pragma once

#include <string>
#include <string_view>

#include "graph/module.h"

// A module as text that reads back whole. docs/formats.md has the grammar.
namespace npuscope::text {

inline constexpr int format_version = 1;

enum class Style : std::uint8_t {
  full,  // everything, with long values gathered at the end
  bare,  // only what decides the results, with tensors numbered in order: equal graphs give equal text
};

std::string print(const Module& module, Style style = Style::full);

bool looks_like_graph_text(std::string_view text);

// Errors give the line and the column.
Module parse(std::string_view text);

}  // namespace npuscope::text
