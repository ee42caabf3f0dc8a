#pragma once

#include <QString>
#include <vector>

#include "analysis/model_tables.h"
#include "window/widgets/plot.h"

// The words and the curves that show one table. `use` may be empty.
namespace npuscope::window {

QString table_summary(const ModelTable& table);
// `data` says what the model was run on.
QString use_summary(const ModelTable& table, const TableUse& use, const QString& data);

std::vector<Plot::Curve> output_curves(const ModelTable& table, const TableUse& use);
// In multiples of `unit`, a real size. The table's meaning must be known.
std::vector<Plot::Curve> error_curves(const ModelTable& table, double unit, bool with_rounding);
// Leaves out the inputs at either end over which the table is flat.
std::vector<Plot::Curve> steep_part(const ModelTable& table, std::vector<Plot::Curve> curves);

}  // namespace npuscope::window
