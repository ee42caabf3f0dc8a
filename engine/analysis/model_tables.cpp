#include "analysis/model_tables.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/benches.h"
#include "analysis/layer_constants.h"
#include "analysis/roles.h"
#include "analysis/watch_tensors.h"
#include "base/error.h"
#include "base/text.h"
#include "operators/npu/kernel.h"
#include "operators/tfl/softmax.h"
#include "operators/tosa/unary.h"

namespace npuscope {
namespace {

double largest_error_with_rounding(const TableCurve& curve) {
  double largest = 0;
  // The ends of each input's interval; fmax passes over what lies outside the function's domain.
  for (std::size_t i = 0; i + 1 < curve.outputs.size(); ++i) {
    const double between = curve.ideal(static_cast<double>(curve.first_input()) + static_cast<double>(i) + 0.5);
    for (const std::size_t side : {i, i + 1}) {
      if (!std::isnan(curve.ideal(static_cast<double>(curve.first_input()) + static_cast<double>(side)))) {
        largest = std::fmax(largest, std::abs(curve.real_output(curve.outputs[side]) - between));
      }
    }
  }
  return largest;
}

ModelTable measured(const OperationRef& use, const OperationRef& source, std::string layer, TableCurve curve) {
  ModelTable table{{use}, source, std::move(layer), std::move(curve)};
  table.error = table_error(table.curve);
  if (table.error) {
    const bool is_inner =
        table.curve.output_type == DataType::i32 && source && source->op.as<tfl::Softmax>() != nullptr;
    table.step = is_inner ? source->output()->scale() : table.error->output_step;
  } else {
    table.curve.meaning = {};
    // TOSA's 16-bit table has 7 bits of fraction.
    const double wide_step = use->op.as<tosa::Table>() == nullptr ? 0x1p23 : 0x1p7;
    table.step = table.curve.output_type == DataType::i32 ? wide_step : 1;
  }
  const std::set<std::int64_t> levels(table.curve.outputs.begin(), table.curve.outputs.end());
  table.levels = std::ssize(levels);
  std::int64_t below = *levels.begin();
  std::int64_t gap = 0;
  for (const std::int64_t level : levels) {
    gap = std::max(gap, level - below);
    below = level;
  }
  table.widest_gap = static_cast<double>(gap) * (table.error ? table.error->output_step : 1) / table.step;
  if (table.error) {
    const auto [lowest, highest] = std::ranges::minmax(table.error->ideal);
    table.range = std::max(highest - lowest, table.step);
    table.table_error = table.error->largest * table.error->output_step;
    table.error_with_rounding = std::max(table.table_error, largest_error_with_rounding(table.curve));
  } else {
    // Without the function, half of the widest gap is the best guess.
    table.range = std::max(static_cast<double>(*levels.rbegin() - *levels.begin()), 1.0);
    table.error_with_rounding = static_cast<double>(gap) / 2;
  }
  return table;
}

// True if one layer has used this table before.
bool add_use(std::vector<ModelTable>& tables, const OperationRef& use, const OperationRef& source,
             const TableCurve& curve) {
  const auto same = std::ranges::find_if(tables, [&](const ModelTable& table) {
    return source && table.source == source && table.curve.meaning.input_scale == curve.meaning.input_scale &&
           table.curve.outputs == curve.outputs;
  });
  if (same != tables.end()) {
    same->uses.push_back(use);
  }
  return same != tables.end();
}

// A fused kernel has several origins, and its table comes last.
OperationRef source_of(const Operation& kernel, const Sources& sources) {
  OperationRef source;
  for (const OperationRef& candidate : sources.of(kernel)) {
    if (!source || role_of(*candidate) != Role::reshape) {
      source = candidate;
    }
  }
  return source;
}

// Names the table that `table` has swallowed, whose own coarseness is usually the cause of its error.
void add_inner(std::span<const Stage> stages, const Sources& sources, ModelTable& table) {
  const auto stage = std::ranges::find(stages, "collapse-tables", &Stage::pass);
  for (const Rewrite& rewrite : stage == stages.end() ? std::span<const Rewrite>() : stage->record.rewrites) {
    const std::vector<int>& origins = table.uses.front()->origins;
    const auto is_part = [&](int origin) { return std::ranges::count(origins, origin) > 0; };
    const OperationRef& first = rewrite.removed.front();
    if (!std::ranges::all_of(rewrite.added.back()->origins, is_part)) {
      continue;
    }
    const std::optional<TableCurve> curve = curve_of(*first);
    const std::optional<TableCurve> whole = curve_of(*rewrite.added.back());
    if (curve && curve->is_known() && whole && whole->outputs == table.curve.outputs) {
      const ModelTable inner = measured(first, nullptr, {}, *curve);
      table.inner = {curve->meaning.function, inner.levels, inner.widest_gap};
      const OperationRef source = source_of(*first, sources);
      if (source && source != table.source) {
        table.layer = title_of({source}) + " + " + table.layer;
      }
      return;
    }
  }
}

// True for a tosa.table that does all the work of the operator that it came from.
bool is_whole_of(const Operation& source, const Operation& table) {
  return table.op.as<tosa::Table>() != nullptr && role_of(source) == Role::table &&
         table.input()->id == source.input()->id && table.output()->id == source.output()->id;
}

// Every compiler gives a softmax the same tables, so ours say what they mean.
std::optional<npu::TableMeaning> meaning_in_softmax(const Operation& softmax, const TableCurve& loaded) {
  const Tensor& input = *softmax.input();
  if (!is_quantized(input.element()) || input.type.quantization.empty()) {
    return std::nullopt;
  }
  const auto rises = [](const TableCurve& curve) { return curve.outputs.back() > curve.outputs.front(); };
  for (const OperationRef& stage : lower_on_bench(SoftmaxBench::like(softmax), 2).lowered) {
    const std::optional<TableCurve> own = curve_of(*stage);
    if (own && own->output_type == loaded.output_type && rises(*own) == rises(loaded)) {
      return own->meaning;
    }
  }
  return std::nullopt;
}

// For a table that ends a layer whose last operators are a sigmoid, and its product with its own input.
std::optional<npu::TableMeaning> meaning_as_gate(const Operations& sources, DataType output) {
  if (sources.size() < 2 || sources.back()->op.title() != "tfl.mul") {
    return std::nullopt;
  }
  const Operation& sigmoid = *sources[sources.size() - 2];
  const Tensor& product = *sources.back()->output();
  std::optional<npu::TableMeaning> meaning = meaning_as(sigmoid, output);
  if (!meaning || meaning->function != "sigmoid" || product.type.quantization.empty() ||
      !std::ranges::is_permutation(sources.back()->inputs, Tensors{sigmoid.input(), sigmoid.output()})) {
    return std::nullopt;
  }
  return npu::TableMeaning{"x·sigmoid(x)", 0, meaning->input_scale, meaning->input_zero, product.scale(),
                           product.zero()};
}

// A table stands for an operator only if nothing else that the layer does could be folded into it.
std::optional<npu::TableMeaning> meaning_in(const Operation& layer, const LayerLabel& label, const TableCurve& curve) {
  const Operations& sources = label.operations;
  if (sources.back()->op.as<tfl::Softmax>() != nullptr && role_of(layer) != Role::table) {
    return meaning_in_softmax(*sources.back(), curve);
  }
  if (std::optional<npu::TableMeaning> gate = meaning_as_gate(sources, curve.output_type);
      gate && label.writes_result) {
    return gate;
  }
  const bool is_alone = role_of(layer) == Role::table
                            ? sources.size() == 1
                            : sources.size() == 2 && role_of(*sources[0]) == role_of(layer) && !curve.is_built_in;
  return label.writes_result && is_alone ? meaning_as(*sources.back(), curve.output_type) : std::nullopt;
}

// The tensor that holds the table's inputs. Inside a kernel there is none, so a twin without the table is added.
TensorRef looked_up_by(const ModelTable& table, const OperationRef& use, Module& module) {
  if (use->op.as<tosa::Table>() != nullptr) {
    return use->input();
  }
  const auto* kernel = use->op.as<npu::Kernel>();
  if (kernel == nullptr) {
    const bool is_whole = table.error && table.source && role_of(*table.source) == Role::table &&
                          table.source->input()->element() == table.curve.input_type &&
                          table.source->input()->scale() == table.curve.meaning.input_scale;
    return is_whole ? table.source->input() : nullptr;
  }
  if (table.curve.is_built_in) {
    return kernel->is_pointwise() && use->input()->element() == DataType::i16 ? use->input() : nullptr;
  }
  npu::Kernel bare = *kernel;
  bare.table = {};
  Operation twin = *use;
  twin.op = bare;
  twin.id = module.next_operation_id++;
  const TensorRef index =
      share(Tensor{.id = module.next_tensor_id++, .type = {table.curve.input_type, use->output()->shape()}});
  twin.outputs = {index};
  Operations& operations = module.graphs.front().operations;
  operations.insert(std::ranges::find(operations, use), share(std::move(twin)));
  return index;
}

void summarize_use(const ModelTable& table, TableUse& use) {
  std::set<std::int64_t> levels;
  for (std::size_t i = 0; i < use.counts.size(); ++i) {
    if (use.counts[i] > 0) {
      levels.insert(table.curve.outputs[i]);
      const double error = table.error ? std::abs(table.error->actual[i] - table.error->ideal[i]) : 0;
      use.lookups += use.counts[i];
      use.largest = std::max(use.largest, error);
      use.mean += error * static_cast<double>(use.counts[i]);
    }
  }
  use.levels = std::ssize(levels);
  use.mean /= static_cast<double>(std::max<std::int64_t>(use.lookups, 1));
}

}  // namespace

std::string InnerTable::text() const {
  return fmt::format("the {} inside reaches {}, at most {:.4g} steps apart", printable(function),
                     count_of(levels, "distinct output"), widest_gap);
}

std::string coarsest_inner_text(const std::vector<ModelTable>& tables) {
  const auto gap = [](const ModelTable& table) { return table.inner ? table.inner->widest_gap : 0; };
  if (std::ranges::count_if(tables, [](const ModelTable& table) { return table.inner.has_value(); }) < 2) {
    return {};
  }
  const ModelTable& coarsest = *std::ranges::max_element(tables, {}, gap);
  return fmt::format("The coarsest inner function is in {}: {}.", coarsest.layer,
                     coarsest.inner.value_or(InnerTable()).text());
}

const Module& lowered_module(std::span<const Stage> stages) {
  const auto planned =
      std::ranges::find_if(stages.subspan(1), [](const Stage& stage) { return stage.step.plan != nullptr; });
  return std::prev(planned)->step.module;
}

std::vector<ModelTable> model_tables(std::span<const Stage> stages, const Progress& progress) {
  const Sources sources(stages.front().step.module.main());
  std::vector<ModelTable> tables;
  for (const OperationRef& kernel : lowered_module(stages).main().operations) {
    progress.stop_if_asked();
    if (std::optional<TableCurve> curve = curve_of(*kernel)) {
      const OperationRef source = source_of(*kernel, sources);
      if (source && is_whole_of(*source, *kernel)) {
        curve->meaning = meaning_as(*source, curve->output_type).value_or(curve->meaning);
      }
      if (!add_use(tables, kernel, source, *curve)) {
        tables.push_back(measured(kernel, source, source ? layer_name({source}) : kernel->label(), std::move(*curve)));
        add_inner(stages, sources, tables.back());
      }
    }
  }
  std::ranges::stable_sort(tables, std::greater(), &ModelTable::loss);
  return tables;
}

std::optional<ModelTable> table_of_layer(const Dataflow& flow, const std::vector<LayerLabel>& labels,
                                         std::size_t layer) {
  const Layer& own = flow.layers[layer];
  if (own.pieces.empty()) {
    return std::nullopt;
  }
  const ethosu::Arithmetic& arithmetic = flow.kernel(own, own.pieces.front()).arithmetic;
  const bool is_built_in =
      arithmetic.activation == ethosu::Activation::tanh || arithmetic.activation == ethosu::Activation::sigmoid;
  if (!own.table && !is_built_in) {
    return std::nullopt;
  }
  return at(flow.label(layer), [&] {
    const std::vector<std::int64_t> entries = table_of(flow, own);
    require(is_built_in || entries.size() == 256 || entries.size() == 513, "its table has {} entries", entries.size());
    TableCurve curve = is_built_in ? curve_of_built_in(arithmetic) : curve_of(entries, arithmetic.output_type);
    const OperationRef& use = flow.graph.operations[layer];
    if (labels.empty() || labels[layer].operations.empty()) {
      return measured(use, nullptr, flow.label(layer), std::move(curve));
    }
    curve.meaning = meaning_in(*use, labels[layer], curve).value_or(curve.meaning);
    const OperationRef& source = labels[layer].operations.back();
    return measured(use, source, layer_name({source}), std::move(curve));
  });
}

std::vector<ModelTable> model_tables(const Dataflow& flow, const std::vector<LayerLabel>& labels,
                                     const Progress& progress) {
  std::vector<ModelTable> tables;
  for (std::size_t layer = 0; layer < flow.layers.size(); ++layer) {
    progress.stop_if_asked();
    std::optional<ModelTable> table = table_of_layer(flow, labels, layer);
    if (table && !add_use(tables, table->uses.front(), table->source, table->curve)) {
      tables.push_back(std::move(*table));
    }
  }
  std::ranges::stable_sort(tables, std::greater(), &ModelTable::loss);
  return tables;
}

std::vector<TableUse> table_uses(const Module& module, const std::vector<ModelTable>& tables,
                                 const std::vector<std::vector<ArrayRef>>& frames, const Progress& progress) {
  Module probed = module;
  Tensors watched;
  std::vector<std::size_t> owners;
  std::vector<TableUse> uses(tables.size());
  for (std::size_t table = 0; table < tables.size(); ++table) {
    for (const OperationRef& use : tables[table].uses) {
      const TensorRef tensor = looked_up_by(tables[table], use, probed);
      // Several layers of a compiled file may share one operator of its source.
      if (tensor && (watched.empty() || watched.back() != tensor || owners.back() != table)) {
        watched.push_back(tensor);
        owners.push_back(table);
        uses[table].counts.resize(tables[table].curve.outputs.size());
      }
    }
  }
  const auto count = [&](const std::vector<ArrayRef>& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::int64_t first = tables[owners[i]].curve.first_input();
      for (const std::int32_t value : values[i]->as<std::int32_t>()) {
        ++uses[owners[i]].counts.at(value - first);
      }
    }
  };
  watch_tensors(std::move(probed), watched, frames, count, progress);
  for (std::size_t table = 0; table < tables.size(); ++table) {
    summarize_use(tables[table], uses[table]);
  }
  return uses;
}

std::string table_csv(const ModelTable& table, const TableUse& use) {
  std::string text = fmt::format("input,output{}{}\n",
                                 table.error ? ",real_input,real_output,float_output,error_steps,error_real" : "",
                                 use.counts.empty() ? "" : ",lookups");
  for (std::int64_t i = 0; i < std::ssize(table.curve.outputs); ++i) {
    text += fmt::format("{},{}", table.curve.first_input() + i, table.curve.outputs[i]);
    if (const std::optional<TableError>& error = table.error) {
      const double real = error->actual[i] - error->ideal[i];
      text += fmt::format(",{:.10g},{:.10g},{:.10g},{:.6g},{:.6g}", error->input[i], error->actual[i], error->ideal[i],
                          real / table.step, real);
    }
    text += use.counts.empty() ? "\n" : fmt::format(",{}\n", use.counts[i]);
  }
  return text;
}

}  // namespace npuscope
