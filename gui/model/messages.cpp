#include "gui/model/messages.hpp"

#include <algorithm>

namespace tomodesk::gui {

QList<Message> Messages::about(const QString& other) const {
    QList<Message> some = all_;
    some.removeIf([&](const Message& each) {
        return !each.scan.isEmpty() && each.scan != scan_ && each.scan != other && each.text != alert_;
    });
    std::ranges::stable_partition(some, [](const Message& each) { return each.level != Message::Level::error; });
    return some;
}

void Messages::beginScan(const QString& scan) {
    scan_ = scan;
    all_.removeIf([&](const Message& each) { return each.scan == scan; });
}

void Messages::warnOfRun(const QString& text, const QString& scan) {
    const auto same = [&](const Message& each) { return each.text == text && each.scan == scan; };
    if (std::ranges::none_of(all_, same)) add({Message::Level::ofRun, text, scan});
}

void Messages::dropRunWarnings(const QString& scan) {
    all_.removeIf([&](const Message& each) { return each.level == Message::Level::ofRun && each.scan == scan; });
}

void Messages::resolve(const QString& start) {
    all_.removeIf(
        [&](const Message& each) { return each.level == Message::Level::error && each.text.startsWith(start); });
    if (alert_.startsWith(start)) alert_.clear();
    Q_EMIT changed();
}

void Messages::add(Message message) {
    if (message.scan.isEmpty()) message.scan = scan_;
    constexpr qsizetype kept = 200;
    all_.append(message);
    if (all_.size() > kept) all_.removeFirst();
    Q_EMIT changed();
}

void Messages::warn(const QString& text) {
    const Message warning{Message::Level::warning, text, scan_};
    if (!all_.isEmpty() && all_.last() == warning) return;
    all_.removeIf([&](const Message& each) { return each.text == text; });
    add(warning);
}

void Messages::addCaveat(const QString& text) {
    const auto same = [&](const Message& each) { return each.text == text && each.scan == scan_; };
    if (std::ranges::none_of(all_, same)) add({Message::Level::caveat, text});
}

void Messages::dropCaveats() {
    if (all_.removeIf([](const Message& each) { return each.level == Message::Level::caveat; }) > 0) Q_EMIT changed();
}

void Messages::fail(const QString& text) {
    alert_ = text;
    add({Message::Level::error, text});
}

void Messages::dismissAlert() {
    alert_.clear();
    Q_EMIT changed();
}

std::function<void(const QString&)> Messages::failure(const QString& what) {
    return [this, what](const QString& reason) { fail(what + ": " + reason); };
}

}  // namespace tomodesk::gui
