#include "window/state/workspace.h"

#include <QFile>
#include <QFileInfo>

#include "analysis/provenance.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/input_file.h"
#include "simulate/simulator.h"

// A resource in a library has to be asked for, and from outside any namespace.
static void link_resources() { Q_INIT_RESOURCE(bundled); }

namespace npuscope::window {
namespace {

constexpr std::uint64_t input_seed = 1;

QString compiling() { return Workspace::tr("Compiling"); }
QString verifying() { return Workspace::tr("Verifying"); }
QString reading_inputs() { return Workspace::tr("Reading inputs"); }

Inputs seeded_inputs() { return {{}, Workspace::tr("seeded inputs")}; }

std::filesystem::path native(const QString& path) { return QFile::encodeName(path).toStdString(); }

}  // namespace

std::vector<ArrayRef> Inputs::values_for(const Graph& graph) const {
  return given.empty() ? random_inputs(graph, input_seed) : given;
}

Workspace::Workspace(Options options) : first_options_(std::move(options)), inputs_(seeded_inputs()) {
  link_resources();
}

void Workspace::run(const QString& activity, const QString& failure, Background::Work work) {
  background_.start(
      activity, std::move(work), [this, failure](const QString& why) { Q_EMIT failed(failure, why); }, [] {});
}

bool Workspace::is_compiling() const { return background_.is_running(compiling()); }

void Workspace::open(const QString& path) {
  open_with(path, [file = native(path), wanted = options()] { return Session::open(file, wanted); });
}

void Workspace::open_example() {
  open_with({}, [wanted = options()] {
    QFile file(":/example.tflite");
    require(file.open(QIODevice::ReadOnly), "the example is missing from this build");
    const QByteArray bytes = file.readAll();
    return Session("example", Bytes(bytes.begin(), bytes.end()), wanted);
  });
}

void Workspace::open_with(const QString& path, std::function<Session()> read) {
  run(tr("Opening"), tr("The model cannot be opened."), [this, path, read = std::move(read)](const Progress&) {
    // The imported graph is shown at once, while the passes run.
    return [this, path, imported = analysed(read())] {
      background_.abandon(compiling());
      background_.abandon(reading_inputs());
      path_ = path;
      step_ = 0;
      selection_ = {};
      inputs_ = seeded_inputs();
      compilation_ = imported;
      if (!imported->has_run_all()) {
        compile_for(options());
      }
      adopt(imported);
    };
  });
}

void Workspace::compile_for(const Options& options) {
  run(compiling(), tr("The model cannot be compiled for that target."),
      [this, options, previous = compilation_](const Progress& progress) {
        return [this, result = compiled(previous->session.with(options), progress)] { adopt(result); };
      });
}

void Workspace::adopt(CompilationRef compilation) {
  const CompilationRef previous = std::exchange(compilation_, std::move(compilation));
  const std::span<const Stage> stages = compilation_->stages();
  const auto same_pass = std::ranges::find(stages, previous->stages()[step_].pass, &Stage::pass);
  step_ = same_pass == stages.end() ? std::min(step_, stages.size() - 1) : same_pass - stages.begin();
  if (const OperationRef& selected = selection_.operation) {
    // Only imported operators have the same ids in every compilation.
    const Operations& imported = compilation_->graph(0).operations;
    const auto source = std::ranges::find_first_of(imported, selected->origins, {}, &Operation::id);
    selection_ = {source == imported.end() ? nullptr : counterpart(compilation_->graph(step_), **source)};
  }
  selection_.command.reset();
  verification_.reset();
  background_.abandon(verifying());
  Q_EMIT compilation_changed();
}

void Workspace::load_inputs(const QStringList& paths) {
  run(reading_inputs(), tr("The inputs cannot be used."), [this, paths, model = compilation_](const Progress&) {
    const Tensors& tensors = model->graph(0).inputs;
    require(paths.size() == std::ssize(tensors), "the model takes {}, not {}", count_of(std::ssize(tensors), "input"),
            paths.size());
    Inputs loaded;
    QStringList names;
    for (qsizetype i = 0; i < paths.size(); ++i) {
      std::vector<std::string> notes;
      loaded.given.push_back(read_input_file(native(paths[i]), *tensors[i], false, notes).front());
      names << QFileInfo(paths[i]).fileName() + (notes.empty() ? QString() : tr(" (quantised)"));
    }
    loaded.description = names.join(", ");
    return [this, loaded] {
      inputs_ = loaded;
      Q_EMIT inputs_changed();
    };
  });
}

void Workspace::use_seeded_inputs() {
  inputs_ = seeded_inputs();
  Q_EMIT inputs_changed();
}

void Workspace::verify() {
  run(verifying(), tr("The model cannot be verified."),
      [this, model = compilation_, given = inputs_.given](const Progress& progress) {
        const auto frames =
            given.empty() ? seeded_frames(model->graph(0), input_seed) : std::vector<std::vector<ArrayRef>>(1, given);
        return [this, result = npuscope::verify(model->stages(), frames, progress)] {
          verification_ = result;
          Q_EMIT verified();
        };
      });
}

void Workspace::export_to(const QString& path) {
  run(tr("Exporting"), tr("Nothing was exported."), [this, path, model = compilation_](const Progress&) {
    model->session.export_to(native(path));
    return [this, path] { Q_EMIT exported(path); };
  });
}

void Workspace::go_to_step(std::size_t step) {
  if (!compilation_ || step >= compilation_->stages().size() || step == step_) {
    return;
  }
  step_ = step;
  if (const OperationRef& selected = selection_.operation) {
    if (OperationRef now = counterpart(compilation_->graph(step), *selected)) {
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
  go_to_step(stage_holding(compilation_->stages(), operation, step_).value_or(step_));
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
  for (const std::size_t stage : {step_, std::size_t{0}}) {
    if (const OperationRef found = find_operation(compilation_->graph(stage), name)) {
      const OperationRef now = counterpart(compilation_->graph(step_), *found);
      select({now ? now : found});
      return;
    }
  }
  select({.tensor = find_tensor(compilation_->graph(step_), name)});
}

}  // namespace npuscope::window
