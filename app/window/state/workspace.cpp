#include "window/state/workspace.h"

#include <QFile>
#include <QFileInfo>

#include "analysis/provenance.h"
#include "base/error.h"
#include "base/text.h"
#include "window/state/saving.h"
#include "window/widgets/plain_text.h"

// A resource in a library has to be asked for, and from outside any namespace.
static void link_resources() { Q_INIT_RESOURCE(bundled); }

namespace npuscope::window {
namespace {

// Above this, verifying takes seconds, and is left to the user.
constexpr std::int64_t most_cycles_verified_unasked = 2'000'000;

QString compiling() { return Workspace::tr("Compiling"); }
QString reloading() { return Workspace::tr("Reloading"); }
QString verifying() { return Workspace::tr("Verifying"); }
QString reading_inputs() { return Workspace::tr("Reading inputs"); }

Session read_session(const QString& path, const Options& options) {
  if (!path.startsWith(":/")) {
    return Session::open(native(path), options);
  }
  QFile file(path);
  require(file.open(QIODevice::ReadOnly), "the example {} is missing from this build",
          printable(path.mid(2).toStdString()));
  const QByteArray bytes = file.readAll();
  return {QFileInfo(path).baseName().toStdString(), Bytes(bytes.begin(), bytes.end()), options};
}

bool is_verified_unasked(const Compilation& model) {
  return model.stages().size() > 1 && model.summary && model.summary->cycles <= most_cycles_verified_unasked;
}

bool have_same_types(const Tensors& first, const Tensors& second) {
  return std::ranges::equal(first, second, {}, &Tensor::type, &Tensor::type);
}

Options within(const Budget& budget, Options options) {
  options.max_sram = budget.sram;
  return options;
}

}  // namespace

Workspace::Workspace(Options options)
    : first_options_(std::move(options)), budget_{first_options_.max_sram}, inputs_(Inputs::seeded()) {
  link_resources();
  // A budget whose compilation failed or was cancelled must not stay on show.
  connect(
      &background_, &Background::activities_changed, this,
      [this] {
        if (!is_compiling() && budget_.sram != this->options().max_sram) {
          set_budget({this->options().max_sram, budget_.flash});
        }
      },
      Qt::QueuedConnection);
}

void Workspace::run(const QString& activity, const QString& failure, Background::Work work) {
  background_.start(
      activity, std::move(work), [this, failure](const QString& why) { Q_EMIT failed(failure, why); }, [] {});
}

bool Workspace::is_compiling() const {
  return background_.is_running(compiling()) || background_.is_running(reloading());
}

void Workspace::open_with(const QString& path, const Options& options) {
  run(tr("Opening"), tr("The model cannot be opened."), [this, path, options](const Progress&) {
    // The imported graph is shown at once, while the passes run.
    return [this, path, imported = analysed(read_session(path, options))] {
      background_.abandon_all();
      path_ = path;
      position_ = {};
      selection_ = {};
      inputs_ = Inputs::seeded();
      baseline_ = nullptr;
      budget_.sram = imported->session.options().max_sram;
      compilation_ = imported;
      scene_ = scene_at(compilation_, position_);
      if (!imported->has_run_all()) {
        compile_for(this->options());
      }
      Q_EMIT opened();
      adopt(imported);
    };
  });
}

void Workspace::reload() { compile(wanted_options(), true, tr("The model cannot be read again.")); }

void Workspace::compile_for(const Options& options) {
  // A reload that this takes the place of has not happened yet.
  compile(options, background_.is_running(reloading()), tr("The model cannot be compiled for that target."));
}

void Workspace::compile(const Options& options, bool reads_file, const QString& failure) {
  wanted_options_ = within(budget_, options);
  const auto work = [this, options = wanted_options_, reads_file, path = path_,
                     previous = compilation_](const Progress& progress) {
    CompilationRef result =
        compiled(reads_file ? read_session(path, options) : previous->session.with(options), progress);
    if (previous->source && !reads_file) {
      result = labelled(*result, *previous->source, previous->labels);
    }
    return [this, result] { adopt(result); };
  };
  run(reads_file ? reloading() : compiling(), failure, work);
  if (reads_file) {
    background_.abandon(compiling());
  }
}

void Workspace::adopt(CompilationRef compilation) {
  CompilationRef previous = std::exchange(compilation_, std::move(compilation));
  if (!have_same_types(compilation_->graph(0).inputs, previous->graph(0).inputs)) {
    inputs_ = Inputs::seeded();
  }
  const std::span<const Stage> stages = compilation_->stages();
  const auto same_pass = std::ranges::find(stages, previous->stages()[step()].pass, &Stage::pass);
  position_ = {same_pass == stages.end() ? std::min(step(), stages.size() - 1) : same_pass - stages.begin()};
  scene_ = scene_at(compilation_, position_);
  if (const OperationRef& selected = selection_.operation) {
    // Only imported operators, and a compiled file's layers, have the same ids in every compilation.
    const Operations& imported = compilation_->graph(0).operations;
    const std::vector<int> ids = compilation_->flow ? std::vector{selected->id} : selected->origins;
    const auto source = std::ranges::find_first_of(imported, ids, {}, &Operation::id);
    selection_ = {source == imported.end() ? nullptr : counterpart(*scene_.after, **source)};
  }
  selection_ = {selection_.operation};
  verification_.reset();
  background_.abandon(verifying());
  if (is_verified_unasked(*compilation_)) {
    verify(true);
  }
  Q_EMIT compilation_changed();
  // Freeing every step of a large model takes longer than a frame.
  background_.start_unseen([previous = std::move(previous)] {});
}

void Workspace::load_inputs(const QStringList& paths) {
  run(reading_inputs(), tr("The inputs cannot be used."), [this, paths, model = compilation_](const Progress&) {
    return [this, loaded = Inputs::read(paths, model->graph(0))] { use_inputs(loaded); };
  });
}

void Workspace::use_inputs(Inputs inputs) {
  if (inputs == inputs_) {
    return;
  }
  const bool has_other_values = inputs.given != inputs_.given || inputs.seed != inputs_.seed;
  inputs_ = std::move(inputs);
  if (has_other_values && compilation_) {
    // A verdict holds for the inputs that it was reached on.
    background_.abandon(verifying());
    verification_.reset();
    Q_EMIT verified(true);
    if (is_verified_unasked(*compilation_)) {
      verify(true);
    }
  }
  Q_EMIT inputs_changed();
}

void Workspace::load_baseline(const QString& path) {
  run(tr("Opening the baseline"), tr("The baseline cannot be opened."),
      [this, path, wanted = options()](const Progress& progress) {
        return [this, result = compiled(read_session(path, wanted), progress)] { set_baseline(result); };
      });
}

void Workspace::set_baseline(CompilationRef baseline) {
  baseline_ = std::move(baseline);
  Q_EMIT baseline_changed();
}

void Workspace::set_budget(const Budget& budget) {
  if (budget == budget_) {
    return;
  }
  const bool has_other_sram = std::exchange(budget_, budget).sram != budget.sram;
  if (!compilation_) {
    first_options_.max_sram = budget.sram;
  } else if (has_other_sram && (budget.sram != options().max_sram || is_compiling())) {
    compile_for(wanted_options());
  }
  Q_EMIT budget_changed();
}

void Workspace::verify(bool quietly) {
  const auto work = [this, quietly, model = compilation_, inputs = inputs_](const Progress& progress) {
    return [this, quietly,
            result = npuscope::verify(model->stages(), inputs.frames_to_verify(model->graph(0)), progress)] {
      verification_ = result;
      Q_EMIT verified(quietly);
    };
  };
  if (quietly) {
    background_.start(verifying(), work, [](const QString& /*why*/) {});
  } else {
    run(verifying(), tr("The model cannot be verified."), work);
  }
}

QString Workspace::name_with(const QString& ending) const { return QFileInfo(path_).completeBaseName() + ending; }

QStringList Workspace::files_read() const {
  QStringList paths = QStringList(path_) + inputs_.paths;
  for (const auto& [purpose, noted] : noted_files_) {
    paths << noted;
  }
  for (const Compilation* model : {compilation_.get(), baseline_.get()}) {
    if (model == nullptr) {
      continue;
    }
    const Options& own = model->session.options();
    for (const std::vector<std::string>& names : {own.config_files, own.plugins}) {
      std::ranges::transform(names, std::back_inserter(paths), to_qt);
    }
    // A bundled example has a name, and no file.
    for (const std::string& name : {model->session.name(), model->source ? model->source->name() : ""}) {
      if (QFileInfo(to_qt(name)).isFile()) {
        paths << to_qt(name);
      }
    }
  }
  return paths;
}

void Workspace::export_to(const QString& path) {
  run(tr("Exporting"), tr("Nothing was exported."),
      [this, path, model = compilation_, flash = budget_.flash, inputs = files_read()](const Progress&) {
        require_not_among(inputs, path);
        if (flash && model->summary) {
          const std::int64_t needed = model->summary->flash_bytes;
          require(needed <= *flash, "It needs {} bytes of flash, {} more than the budget", needed, needed - *flash);
        }
        model->session.export_to(native(path));
        return [this, path] { Q_EMIT exported(path); };
      });
}

void Workspace::go_to(const Position& position) {
  if (!compilation_ || position.step >= compilation_->stages().size() || position == position_ ||
      (position.rewrite && *position.rewrite >= compilation_->stages()[position.step].record.rewrites.size())) {
    return;
  }
  position_ = position;
  scene_ = scene_at(compilation_, position_);
  if (const OperationRef& selected = selection_.operation) {
    if (OperationRef now = counterpart(*scene_.after, *selected)) {
      selection_.operation = std::move(now);
    }
  }
  Q_EMIT step_changed();
}

void Workspace::select(Selection selection) {
  if (selection != selection_) {
    selection_ = std::move(selection);
    Q_EMIT selection_changed();
  }
}

void Workspace::reveal(const OperationRef& operation) {
  // Assigned first, so that the views open on it at the new step.
  selection_ = {operation};
  go_to_step(stage_holding(compilation_->stages(), operation, step()).value_or(step()));
  Q_EMIT selection_changed();
}

void Workspace::go_to_pass(const std::string& name) {
  const std::span<const Stage> stages = compilation_->stages();
  const auto found = std::ranges::find(stages, name, &Stage::pass);
  if (found == stages.end()) {
    throw InputError(fmt::format("no pass '{}' has run", abbreviated(name)), "`npuscope-cli passes` lists the passes.");
  }
  go_to_step(found - stages.begin());
}

void Workspace::select_named(const std::string& name) {
  for (const std::size_t stage : {step(), std::size_t{0}}) {
    if (const OperationRef found = find_operation(compilation_->graph(stage), name)) {
      const OperationRef now = counterpart(*scene_.after, *found);
      select({now ? now : found});
      return;
    }
  }
  select({.tensor = find_tensor(*scene_.after, name)});
}

}  // namespace npuscope::window
