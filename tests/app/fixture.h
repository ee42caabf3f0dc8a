#pragma once

#include <QTest>
#include <functional>
#include <memory>

#include "driver.h"

#define CHECK_CONTAINS(text, part) QVERIFY2(QString(text).contains(part), qPrintable(text))

// What the window's tests share.
namespace npuscope::window {

// A file of tests ends with `static const bool is_known = add_suite<ItsClass>();`.
using MakeSuite = std::unique_ptr<QObject> (*)();
bool add_suite(MakeSuite make) noexcept;
template <class Suite>
bool add_suite() noexcept {
  return add_suite([]() -> std::unique_ptr<QObject> { return std::make_unique<Suite>(); });
}

// A path in a folder that lasts as long as the tests.
QString scratch(const QString& name);
QString new_folder(const QString& name);
QString write(const QString& name, const QByteArray& content);
QByteArray read(const QString& path);

// The bundled example, as a file; and compiled for an Ethos-U55-64.
QString example();
QString compiled_example();
// With the first bias of its pointwise convolution altered.
QString patched_example();
// Empty without NPUSCOPE_CORPUS.
QString corpus_model(const QString& name);

struct Finished {
  int status = 0;
  QString errors;
};

// `name` is one of ours.
Finished run_program(const QString& name, const QStringList& arguments);

}  // namespace npuscope::window
