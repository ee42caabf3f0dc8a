#include <QDir>
#include <QPushButton>

#include "fixture.h"

namespace npuscope::window {
namespace {

QString only_folder_in(const QString& place) {
  return QDir(place).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot).value(0).filePath();
}

}  // namespace

class FoldersTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void exports_the_kit_that_the_command_line_does() {
    for (const QString& model : {example(), compiled_example()}) {
      Driver driver;
      driver.drop(model);
      const QString place = new_folder("kit of " + QFileInfo(model).fileName());
      driver.choose_file("export_firmware", place);
      CHECK_CONTAINS(driver.take_dialogs().join(""), "arena of an estimated");
      const QDir ours(only_folder_in(place));
      const QDir theirs(place + "/command");
      QCOMPARE(run_program("npuscope-cli", {"export", model, "--to", "c", "-o", theirs.path()}).status, 0);
      QCOMPARE(ours.entryList(QDir::Files), theirs.entryList(QDir::Files));
      for (const QString& name : theirs.entryList({"*.c", "*.cpp", "*.h"})) {
        QCOMPARE(read(ours.filePath(name)), read(theirs.filePath(name)));
      }
    }
  }

  void offers_a_reproducer_where_a_pass_breaks_its_promise() {
    const QString plugin = QCoreApplication::applicationDirPath() + "/../plugins/round_once.so";
    Driver driver({.plugins = {plugin.toStdString()}});
    driver.drop(example());
    driver.press("reproduce_breach");
    const QString place = new_folder("breaches");
    driver.choose_file(place);
    CHECK_CONTAINS(driver.take_dialogs().join(""), "Running it confirmed");
    const QDir folder(only_folder_in(place));
    QStringList command{"verify", folder.filePath("reproducer.tflite"), "--input", folder.filePath("input_0.npy")};
    QCOMPARE(run_program("npuscope-cli", command).status, 0);
    QCOMPARE(run_program("npuscope-cli", command << "--plugin" << plugin).status, 1);
  }

  void offers_a_reproducer_only_for_a_difference() {
    Driver driver;
    driver.drop(example());
    driver.show_tab("Compare");
    driver.press("compare_pinned");
    QVERIFY(!driver.find<QPushButton>("save_reproducer").isVisible());

    driver.press("compare_file");
    driver.choose_file(patched_example());
    driver.press("save_reproducer");
    const QString place = new_folder("reproducers");
    driver.choose_file(place);
    CHECK_CONTAINS(driver.take_dialogs().join(""), "out of both models: 1 of");
    const QDir folder(only_folder_in(place));
    QCOMPARE(run_program("npuscope-cli", {"compare", folder.filePath("reproducer.tflite"),
                                          folder.filePath("other.tflite"), "--input", folder.filePath("input_0.npy")})
                 .status,
             1);
  }
};

static const bool is_known = add_suite<FoldersTest>();

}  // namespace npuscope::window

#include "folders_test.moc"
