#pragma once

#include <string>

#include "passes/options.h"

namespace npuscope {

// Pieces of Markdown. They are found out by compiling a small instance of each operator that is registered.
struct OperatorSupport {
  std::string tflite;     // where each TFLite operator runs
  std::string tosa;       // the same for TOSA
  std::string legalised;  // the TFLite operators that --target tosa takes
  std::string limits;     // those of one command, and what becomes of instances past them
};

OperatorSupport operator_support(const Options& options);

// The same as a page of its own, for --supported-ops-report.
std::string operator_support_report(const Options& options);

}  // namespace npuscope
