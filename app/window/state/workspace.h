#pragma once

#include "analysis/verify.h"
#include "window/state/background.h"
#include "window/state/inputs.h"
#include "window/state/position.h"

namespace npuscope::window {

// One thing, which each view shows in its own way.
struct Selection {
  OperationRef operation;              // of any stage
  TensorRef tensor;                    // without an operation: a graph's input or output
  std::optional<std::size_t> command;  // an entry of the timeline

  bool operator==(const Selection&) const = default;
};

// The most that the model may need, in bytes.
struct Budget {
  std::optional<std::int64_t> sram;
  std::optional<std::int64_t> flash;

  bool operator==(const Budget&) const = default;
};

// The open model, the current step and the selection: all that the views share.
class Workspace : public QObject {
  Q_OBJECT

 public:
  explicit Workspace(Options options = {});

  // Each of these works in the background. If it fails, it says so through failed() and changes nothing.
  void open(const QString& path) { open_with(path, options()); }
  void open_with(const QString& path, const Options& options);
  void open_example() { open(":/example.tflite"); }
  // Keeps the step, the selection and the inputs, as far as the file still has them.
  void reload();
  void compile_for(const Options& options);
  void load_inputs(const QStringList& paths);
  // Quietly: the result goes only into the pass list and the status bar.
  void verify(bool quietly = false);
  // Another model or compiled file, as the baseline.
  void load_baseline(const QString& path);
  void export_to(const QString& path);

  // Files or folders that something else reads for this model. They take the place of those noted for `purpose`.
  void note_files(const QString& purpose, const QStringList& paths) { noted_files_[purpose] = paths; }
  void use_inputs(Inputs inputs);
  void set_budget(const Budget& budget);
  // Null clears it.
  void set_baseline(CompilationRef baseline);
  // Puts another analysis of the same file in place of the current one.
  void adopt(CompilationRef compilation);
  void go_to(const Position& position);
  void go_to_step(std::size_t step) { go_to({step}); }
  void select(Selection selection);
  // Selects an operation, and goes to the nearest step that has it.
  void reveal(const OperationRef& operation);
  // Both throw if there is no such thing.
  void go_to_pass(const std::string& name);
  void select_named(const std::string& name);

  [[nodiscard]] Background& background() { return background_; }
  // Null until a model is open.
  [[nodiscard]] const CompilationRef& compilation() const { return compilation_; }
  [[nodiscard]] const Options& options() const {
    return compilation_ ? compilation_->session.options() : first_options_;
  }
  // That of a bundled example starts with a colon.
  [[nodiscard]] const QString& path() const { return path_; }
  // For a file that is made from the model: its name, with `ending` in place of its suffix.
  [[nodiscard]] QString name_with(const QString& ending) const;
  // All that is in use, and so must not be written over.
  [[nodiscard]] QStringList files_read() const;
  [[nodiscard]] const Position& position() const { return position_; }
  [[nodiscard]] std::size_t step() const { return position_.step; }
  [[nodiscard]] const Scene& scene() const { return scene_; }
  [[nodiscard]] const Budget& budget() const { return budget_; }
  // What the compilation is set against: a file, or a compilation that was pinned. May be null.
  [[nodiscard]] const CompilationRef& baseline() const { return baseline_; }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] const Inputs& inputs() const { return inputs_; }
  [[nodiscard]] const std::optional<Verification>& verification() const { return verification_; }
  [[nodiscard]] bool is_compiling() const;

 Q_SIGNALS:
  // The step and the selection are valid for the new compilation by then, and send no signals of their own.
  void compilation_changed();
  void step_changed();
  void selection_changed();
  void inputs_changed();
  void budget_changed();
  void baseline_changed();
  void opened();  // another file, before compilation_changed()
  void verified(bool quietly);
  void exported(const QString& path);
  // A view asks for another to be shown, by its name.
  void view_wanted(const QString& name);
  void failed(const QString& what, const QString& why);

 private:
  void run(const QString& activity, const QString& failure, Background::Work work);
  // Those of the compilation that is under way, or else the current ones.
  [[nodiscard]] Options wanted_options() const { return is_compiling() ? wanted_options_ : options(); }
  void compile(const Options& options, bool reads_file, const QString& failure);

  Options first_options_;
  Options wanted_options_;
  QString path_;
  std::map<QString, QStringList> noted_files_;
  CompilationRef compilation_;
  CompilationRef baseline_;
  Position position_;
  Scene scene_;
  Budget budget_;
  Selection selection_;
  Inputs inputs_;
  std::optional<Verification> verification_;
  Background background_;
};

}  // namespace npuscope::window
