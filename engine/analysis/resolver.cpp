#include "analysis/resolver.h"

#include <algorithm>
#include <map>

#include "base/spelling.h"
#include "base/text.h"
#include "operators/tfl/opaque.h"

namespace npuscope {
namespace {

// The built-in operators that TFLite Micro has kernels for, as its resolver spells them.
constexpr std::string_view available_builtins =
    " Abs Add AddN ArgMax ArgMin AssignVariable AveragePool2D BatchMatMul BatchToSpaceNd BroadcastArgs BroadcastTo "
    "CallOnce Cast Ceil Concatenation Conv2D Cos CumSum DepthToSpace DepthwiseConv2D Dequantize Div "
    "DynamicUpdateSlice EmbeddingLookup Elu Equal Exp ExpandDims Fill Floor FloorDiv FloorMod FullyConnected Gather "
    "GatherNd Greater GreaterEqual HardSwish If L2Normalization L2Pool2D LeakyRelu Less LessEqual Log LogicalAnd "
    "LogicalNot LogicalOr Logistic LogSoftmax Maximum MaxPool2D MirrorPad Mean Minimum Mul Neg NotEqual Pack Pad "
    "PadV2 Prelu Quantize ReadVariable ReduceAll ReduceMax ReduceMin Relu Relu6 Reshape ResizeBilinear "
    "ResizeNearestNeighbor ReverseV2 Round Rsqrt SelectV2 Shape Sin Slice Softmax SpaceToBatchNd SpaceToDepth Split "
    "SplitV Squeeze Sqrt Square SquaredDifference StridedSlice Sub Sum Svdf Tanh TransposeConv Transpose Unpack "
    "UnidirectionalSequenceLSTM VarHandle While ZerosLike ";

ResolverEntry custom_entry(const std::string& code) {
  static const std::map<std::string, std::string> supplied{
      {"CIRCULAR_BUFFER", "CircularBuffer"},
      {"TFLM_DECODE", "Decode"},
      {"SignalDelay", "Delay"},
      {"TFLite_Detection_PostProcess", "DetectionPostprocess"},
      {"SignalEnergy", "Energy"},
      {"SignalFftAutoScale", "FftAutoScale"},
      {"SignalFilterBank", "FilterBank"},
      {"SignalFilterBankLog", "FilterBankLog"},
      {"SignalFilterBankSquareRoot", "FilterBankSquareRoot"},
      {"SignalFilterBankSpectralSubtraction", "FilterBankSpectralSubtraction"},
      {"SignalFramer", "Framer"},
      {"SignalIrfft", "Irfft"},
      {"SignalOverlapAdd", "OverlapAdd"},
      {"SignalPCAN", "PCAN"},
      {"SignalRfft", "Rfft"},
      {"SignalStacker", "Stacker"},
      {"SignalWindow", "Window"}};
  const auto found = supplied.find(code);
  return found == supplied.end() ? ResolverEntry{"", code, false} : ResolverEntry{"Add" + found->second, code};
}

std::string resolver_spelling(const std::string& builtin) {
  static const std::map<std::string, std::string> irregular{
      {"batch_matmul", "BatchMatMul"},
      {"cumsum", "CumSum"},
      {"padv2", "PadV2"},
      {"unidirectional_sequence_lstm", "UnidirectionalSequenceLSTM"}};
  if (const auto found = irregular.find(builtin); found != irregular.end()) {
    return found->second;
  }
  std::string spelling;
  bool starts_word = true;
  for (const char letter : builtin) {
    if (is_letter(letter) || is_digit(letter)) {
      spelling += starts_word ? upper_case({&letter, 1}).front() : letter;
    }
    starts_word = !is_letter(letter);
  }
  return spelling;
}

ResolverEntry entry_for(const Operation& operation) {
  if (tfl::is_ethosu(operation)) {
    return {"AddEthosU"};
  }
  const std::string title = operation.op.title();
  const std::string name = title.substr(title.find('.') + 1);
  if (title.starts_with("custom.")) {
    return custom_entry(name);
  }
  const std::string spelling = resolver_spelling(name);
  return {"Add" + spelling, "", available_builtins.find(" " + spelling + " ") != std::string_view::npos};
}

}  // namespace

std::vector<ResolverEntry> resolver_entries(const Module& module) {
  std::vector<ResolverEntry> entries;
  for (const Graph& graph : module.graphs) {
    for (const OperationRef& operation : graph.operations) {
      if (ResolverEntry entry = entry_for(*operation); std::ranges::count(entries, entry) == 0) {
        entries.push_back(std::move(entry));
      }
    }
  }
  return entries;
}

std::vector<std::string> resolver_calls(const Module& module) {
  std::vector<std::string> calls;
  for (const ResolverEntry& entry : resolver_entries(module)) {
    calls.push_back(entry.method.empty() ? "AddCustom(\"" + printable(entry.custom_code, "\"") + "\", ...)"
                                         : entry.method + "()");
  }
  return calls;
}

}  // namespace npuscope
