#include "fixture.h"

#include <QApplication>
#include <QDir>
#include <QProcess>
#include <QSettings>
#include <QTemporaryDir>
#include <iostream>

#include "base/error.h"

namespace npuscope::window {
namespace {

std::vector<MakeSuite>& suites() {
  static std::vector<MakeSuite> all;
  return all;
}

// With no arguments, runs every suite. The first argument may name one, and the rest are Qt Test's.
int run_suites(QStringList arguments) {
  QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  require(!QFontInfo(QFont()).family().isEmpty(), "no font is installed");
  const QString only = arguments.size() > 1 && !arguments[1].startsWith('-') ? arguments.takeAt(1) : QString();
  // Qt Test's handler would end the tests on a SIGPIPE from a killed layout process, which the window itself ignores.
  arguments << "-nocrashhandler";
  int failures = 0;
  int ran = 0;
  for (const MakeSuite make : suites()) {
    const std::unique_ptr<QObject> suite = make();
    if (only.isEmpty() || QString(suite->metaObject()->className()).endsWith("::" + only)) {
      QSettings().clear();
      failures += QTest::qExec(suite.get(), arguments);
      ++ran;
    }
  }
  require(ran > 0, "there is no such suite");
  return failures > 0 ? 1 : 0;
}

}  // namespace

bool add_suite(MakeSuite make) noexcept {
  suites().push_back(make);
  return true;
}

QString scratch(const QString& name) {
  static const QTemporaryDir folder;
  return folder.filePath(name);
}

QString new_folder(const QString& name) {
  QDir().mkpath(scratch(name));
  return scratch(name);
}

QString write(const QString& name, const QByteArray& content) {
  QFile file(scratch(name));
  require(file.open(QIODevice::WriteOnly) && file.write(content) == content.size(), "cannot write {}",
          name.toStdString());
  return file.fileName();
}

QByteArray read(const QString& path) {
  QFile file(path);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QString example() {
  const Workspace links_resources;
  static const QString path = write("example.tflite", read(":/example.tflite"));
  return path;
}

QString compiled_example() {
  const QString path = scratch("compiled.tflite");
  require(QFile::exists(path) ||
              run_program("npuscope-cli", {"compile", example(), "-o", path, "--accelerator-config", "ethos-u55-64"})
                      .status == 0,
          "the example does not compile");
  return path;
}

QString patched_example() {
  const Session session = Session::open(example().toStdString());
  const Graph& graph = session.stages().front().step.module.main();
  const Bytes& biases = find_tensor(graph, "block/pointwise/bias")->constant->bytes;
  const QByteArray before(QByteArrayView(biases.data(), std::ssize(biases)).toByteArray());
  QByteArray after = before;
  after[1] = static_cast<char>(after[1] ^ 0x20);
  return write("patched.tflite", read(example()).replace(before, after));
}

QString corpus_model(const QString& name) {
  const QString corpus = qEnvironmentVariable("NPUSCOPE_CORPUS");
  return corpus.isEmpty() ? QString() : QString("%1/models/%2/model.tflite").arg(corpus, name);
}

Finished run_program(const QString& name, const QStringList& arguments) {
  QProcess process;
  process.start(QCoreApplication::applicationDirPath() + "/" + name, arguments);
  const bool has_exited = process.waitForFinished(-1) && process.exitStatus() == QProcess::NormalExit;
  return {has_exited ? process.exitCode() : -1, process.readAllStandardError()};
}

}  // namespace npuscope::window

int main(int argc, char** argv) {
  try {
    // Keeps the file dialogs' history and the recent files out of the user's settings.
    qputenv("XDG_CONFIG_HOME", npuscope::window::scratch("settings").toLocal8Bit());
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("npuscope");
    return npuscope::window::run_suites(QApplication::arguments());
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
