#pragma once

#include "analysis/verify.h"
#include "window/state/background.h"
#include "window/state/compilation.h"

namespace npuscope::window {

// One thing, which each view shows in its own way.
struct Selection {
  OperationRef operation;              // of any stage
  TensorRef tensor;                    // without an operation: a graph's input or output
  std::optional<std::size_t> command;  // an entry of the timeline

  bool operator==(const Selection&) const = default;
};

// What the model is run on.
struct Inputs {
  std::vector<ArrayRef> given;  // empty for seeded values
  QString description;

  [[nodiscard]] std::vector<ArrayRef> values_for(const Graph& graph) const;
};

// The open model, the current step and the selection: all that the views share.
class Workspace : public QObject {
  Q_OBJECT

 public:
  explicit Workspace(Options options = {});

  // Each of these works in the background. If it fails, it says so through failed() and changes nothing.
  void open(const QString& path);
  void open_example();
  void reload() { path_.isEmpty() ? open_example() : open(path_); }
  void compile_for(const Options& options);
  void load_inputs(const QStringList& paths);
  void verify();
  void export_to(const QString& path);

  void use_seeded_inputs();
  void go_to_step(std::size_t step);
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
  // Empty for the example.
  [[nodiscard]] const QString& path() const { return path_; }
  [[nodiscard]] std::size_t step() const { return step_; }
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
  void verified();
  void exported(const QString& path);
  void failed(const QString& what, const QString& why);

 private:
  void open_with(const QString& path, std::function<Session()> read);
  void adopt(CompilationRef compilation);
  void run(const QString& activity, const QString& failure, Background::Work work);

  Options first_options_;
  QString path_;
  CompilationRef compilation_;
  std::size_t step_ = 0;
  Selection selection_;
  Inputs inputs_;
  std::optional<Verification> verification_;
  Background background_;
};

}  // namespace npuscope::window
