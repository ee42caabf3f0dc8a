#include <QDir>
#include <QProgressBar>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>

#include "fixture.h"
#include "window/views/accuracy_view.h"
#include "window/widgets/theme.h"

namespace npuscope::window {
namespace {

// %rounded is x in steps of 8, and %y is half of that, exactly.
constexpr const char* coarse = R"(
  %x = input : i8[1,3] scale 1
  %w = constant : i8[2,3] scale 1 = [1,0,0, 0,1,0]
  %half = constant : i8[2,2] scale 0.5 = [1,0, 0,1]
  %rounded = tfl.fully_connected %x, %w : i8[1,2] scale 8
  %y = tfl.fully_connected %rounded, %half : i8[1,2] scale 4
  output %y)";

// Only s10 is rounded, from 15 and 17 to 16 and 16, which changes its class.
QString samples() {
  QDir().mkpath(scratch("samples"));
  write("samples/s1.bin", QByteArray("\x08\x10\x00", 3));
  write("samples/s2.bin", QByteArray("\x18\x08\x00", 3));
  write("samples/s10.bin", QByteArray("\x0f\x11\x00", 3));
  write("samples/s11.bin", QByteArray("\x08\x20\x00", 3));
  return scratch("samples");
}

void run_samples(Driver& driver, const QString& folder) {
  driver.show_tab("Accuracy");
  driver.press("accuracy_folder");
  driver.choose_file(folder);
}

}  // namespace

class AccuracyTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void reports_accuracy_and_opens_the_worst_sample() {
    Driver driver;
    driver.drop(write("coarse.txt", coarse));
    run_samples(driver, samples());
    CHECK_CONTAINS(driver.label("accuracy_summary"), "4 samples, 2 classes. Accuracy needs labels.");
    CHECK_CONTAINS(driver.label("accuracy_summary"), "bit for bit");
    CHECK_CONTAINS(driver.label("accuracy_notes"), "not the trained float model");
    driver.press("accuracy_labels");
    driver.choose_file(write("labels.txt", "1\n0\n1\n1\n"));
    const QStringList models = driver.rows("accuracy_models");
    QCOMPARE(models.size(), 3);
    CHECK_CONTAINS(models[0], "float reference: coarse.txt | 100.00% (4 of 4)");
    CHECK_CONTAINS(models[2], "compiled: coarse.txt, by npuscope | 75.00% (3 of 4) | 75.00% (3 of 4)");
    // The squares of the errors add up to 2, and those of the values to 2562.
    CHECK_CONTAINS(driver.rows("accuracy_layers").front(), "'rounded' | s10.bin | 2.79%");
    const Plot& plot = driver.find<Plot>("accuracy_plot");
    QCOMPARE(plot.labels(), QStringList({"Operator, by its index in the model", "RMS error (%)"}));
    QCOMPARE(qRound(100 * plot.curves().back().y.front()), 279);

    driver.click_row("accuracy_layers", 0);
    QCOMPARE(driver.view(), "values");
    CHECK_CONTAINS(driver.label("values_summary"), "sample s10.bin");
    QCOMPARE(driver.workspace().selection().tensor->name, "rounded");
    QCOMPARE(driver.rows("elements"), QStringList("2 | 2"));

    driver.show_tab("Accuracy");
    QTest::qWait(20);  // for the plot to be laid out
    QTest::mouseClick(&plot.canvas(), Qt::LeftButton, {}, plot.pixel_of(1).toPoint());
    driver.settle();
    QCOMPARE(driver.view(), "values");
    QCOMPARE(driver.workspace().selection().tensor->name, "y");
  }

  void names_a_bad_label_and_goes_on_without() {
    Driver driver;
    driver.drop(write("coarse.txt", coarse));
    run_samples(driver, samples());
    driver.press("accuracy_labels");
    driver.choose_file(write("bad.txt", "1\n0\n<b>\n1\n"));
    CHECK_CONTAINS(driver.label("accuracy_summary"), "bad.txt: line 3: '<b>' is not a class");
    QVERIFY(!driver.find<Plot>("accuracy_plot").isVisible());
    driver.press("accuracy_no_labels");
    CHECK_CONTAINS(driver.label("accuracy_summary"), "4 samples");
    driver.trigger("open_example");
    driver.show_tab("Accuracy");
    CHECK_CONTAINS(driver.label("accuracy_summary"), "Choose a folder");
  }

  void leaves_room_for_every_tab() {
    use_theme(Theme::light);
    Driver driver;
    driver.window().resize(1366, 768);
    driver.trigger("open_example");
    const QTabWidget& views = driver.find<QTabWidget>("views");
    QVERIFY(views.tabBar()->sizeHint().width() <= views.width());
  }

  void can_be_cancelled_and_run_again() {
    Driver driver;
    driver.drop(write("coarse.txt", coarse));
    driver.show_tab("Accuracy");
    driver.find<AccuracyView>().use_data_set({samples()}, {}, {});
    QVERIFY(driver.find<QProgressBar>("accuracy_progress").isVisible());
    driver.press("accuracy_cancel");
    QCOMPARE(driver.label("accuracy_summary"), "Cancelled.");
    QVERIFY(!driver.find<QProgressBar>("accuracy_progress").isVisible());
    driver.press("accuracy_again");
    QCOMPARE(driver.rows("accuracy_layers").size(), 2);
  }

  void leads_to_the_layer_of_a_compiled_file() {
    QDir().mkpath(scratch("pictures"));
    QByteArray pixels(32 * 32 * 3, 0);
    for (int i = 0; i < pixels.size(); ++i) {
      pixels[i] = static_cast<char>(i * i / 7);
    }
    write("pictures/only.ppm", "P6 32 32 255\n" + pixels);
    Driver driver;
    driver.drop(compiled_example());
    run_samples(driver, scratch("pictures"));
    CHECK_CONTAINS(driver.label("accuracy_notes"), "no error for each layer");
    driver.workspace().load_baseline(example());
    driver.settle();
    driver.type("accuracy_range", "0,0.5");
    CHECK_CONTAINS(driver.label("accuracy_notes"), "white as 0.5");
    CHECK_CONTAINS(driver.label("accuracy_summary"), "bit for bit");
    const QStringList layers = driver.rows("accuracy_layers");
    const QString stem = layers.filter("'stem'").value(0);
    driver.click_row("accuracy_layers", static_cast<int>(layers.indexOf(stem)));
    QCOMPARE(driver.view(), "values");
    CHECK_CONTAINS(driver.label("values_summary"), "Off float by");
    CHECK_CONTAINS(QString::fromStdString(driver.workspace().selection().operation->note), stem.section(" '", 0, 0));
  }
};

static const bool is_known = add_suite<AccuracyTest>();

}  // namespace npuscope::window

#include "accuracy_test.moc"
