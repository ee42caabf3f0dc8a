#include "window/views/accuracy_view.h"

#include <QFileInfo>
#include <QHeaderView>
#include <QLineEdit>
#include <QSplitter>
#include <algorithm>
#include <numeric>

#include "analysis/compare.h"
#include "base/text.h"
#include "window/widgets/buttons.h"
#include "window/widgets/colours.h"
#include "window/widgets/file_dialogs.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

constexpr int tick_milliseconds = 100;
constexpr std::size_t notes_shown = 2;

QString measuring() { return AccuracyView::tr("Running samples"); }
QString reading() { return AccuracyView::tr("Reading a sample"); }
QString percent(double share) { return QString::number(100 * share, 'f', 2) + "%"; }

Contender as_read(const Session& session) { return Contender::of(session.name(), session.stages().front().step); }

std::vector<Contender> contenders_of(const Compilation& open, const CompilationRef& baseline) {
  std::vector<const Session*> files{&open.session};
  // A pinned compilation is no other file.
  if (baseline && baseline->session.name() != open.session.name()) {
    files.push_back(&baseline->session);
  }
  const auto is_quantised = [](const Session* file) { return as_read(*file).kind == ModelKind::quantised; };
  if (open.source && std::ranges::none_of(files, is_quantised)) {
    files.push_back(&*open.source);
  }
  std::vector<Contender> models;
  models.reserve(files.size() + 1);
  for (const Session* file : files) {
    models.push_back(as_read(*file));
  }
  // Beside a second source, it would be held to that one too.
  if (is_quantised(&open.session) && open.has_run_all() && std::ranges::count_if(files, is_quantised) == 1) {
    models.insert(models.begin() + 1, Contender::of(open.session.name(), open.stages()));
  }
  return models;
}

// Naming a compiled file's layers changes nothing that was measured.
bool is_same_model(const CompilationRef& first, const CompilationRef& second) {
  return first == second || (first && second && first->flow &&
                             first->stages().front().step.program == second->stages().front().step.program);
}

QString model_cell(const Accuracy& result, std::size_t model, int column) {
  if (column == 0) {
    return to_qt(result.title(model)) + ": " + QFileInfo(to_qt(result.models[model].name)).fileName() +
           (result.models[model].stages.empty() ? "" : AccuracyView::tr(", by npuscope"));
  }
  if (column == 1) {
    return result.correct.empty() ? "–" : to_qt(result.share_text(result.correct[model]));
  }
  const auto pair = std::ranges::find(result.pairs, model, &ModelPair::second);
  if (pair == result.pairs.end() || pair->outputs.empty()) {
    return "–";
  }
  if (column == 2) {
    return result.classes == 0 ? "–" : to_qt(result.share_text(pair->same_class));
  }
  QStringList errors;
  for (const ErrorTotals& output : pair->outputs) {
    errors << percent(output.relative());
  }
  return errors.join(", ");
}

QString layer_cell(const Accuracy& result, const LayerError& layer, int column) {
  const double step = step_of(layer.tensor->type);
  const auto in_steps = [&](double error) { return step > 0 ? QString::number(error / step, 'f', 2) : QString("–"); };
  switch (column) {
    case 0: return to_qt(layer.title());
    case 1: return to_qt(abbreviated(result.samples->key(layer.error.worst_sample), 24));
    case 2: return percent(layer.error.relative());
    case 3: return in_steps(layer.error.all.rms());
    default: return in_steps(layer.error.all.largest);
  }
}

Inputs inputs_of(const DataSet& samples, std::size_t sample, const Graph& graph) {
  Inputs inputs{.given = frames_for(samples, samples.read(sample), graph.inputs),
                .description = AccuracyView::tr("sample %1").arg(to_qt(printable(samples.key(sample))))};
  inputs.frame = inputs.given.size() - 1;
  // A workspace file can name the sample only if the files alone give these values again.
  if (!samples.files().pixel_range &&
      std::ranges::equal(samples.inputs(), graph.inputs, {}, &Tensor::type, &Tensor::type)) {
    for (const std::filesystem::path& path : samples.paths(sample)) {
      inputs.paths << QFile::decodeName(path.c_str());
    }
  }
  return inputs;
}

Selection selection_of(const Graph& graph, int tensor) {
  for (const OperationRef& operation : graph.operations) {
    if (const auto found = std::ranges::find(operation->outputs, tensor, &Tensor::id);
        found != operation->outputs.end()) {
      return {operation, *found};
    }
  }
  return {};
}

// The last layer of a compiled file that does the work of the source's operator.
Selection selection_for(const Compilation& file, const Operation& source) {
  for (std::size_t layer = file.labels.size(); layer-- > 0;) {
    if (std::ranges::count(file.labels[layer].operations, source.id, &Operation::id) > 0) {
      return {file.graph(0).operations[layer]};
    }
  }
  return {};
}

}  // namespace

AccuracyView::AccuracyView(Workspace& workspace)
    : View("accuracy", workspace), summary_(plain_label("accuracy_summary")), notes_(plain_label("accuracy_notes")) {
  content().setSpacing(4);
  add_controls();
  add_results();
  content().addStretch();
  ticks_.setInterval(tick_milliseconds);
  connect(&ticks_, &QTimer::timeout, this, &AccuracyView::show_count);
  connect(&workspace, &Workspace::opened, this, [this] { use_data_set({}, {}, {}); });
}

void AccuracyView::add_controls() {
  auto* row = new QHBoxLayout;
  const auto use_inputs = [this](const QStringList& paths) { use_data_set(paths, {}, range_text_); };
  add_button(*row, "accuracy_folder", tr("Folder…"),
             tr("Samples as .npy, raw bytes or pictures. For several inputs, a subfolder for each sample."),
             [=, this] { ask_for_folder(*this, workspace(), tr("A Folder of Samples"), use_inputs); });
  add_button(*row, "accuracy_stack", tr("Array…"), tr("For each input, one .npy with the samples along its first axis"),
             [=, this] {
               ask_to_open(*this, workspace(), tr("Samples: One File for Each Input, in the Model's Order"),
                           {tr("Arrays (*.npy)")}, true, use_inputs);
             });
  add_button(*row, "accuracy_labels", tr("Labels…"),
             tr("A class on each line, or a name and a class. For subfolders, the classes' names in order."), [this] {
               ask_to_open(*this, workspace(), tr("Labels"), {tr("Labels (*.txt *.csv *.tsv *.npy)")}, false,
                           [this](const QStringList& paths) { use_data_set(inputs_, paths.front(), range_text_); });
             });
  forget_labels_ = add_button(*row, "accuracy_no_labels", tr("No Labels"), tr("Go on without the labels' file"),
                              [this] { use_data_set(inputs_, {}, range_text_); });
  row->addWidget(new QLabel(tr("Pixel range")));
  row->addWidget(range_);
  range_->setObjectName("accuracy_range");
  range_->setEditable(true);
  range_->addItems({"", "0,1", "-1,1", "0,255", "imagenet"});
  range_->lineEdit()->setPlaceholderText(tr("guessed"));
  range_->setToolTip(tr("What black and white become. Left empty, it is guessed from the input's scale."));
  const auto use_range = [this] {
    if (const QString text = range_->currentText().remove(' '); text != range_text_) {
      use_data_set(inputs_, labels_, text);
    }
  };
  connect(range_, &QComboBox::activated, this, use_range);
  connect(range_->lineEdit(), &QLineEdit::editingFinished, this, use_range);
  again_ = add_button(*row, "accuracy_again", tr("Run Again"), tr("Reads the files again"), [this] { restart(); });
  departure_ =
      add_button(*row, "accuracy_departure", tr("First Difference"), tr("Opens that sample in Values"), [this] {
        const Departure departure = result_->departure.value_or(Departure());
        const OperationRef& layer = departure.operation;
        open_sample(departure.sample, layer, layer && !layer->outputs.empty() ? layer->output() : nullptr, nullptr);
      });
  row->addStretch();
  content().addLayout(row);
  content().addWidget(summary_);

  auto* progress = new QHBoxLayout(running_);
  progress->setContentsMargins({});
  progress->addWidget(bar_, 1);
  bar_->setObjectName("accuracy_progress");
  bar_->setFormat(tr("%v of %m samples"));
  add_button(*progress, "accuracy_cancel", tr("Cancel"), {}, [this] {
    workspace().background().abandon(measuring());
    show_state(tr("Cancelled."), false);
  });
  content().addWidget(running_);
}

void AccuracyView::add_results() {
  auto* halves = new QSplitter(Qt::Vertical);
  halves->addWidget(plot_);
  halves->addWidget(layers_);
  halves->setSizes({1150, 850});
  layer_results_ = halves;
  auto* column = new QVBoxLayout(results_);
  column->setContentsMargins({});
  column->setSpacing(4);
  column->addWidget(models_);
  column->addWidget(halves, 1000);
  column->addWidget(notes_);
  column->addStretch(1);
  content().addWidget(results_, 1);
  models_->setSelectionMode(QAbstractItemView::NoSelection);
  layers_->setSelectionBehavior(QAbstractItemView::SelectRows);
  layers_->setSelectionMode(QAbstractItemView::SingleSelection);
  plot_->use_whole_x_ticks();
  plot_->set_labels(tr("Operator, by its index in the model"), tr("RMS error (%)"));
  connect(plot_, &Plot::point_clicked, this, [this](std::size_t point) { open_layer(plotted_.at(point)); });
  for (const auto signal : {&Grid::clicked, &Grid::activated}) {
    connect(layers_, signal, this, [this](const QModelIndex& index) { open_layer(index.row()); });
  }
}

void AccuracyView::use_data_set(const QStringList& inputs, const QString& labels, const QString& pixel_range) {
  inputs_ = inputs;
  labels_ = labels;
  range_text_ = pixel_range;
  range_->setCurrentText(pixel_range);
  workspace().note_files("samples", inputs + QStringList(labels));
  restart();
}

void AccuracyView::restart() {
  workspace().background().abandon(measuring());
  measured_ = nullptr;
  if (isVisible() && workspace().compilation()) {
    follow();
  }
}

void AccuracyView::follow() {
  if (inputs_.empty()) {
    show_state(tr("Choose a folder of samples, and labels if you have them. Each sample runs through the float, the "
                  "quantised and the compiled model, to show their accuracy and the layers that lose it.\n\n"
                  "To bring in your trained float model, or Vela's compilation, choose it in the Compare tab."),
               false);
  } else if (!is_same_model(measured_, workspace().compilation()) || baseline_ != workspace().baseline()) {
    if (workspace().is_compiling()) {
      workspace().background().abandon(measuring());
      measured_ = nullptr;
      show_state(tr("Waiting for the compilation…"), false);
    } else {
      start();
    }
  }
}

void AccuracyView::start() {
  measured_ = workspace().compilation();
  baseline_ = workspace().baseline();
  count_ = std::make_shared<Count>();
  DataSetFiles files{.labels = native(labels_)};
  std::ranges::transform(inputs_, std::back_inserter(files.inputs), native);
  auto work = [this, files, range = range_text_.toStdString(), model = measured_, baseline = baseline_,
               count = count_](const Progress& progress) mutable {
    if (!range.empty()) {
      files.pixel_range = image::Range::parse(range);
    }
    const Progress counting{progress.stop, [&](std::string_view activity, std::size_t done, std::size_t total) {
                              count->total = total;
                              count->done = done;
                              progress.report(activity, done, total);
                            }};
    return [this, result = std::make_shared<const Accuracy>(
                      measure_accuracy(contenders_of(*model, baseline), files, counting))] {
      show_state({}, false);
      result_ = result;
      show_result();
    };
  };
  show_state(tr("Running %1…").arg(inputs_.join(", ")), true);
  workspace().background().start(measuring(), work, [this](const QString& why) { show_state(why, false); });
}

void AccuracyView::show_state(const QString& text, bool is_running) {
  result_ = nullptr;
  summary_->setText(text);
  results_->hide();
  departure_->hide();
  running_->setVisible(is_running);
  forget_labels_->setVisible(!labels_.isEmpty());
  again_->setEnabled(!inputs_.empty() && !is_running);
  if (is_running) {
    ticks_.start();
    show_count();
  } else {
    ticks_.stop();
  }
}

void AccuracyView::show_count() {
  bar_->setMaximum(static_cast<int>(count_->total));
  bar_->setValue(static_cast<int>(count_->done));
}

void AccuracyView::show_result() {
  const Accuracy& result = *result_;
  QString source = QFileInfo(inputs_.front().endsWith('/') ? inputs_.front().chopped(1) : inputs_.front()).fileName();
  if (!labels_.isEmpty()) {
    source = tr("%1 with %2").arg(source, QFileInfo(labels_).fileName());
  }
  QString verdict = to_qt(result.verdict());
  if (!measured_->has_run_all()) {
    verdict += tr(" The compilation did not finish, so it is left out.");
  }
  summary_->setText((source + ": " + to_qt(result.headline()) + " " + verdict.trimmed()).trimmed());
  departure_->setVisible(result.departure.has_value());

  QStringList notes;
  for (const std::string& note : result.notes) {
    notes << tr("Note: %1.").arg(to_qt(note));
  }
  notes_->setToolTip(plain_tooltip(notes.join('\n')));
  const QString more = result.notes.size() > notes_shown ? tr(" Point here for all %1 notes.").arg(notes.size()) : "";
  notes_->setText((to_qt(result.float_remark()) + " " + notes.mid(0, notes_shown).join(' ') + more).trimmed());

  const QStringList titles{tr("Model"), tr("Top-1 accuracy"), tr("Same class as the first"), tr("Output error")};
  const auto rows = static_cast<int>(result.models.size());
  models_->set_content({.rows = rows,
                        .columns = static_cast<int>(titles.size()),
                        .cell = [all = result_](int row, int column) { return model_cell(*all, row, column); },
                        .column_title = [titles](int column) { return titles[column]; },
                        .text_columns = 1});
  models_->fit_as_list();
  models_->setFixedHeight(models_->horizontalHeader()->sizeHint().height() +
                          rows * models_->verticalHeader()->defaultSectionSize() + 2 * models_->frameWidth());
  show_layers();
  results_->show();
}

void AccuracyView::show_layers() {
  const std::vector<LayerError>& layers = result_->layers;
  layer_results_->setVisible(!layers.empty());
  plotted_.resize(layers.size());
  std::iota(plotted_.begin(), plotted_.end(), 0);
  std::ranges::stable_sort(plotted_, {}, [&](std::size_t layer) { return layers[layer].operation->id; });
  Plot::Curve worst{tr("the worst sample: click to open it"), colours::orange, Plot::Style::spikes};
  Plot::Curve all{tr("all samples (rings)"), colours::blue, Plot::Style::rings};
  for (const std::size_t layer : plotted_) {
    worst.x.push_back(layers[layer].operation->id);
    worst.y.push_back(100 * layers[layer].error.worst_relative());
    all.y.push_back(100 * layers[layer].error.relative());
  }
  all.x = worst.x;
  plot_->set_curves({std::move(worst), std::move(all)});

  const QStringList titles{tr("Layer against float, worst first"), tr("Worst sample"), tr("Error"), tr("RMS steps"),
                           tr("Most steps")};
  layers_->set_content(
      {.rows = static_cast<int>(layers.size()),
       .columns = static_cast<int>(titles.size()),
       .cell = [result = result_](int row, int column) { return layer_cell(*result, result->layers[row], column); },
       .column_title = [titles](int column) { return titles[column]; },
       .text_columns = 2});
  layers_->fit_as_list();
}

void AccuracyView::open_layer(std::size_t layer) {
  if (result_ && layer < result_->layers.size()) {
    layers_->show_row(static_cast<int>(layer));
    const LayerError& chosen = result_->layers[layer];
    open_sample(chosen.error.worst_sample, chosen.operation, chosen.tensor, chosen.float_tensor);
  }
}

void AccuracyView::open_sample(std::size_t sample, const OperationRef& layer, const TensorRef& tensor,
                               const TensorRef& in_float) {
  const auto work = [=, this, samples = result_->samples, open = workspace().compilation(),
                     baseline = baseline_](const Progress& progress) {
    const Inputs inputs = inputs_of(*samples, sample, open->graph(0));
    CompilationRef shown = open;
    Selection selection;
    if (layer && open->flow) {
      if (!open->source && baseline && !baseline->flow) {
        shown = labelled(*open, baseline->session,
                         compare_files(baseline->as_given(), open->as_given(), inputs.given, progress).labels);
      }
      selection = selection_for(*shown, *layer);
    } else if (tensor) {
      const bool is_float = in_float && as_read(open->session).kind == ModelKind::trained_float;
      selection = selection_of(open->graph(0), (is_float ? in_float : tensor)->id);
    }
    return [this, open, shown, inputs, selection] {
      if (workspace().compilation() != open) {
        return;
      }
      if (shown != open) {
        workspace().adopt(shown);
      }
      workspace().go_to_step(0);
      workspace().use_inputs(inputs);
      workspace().select(selection);
      Q_EMIT workspace().view_wanted("values");
    };
  };
  workspace().background().start(
      reading(), work,
      [this](const QString& why) { Q_EMIT workspace().failed(tr("The sample cannot be opened."), why); }, [] {});
}

}  // namespace npuscope::window
