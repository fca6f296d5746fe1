// Errors, messages and progress.

#include "gui/panels/surround.hpp"

namespace tomodesk::gui {
namespace {

QIcon iconOf(Message::Level level) {
    return level == Message::Level::error  ? symbol("error", errorColour)
           : level != Message::Level::note ? symbol("warning", warningColour)
                                           : symbol("note", planeColour(Pane::projection));
}

/// The style's own items cut long texts short, and put the symbol beside their middle.
class MessageDelegate : public QStyledItemDelegate {
public:
    explicit MessageDelegate(QListView* list) : QStyledItemDelegate(list), list_(list) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const int width = list_->viewport()->width();
        const QRect room = textArea({0, 0, width, QWIDGETSIZE_MAX}, option);
        return {width, option.fontMetrics.boundingRect(room, wrapped, index.data().toString()).height() + 2 * gap};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        if (option.state.testFlag(QStyle::State_HasFocus))
            painter->fillRect(option.rect, option.palette.alternateBase());
        if (const QVariant ground = index.data(Qt::BackgroundRole); ground.isValid())
            painter->fillRect(option.rect, ground.value<QBrush>());
        const int side = option.fontMetrics.height();
        index.data(Qt::DecorationRole)
            .value<QIcon>()
            .paint(painter, option.rect.x() + 2 * gap, option.rect.y() + gap, side, side);
        painter->setPen(option.palette.color(QPalette::Text));
        painter->drawText(textArea(option.rect, option), wrapped, index.data().toString());
    }

private:
    static constexpr int gap = 3, wrapped = Qt::TextWordWrap;

    static QRect textArea(const QRect& item, const QStyleOptionViewItem& option) {
        return item.adjusted(option.fontMetrics.height() + 4 * gap, gap, -gap, 0);
    }

    QListView* list_;
};

/// The lane whose work the user is most likely waiting for; null if none has been busy for long.
Lane* busiestLane(Workbench& workbench) {
    constexpr double noticedAfterSeconds = 0.4;
    if (workbench.runs().current()) return &workbench.runs().lane();
    for (Lane* lane : workbench.lanes())
        if (lane->secondsBusy() > noticedAfterSeconds) return lane;
    return nullptr;
}

QString activityText(const Lane& lane) {
    QString text = lane.status().stage.isEmpty() ? "working" : lane.status().stage;
    text[0] = text[0].toUpper();
    if (lane.paused()) return text + ", paused";
    return lane.status().secondsLeft ? text + ", " + durationText(std::max(1.0, *lane.status().secondsLeft)) + " left"
                                     : text;
}

}  // namespace

QWidget* makeAlert(Workbench& workbench) {
    // The holder is always visible, so that it hears of changes.
    auto* holder = new QWidget;
    auto* banner = new QFrame;
    banner->setObjectName("banner");
    banner->setStyleSheet(
        "#banner { background: #a82a24 } QLabel { color: white }"
        "QToolButton { background: transparent; border: none; padding: 2px }"
        "QToolButton:hover, QToolButton:focus { background: #7d1d19 }");
    tightLayout<QHBoxLayout>(holder)->addWidget(banner);
    QLabel* text = paragraph();
    text->setObjectName("alert");
    auto* close = new QToolButton;
    close->setAutoRaise(true);
    close->setText("Dismiss");
    close->setIcon(symbol("close", Qt::white));
    QObject::connect(close, &QToolButton::clicked, &workbench.messages(), &Messages::dismissAlert);
    auto* layout = new QHBoxLayout(banner);
    layout->setContentsMargins(10, 5, 5, 5);
    layout->addWidget(text, 1);
    layout->addWidget(close, 0, Qt::AlignTop);
    follow(workbench, holder, [&workbench, banner, text] {
        text->setText(workbench.messages().alert());
        banner->setVisible(!text->text().isEmpty());
    });
    return holder;
}

QWidget* makeMessageList(Workbench& workbench) {
    auto* list = new QListWidget;
    list->setObjectName("messages");
    list->setAccessibleName("Messages");
    list->setFrameShape(QFrame::NoFrame);
    list->setWordWrap(true);
    list->setItemDelegate(new MessageDelegate(list));
    list->setSelectionMode(QAbstractItemView::NoSelection);
    makeScrollBarSlim(*list);
    list->setMinimumWidth(160);
    list->setResizeMode(QListView::Adjust);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    follow(workbench, list, [&workbench, list, listed = std::make_shared<QList<Message>>()] {
        const ResultPointer shown = workbench.panes().shownResult();
        const QList<Message> messages = workbench.messages().about(shown ? pathText(shown->source) : "");
        if (std::exchange(*listed, messages) == messages) return;
        list->clear();
        // Errors and then the newest first, so that they are in sight however the list is sized.
        for (const auto& [level, text, scan] : messages) {
            auto* item = new QListWidgetItem(iconOf(level), asSentence(text));
            item->setToolTip(plainTip(item->text()));
            if (level == Message::Level::error)
                item->setBackground(QColor(errorColour.red(), errorColour.green(), errorColour.blue(), 60));
            list->insertItem(0, item);
        }
    });
    return list;
}

QWidget* makeActivityBar(Workbench& workbench) {
    auto* bar = new QWidget;
    QLabel* text = plainLabel();
    text->setObjectName("activity");
    auto* progress = new QProgressBar;
    progress->setFixedSize(200, 14);
    progress->setTextVisible(false);
    progress->setRange(0, 1000);
    auto* stop = new QToolButton;
    stop->setAutoRaise(true);
    stop->setIconSize({12, 12});
    stop->setIcon(symbol("stop"));
    stop->setText("Stop this");
    stop->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(0, 0, 4, 0);
    for (QWidget* widget : std::initializer_list<QWidget*>{text, progress, stop}) layout->addWidget(widget);
    bar->setFixedHeight(stop->sizeHint().height());

    QObject::connect(stop, &QToolButton::clicked, bar, [&workbench] {
        Lane* lane = busiestLane(workbench);
        Gallery& gallery = workbench.panes().gallery();
        if (lane == &gallery.liveLane() || lane == &gallery.diskLane() || lane == &gallery.solvingLane())
            return gallery.stop(*lane);
        if (lane == &workbench.runs().lane()) return workbench.runs().stop();
        if (lane == nullptr) return;
        workbench.messages().note("Asked to stop: " + lane->status().stage);
        lane->stop();
    });
    // A clock, not each report, sets the pace of repainting.
    auto* clock = new QTimer(bar);
    const auto refresh = [=, &workbench] {
        const Lane* lane = busiestLane(workbench);
        text->setText(lane != nullptr ? activityText(*lane) : "");
        progress->setVisible(lane != nullptr);
        stop->setVisible(lane != nullptr);
        if (lane != nullptr) progress->setValue(qRound(1000 * lane->status().fraction));
        if (!workbench.busy()) clock->stop();
    };
    clock->setInterval(150);
    QObject::connect(clock, &QTimer::timeout, bar, refresh);
    QObject::connect(&workbench, &Workbench::progressed, bar, [clock, refresh, &workbench] {
        if (!workbench.busy()) return refresh();
        if (!clock->isActive()) clock->start();
    });
    refresh();
    return bar;
}

}  // namespace tomodesk::gui
