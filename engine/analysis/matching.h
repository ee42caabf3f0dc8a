#pragma once

#include <map>
#include <vector>

#include "analysis/traced_graph.h"

// Finds the tensors of a reference among those of another graph, by value. docs/compiled-files.md gives the method.
namespace npuscope {

// How a tensor of the reference stands to its partners.
enum class Agreement : std::uint8_t {
  equal,
  rearranged,  // the same elements, in another order or spread over several tensors
  different,
  unknown,  // paired by their place in the graphs, with no values to go by
};

struct Match {
  Agreement agreement = Agreement::equal;
  Tensors partners;
  // What the reference gives from the other graph's values of the tensors before it, as far as those are known.
  ArrayRef expected;
  bool is_after_difference = false;  // `expected` is not what the reference gives by itself
  bool is_certain = false;           // for a difference: the partner is surely meant to be this tensor
};

struct Matching {
  std::map<int, Match> matches;  // by the reference's tensor id
  // For an operation of the other graph, the reference's operation whose result it writes.
  std::map<int, int> writers;
};

// The graphs' inputs and outputs correspond by position.
Matching match_tensors(const TracedGraph& reference, const TracedGraph& other);

}  // namespace npuscope
