#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "base/error.h"
#include "operators/tosa/layout.h"
#include "operators/tosa/unary.h"
#include "passes/building.h"
#include "passes/ethosu/rows.h"
#include "passes/ethosu/shared_lowerings.h"
#include "passes/from_tosa/lowerings.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

using namespace from_tosa;
using npu::Function;
using Kind = tosa::Binary::Kind;

// The operation that makes `tensor`, reshapes aside, if nothing else needs its result.
OperationRef sole_producer(const Rewriter& rewriter, TensorRef tensor) {
  while (rewriter.use_count(tensor) == 1) {
    const auto reshape = rewriter.producer<tosa::Reshape>(tensor);
    if (!reshape) {
      const OperationRef producer = rewriter.producer(tensor);
      return producer && !producer->stays_on_cpu ? producer : nullptr;
    }
    tensor = reshape->input();
  }
  return nullptr;
}

std::vector<std::int64_t> for_every_value(const Narrow& operand, const auto& function) {
  std::vector<std::int64_t> results;
  const DataType type = operand.source->element();
  results.reserve(highest_of(type) - lowest_of(type) + 1);
  for (std::int64_t stored = lowest_of(type); stored <= highest_of(type); ++stored) {
    results.push_back(function(stored));
  }
  return results;
}

// The hardware shifts one operand and scales the other, with a rounding of its own. Whether that gives TOSA's results
// depends on the very multipliers, so it is tried: on each value, and failing that on each pair of 8-bit values.
std::optional<npu::Kernel> with_operand_scaling(npu::Kernel kernel, const Narrow& a, const Narrow& b,
                                                const OutputStage& stage) {
  const bool first_is_finer = a.real() <= b.real();
  const Narrow& fine = first_is_finer ? a : b;
  const Narrow& coarse = first_is_finer ? b : a;
  const int headroom = ethosu::operand_headroom(a.source->element());
  const double gain = std::ldexp(1.0, headroom - 1) / coarse.real();
  if (coarse.real() == 0 || stage.multiplier().real() / gain >= 1 << 30) {
    return std::nullopt;
  }
  const Multiplier own = Multiplier::of(fine.real() * gain);
  OutputStage ending = stage;
  if (gain != 1) {
    ending.multipliers = {Multiplier::of(stage.multiplier().real() / gain)};
  }
  const Multiplier raised{own.value, own.shift + headroom};
  if (raised.shift > 63) {
    return std::nullopt;
  }
  const auto fine_tosa = for_every_value(fine, [&](std::int64_t x) { return fine.apply(x); });
  const auto coarse_tosa = for_every_value(coarse, [&](std::int64_t x) { return coarse.apply(x); });
  const auto fine_npu = for_every_value(
      fine, [&](std::int64_t x) { return scale((x - fine.zero) << headroom, raised, Rounding::twice); });
  const auto coarse_npu = for_every_value(coarse, [&](std::int64_t x) { return (x - coarse.zero) << (headroom - 1); });
  if (gain != 1 || fine_tosa != fine_npu || coarse_tosa != coarse_npu) {
    if (fine_tosa.size() > 256) {
      return std::nullopt;
    }
    const auto combined = [&](std::int64_t finer, std::int64_t coarser) {
      return kernel.function == Function::add ? finer + coarser : (finer - coarser) * (first_is_finer ? 1 : -1);
    };
    for (std::size_t pair = 0; pair < 65536; ++pair) {
      if (stage.apply(combined(fine_tosa[pair / 256], coarse_tosa[pair % 256])) !=
          ending.apply(combined(fine_npu[pair / 256], coarse_npu[pair % 256]))) {
        return std::nullopt;
      }
    }
  }
  kernel.operand_scaling = first_is_finer ? ethosu::OperandScaling::first : ethosu::OperandScaling::second;
  kernel.operand_multiplier = own;
  return ending.ending(kernel);
}

// An add, sub or mul of widened operands, done on the narrow ones.
TensorRef on_narrow_operands(Rewriter& rewriter, const Op<tosa::Binary>& op, const OutputStage& stage) {
  const Kind kind = op.attributes().kind;
  const std::optional<Narrow> a = narrow_origin(rewriter, op.input(0));
  const std::optional<Narrow> b = narrow_origin(rewriter, op.input(1));
  if (kind > Kind::mul || !a || !b || a->source->element() != b->source->element()) {
    return nullptr;
  }
  const bool is_scaled = !a->scalings.empty() || !b->scalings.empty();
  npu::Kernel plain{
      .function = kind == Kind::add ? Function::add : Function::sub, .input_zero = a->zero, .input2_zero = b->zero};
  if (kind == Kind::mul) {
    if (is_scaled || parameter(*op, 2) != 0) {
      return nullptr;
    }
    plain.function = Function::mul;
  }
  const std::optional<npu::Kernel> kernel =
      is_scaled ? with_operand_scaling(plain, *a, *b, stage) : stage.ending(plain);
  if (!kernel) {
    rewriter.decline({"operand-scaling", "the NPU's operand scaling would round otherwise, so the sum takes 32 bits",
                      "Scale the operands as TFLite does."});
    return nullptr;
  }
  return add_elementwise(
      rewriter, *kernel,
      {reshaped(rewriter, a->source, op.input(0)->shape()), reshaped(rewriter, b->source, op.input(1)->shape())},
      stage.type);
}

// Sums along one axis after another, of values that were only widened.
TensorRef on_narrow_terms(Rewriter& rewriter, const OperationRef& last, const OutputStage& stage) {
  const auto is_sum = [](const OperationRef& operation) {
    const auto reduce = Op<tosa::Reduce>::match(operation);
    return reduce && reduce->attributes().kind == tosa::Reduce::Kind::sum;
  };
  if (!is_sum(last)) {
    return nullptr;
  }
  TensorRef terms = last->input();
  while (rewriter.use_count(terms) == 1 && is_sum(rewriter.producer(terms))) {
    terms = rewriter.producer(terms)->input();
  }
  const std::optional<Narrow> narrow = narrow_origin(rewriter, terms);
  if (!narrow || !narrow->scalings.empty()) {
    return nullptr;
  }
  const TensorRef rows = as_rows(rewriter, reshaped(rewriter, narrow->source, terms->shape()), last->output()->shape());
  return row_sums(rewriter, rows, stage.ending({.input_zero = narrow->zero}), stage.type);
}

// The hardware's 16-bit table is TOSA's with the 7 bits of fraction rounded off.
TensorRef rounded_table(Rewriter& rewriter, const OperationRef& table, const TensorType& output) {
  if (!Op<tosa::Table>::match(table) || table->input()->element() != DataType::i16 || !table->input(1)->constant) {
    return nullptr;
  }
  return add_elementwise(rewriter, {.table = {table->constant_input(1)}}, {table->input()}, output);
}

TensorRef fused_with(Rewriter& rewriter, const OperationRef& producer, const OutputStage& stage) {
  if (is_weighted(*producer)) {
    const bool fits = is_quantized(producer->input()->element()) && !has_computed_weights(*producer) &&
                      (!stage.is_per_channel() || std::ssize(stage.multipliers) == producer->output()->shape().back());
    return fits ? add_weighted(rewriter, producer, stage) : nullptr;
  }
  // No multiplier is known to act on the way from a narrow input to 32 bits.
  if (stage.is_per_channel() || stage.type.element == DataType::i32) {
    return nullptr;
  }
  if (const auto binary = Op<tosa::Binary>::match(producer)) {
    const TensorRef result = on_narrow_operands(rewriter, *binary, stage);
    return result || !stage.multipliers.empty() ? result : add_single_kernel(rewriter, *binary, stage);
  }
  const bool rounds_once = stage.rounding == Rounding::natural || stage.multiplier().shift <= 31;
  if (stage.type.element == DataType::i16 && stage.multiplier().real() == 0x1p-7 && rounds_once) {
    if (TensorRef result = rounded_table(rewriter, producer, stage.type)) {
      return result;
    }
  }
  return on_narrow_terms(rewriter, producer, stage);
}

TensorRef fuse_rescale(Rewriter& rewriter, const Op<tosa::Rescale>& op) {
  const OperationRef producer = sole_producer(rewriter, op.input());
  const bool is_wide = op.input()->element() == DataType::i32 || op.input()->element() == DataType::i48;
  if (!producer || !is_wide || !is_plain(op) || op.output()->element() == DataType::u16) {
    return nullptr;
  }
  return fused_with(rewriter, producer, stage_of(op));
}

// A rounding shift by 7 after a 16-bit table is a rescale in all but name.
TensorRef fuse_shift(Rewriter& rewriter, const Op<tosa::Binary>& op) {
  const Tensor& shift = *op.input(1);
  if (op.attributes().kind != Kind::arithmetic_right_shift || !op.attributes().round || !shift.constant ||
      shift.size() != 1 || parameter(*op, 1) != 7) {
    return nullptr;
  }
  const TensorRef result = rounded_table(rewriter, sole_producer(rewriter, op.input()), {DataType::i16});
  return result ? rewriter.add(tosa::Cast{}, {result}, op.output()->type) : nullptr;
}

// Rescaling keeps the order of values, so their maximum or minimum can be found first, by a pool.
TensorRef reduce_first(Rewriter& rewriter, const Op<tosa::Reduce>& op) {
  const tosa::Reduce::Kind kind = op.attributes().kind;
  const auto rescale = rewriter.producer<tosa::Rescale>(op.input());
  if ((kind != tosa::Reduce::Kind::max && kind != tosa::Reduce::Kind::min) || !rescale || !is_plain(*rescale) ||
      rescale->attributes().per_channel || op.input()->element() != DataType::i32 ||
      !is_quantized(rescale->input()->element())) {
    return nullptr;
  }
  Tensors inputs = (*rescale)->inputs;
  inputs[0] = add_reduction(rewriter, inputs[0], op.attributes());
  return rewriter.add(rescale->attributes(), inputs, op.output()->type);
}

void fuse(Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
  if (!is_simple_tosa(*operation) || operation->output()->size() == 0 || operation->input()->size() == 0) {
    return;
  }
  try {
    TensorRef result;
    if (const auto rescale = Op<tosa::Rescale>::match(operation)) {
      result = fuse_rescale(rewriter, *rescale);
    } else if (const auto binary = Op<tosa::Binary>::match(operation)) {
      result = fuse_shift(rewriter, *binary);
    } else if (const auto reduce = Op<tosa::Reduce>::match(operation)) {
      result = reduce_first(rewriter, *reduce);
    }
    if (result) {
      replace_reshaped(rewriter, *operation, result);
    }
  } catch (const Unsupported& error) {
    rewriter.decline({"unusual-operands", error.cause(), ""});
  }
}

}  // namespace

Pass fuse_tosa_rescales() {
  return {.name = "fuse-tosa-rescales",
          .summary = "Makes one kernel of a TOSA convolution, sum, product or table and the rescales around it",
          .run = for_each_operation(fuse)};
}

}  // namespace npuscope::passes
