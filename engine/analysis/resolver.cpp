#include "analysis/resolver.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/text.h"
#include "operators/tfl/opaque.h"

namespace npuscope {
namespace {

std::string call_for(const Operation& operation) {
  if (tfl::is_ethosu(operation)) {
    return "AddEthosU()";
  }
  if (const auto* opaque = operation.op.as<tfl::Opaque>(); opaque != nullptr && opaque->builtin == "custom") {
    return "AddCustom(\"" + printable(opaque->custom_code, "\"") + "\", ...)";
  }
  static const std::map<std::string, std::string> irregular{
      {"batch_matmul", "BatchMatMul"},
      {"cumsum", "CumSum"},
      {"padv2", "PadV2"},
      {"unidirectional_sequence_lstm", "UnidirectionalSequenceLSTM"}};
  const std::string title = operation.op.title();
  const std::string builtin = title.substr(title.find('.') + 1);
  if (const auto found = irregular.find(builtin); found != irregular.end()) {
    return "Add" + found->second + "()";
  }
  std::string call = "Add";
  bool starts_word = true;
  for (const unsigned char letter : builtin) {
    if (letter != '_') {
      call += static_cast<char>(starts_word ? std::toupper(letter) : letter);
    }
    starts_word = std::isalpha(letter) == 0;
  }
  return call + "()";
}

}  // namespace

std::vector<std::string> resolver_calls(const Module& module) {
  std::vector<std::string> calls;
  for (const Graph& graph : module.graphs) {
    for (const OperationRef& operation : graph.operations) {
      if (std::string call = call_for(*operation); std::ranges::count(calls, call) == 0) {
        calls.push_back(std::move(call));
      }
    }
  }
  return calls;
}

}  // namespace npuscope
