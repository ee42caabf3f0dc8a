#pragma once

#include <QIcon>
#include <QStyle>

namespace npuscope::window {

enum class Theme : std::uint8_t { light, dark };

// For the whole application. Widgets hear of it through QEvent::PaletteChange.
void use_theme(Theme theme);
Theme current_theme();

// One of Qt's black icons, in the colour of the text.
QIcon tinted_icon(QStyle::StandardPixmap which);

}  // namespace npuscope::window
