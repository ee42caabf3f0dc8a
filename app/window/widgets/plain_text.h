#pragma once

#include <QFile>
#include <QLabel>
#include <QMessageBox>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Qt guesses whether a string is HTML, and a model's names may look like it. Text from a model goes through these.
namespace npuscope::window {

inline QString to_qt(std::string_view text) { return QString::fromUtf8(QByteArrayView(text)); }

inline std::filesystem::path native(const QString& path) { return QFile::encodeName(path).toStdString(); }

// "12,500", whatever the locale.
QString grouped(std::int64_t number);
// A line for each of the first few, and one that counts the rest.
QStringList bullets(const std::vector<std::string>& items, std::size_t most = 5);

// Wraps its text, and never widens the window.
QLabel* plain_label(const char* object_name);

QString plain_tooltip(const QString& text);

// Returns at once.
void show_dialog(QWidget* parent, QMessageBox::Icon icon, const QString& headline, const QString& details);

}  // namespace npuscope::window
