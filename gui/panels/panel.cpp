#include "gui/panels/panel.hpp"

#include "gui/panels/option_field.hpp"

namespace tomodesk::gui {
namespace {

constexpr int side = 12;
/// Wider than a symbol, which would else touch the text.
constexpr QSize spacedIcon(22, 16);

QFrame* makeRule() {
    auto* rule = new QFrame;
    rule->setFixedHeight(1);
    rule->setAutoFillBackground(true);
    rule->setBackgroundRole(QPalette::Mid);
    return rule;
}

}  // namespace

Panel::Panel(Workbench& workbench, const QString& title, const QString& purpose)
    : workbench_(workbench), column_(new QVBoxLayout), footer_(new QVBoxLayout) {
    auto* content = new QWidget;
    auto* filled = new QVBoxLayout(content);
    filled->setContentsMargins(side, 10, side, side);
    filled->addLayout(column_);
    filled->addStretch(1);
    auto* scroll = new QScrollArea;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setFocusPolicy(Qt::NoFocus);
    scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroll->setWidgetResizable(true);
    scroll->setWidget(content);
    makeScrollBarSlim(*scroll);
    // A long name of a file must not widen the column.
    content->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* layout = tightLayout<QVBoxLayout>(this);
    layout->setSpacing(0);
    layout->addWidget(scroll, 1);
    layout->addLayout(footer_);

    add(plainLabel(title))->setFont(scaledFont(font(), 1.45, true));
    addHint(purpose);
    column_->addSpacing(4);
}

void Panel::beginFooter() {
    static_cast<QBoxLayout*>(layout())->insertWidget(1, makeRule());
    footer_->setContentsMargins(side, 8, side, 10);
    footer_->setSpacing(6);
    column_ = footer_;
}

void Panel::addGrowing(QWidget* widget) {
    widget->setMinimumHeight(7 * fontMetrics().height());
    widget->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
    column_->addWidget(widget, 1);
    static_cast<QBoxLayout*>(column_->parent())->setStretch(0, 1000);
}

QWidget* Panel::addRow(const QString& label, const QList<QWidget*>& widgets) {
    auto* row = add(new QWidget);
    auto* layout = tightLayout<QHBoxLayout>(row);
    layout->setSpacing(label.isEmpty() ? 6 : 3);
    if (!label.isEmpty()) {
        QLabel* name = plainLabel(label);
        name->setFixedWidth(labelWidth(*this));
        layout->addWidget(name);
        widgets.first()->setAccessibleName(label);
    }
    for (QWidget* widget : widgets) layout->addWidget(widget, 1);
    return row;
}

QWidget* Panel::addHeading(const QString& text) {
    auto* heading = add(new QWidget);
    auto* layout = new QHBoxLayout(heading);
    layout->setContentsMargins(0, 8, 0, 0);
    QLabel* label = plainLabel(text);
    label->setFont(scaledFont(font(), 1, true));
    layout->addWidget(label);
    layout->addWidget(makeRule(), 1);
    return heading;
}

QLabel* Panel::addHint(const QString& text) {
    QLabel* hint = add(plainLabel(text, QPalette::PlaceholderText));
    hint->setWordWrap(true);
    return hint;
}

QLabel* Panel::addText(const Read<QString>& text, QPalette::ColorRole role) {
    QLabel* label = add(paragraph({}, role));
    onRefresh([label, text] {
        label->setText(text());
        label->setVisible(!label->text().isEmpty());
    });
    return label;
}

void Panel::addForm(Step step) {
    add(makeOptionForm(workbench_, workbench_.document(), [step](const Option& option) {
        return option.step == step && option.belongsTo(Command::reconstruct);
    }));
}

QPushButton* Panel::button(QAction* action, bool primary) {
    auto* result = new QPushButton;
    result->setIcon(action->icon());
    result->setIconSize(spacedIcon);
    const auto mirror = [result, action] {
        result->setText(QString(action->text()).remove('&'));
        result->setToolTip(action->toolTip());
        result->setEnabled(action->isEnabled());
        result->setCheckable(action->isCheckable());
        result->setChecked(action->isChecked());
    };
    mirror();
    connect(action, &QAction::changed, result, mirror);
    connect(result, &QPushButton::clicked, action, [action, mirror] {
        action->trigger();
        mirror();
    });
    if (primary) {
        result->setIcon({});
        makePrimary(*result);
    }
    return result;
}

QPushButton* Panel::button(const QString& text, const std::function<void()>& clicked, const Read<bool>& enabled) {
    auto* result = new QPushButton(text);
    connect(result, &QPushButton::clicked, this, clicked);
    if (enabled) onRefresh([result, enabled] { result->setEnabled(enabled()); });
    return result;
}

QPushButton* Panel::toolButton(const QString& text, QAction* tool) {
    auto* result = new QPushButton(tool->icon(), text);
    result->setToolTip(tool->toolTip());
    result->setIconSize(spacedIcon);
    result->setCheckable(true);
    tintWhenChecked(*result);
    connect(result, &QPushButton::clicked, tool, [this, tool](bool down) {
        if (down) return tool->trigger();
        workbench_.panes().setView(&ViewSettings::tool, Tool::point);
    });
    connect(tool, &QAction::toggled, result, &QPushButton::setChecked);
    return result;
}

QCheckBox* Panel::checkBox(const QString& text, const Read<bool>& read, const Change<bool>& change) {
    auto* box = new QCheckBox(text);
    // The style's own outline is lost on a dark palette.
    box->setStyleSheet("QCheckBox::indicator:unchecked { border: 1px solid #8a919c; border-radius: 2px }");
    connect(box, &QCheckBox::clicked, this, change);
    onRefresh([box, read] { box->setChecked(read()); });
    return box;
}

QComboBox* Panel::comboBox(const QStringList& items, const Read<int>& read, const Change<int>& change) {
    QComboBox* box = makeComboBox();
    box->addItems(items);
    connect(box, &QComboBox::activated, this, change);
    onRefresh([box, read] { box->setCurrentIndex(read()); });
    return box;
}

QSlider* Panel::slider(int least, int most, const Read<int>& read, const Change<int>& change) {
    auto* result = new QSlider(Qt::Horizontal);
    result->setRange(least, most);
    connect(result, &QSlider::valueChanged, this, change);
    onRefresh([result, read] {
        const QSignalBlocker quiet(result);
        result->setValue(read());
    });
    return result;
}

void Panel::onRefresh(const std::function<void()>& refresh) {
    follow(workbench_, this, refresh);
}

void Panel::showWhen(QWidget* widget, const Read<bool>& visible) {
    onRefresh([widget, visible] { widget->setVisible(visible()); });
}

QComboBox* makeResultChooser(Workbench& workbench, int ViewSettings::* id) {
    QComboBox* box = makeComboBox();
    QObject::connect(box, &QComboBox::activated, box,
                     [box, &workbench, id] { workbench.panes().setView(id, box->currentData().toInt()); });
    follow(workbench, box, [box, &workbench, id] {
        QList<std::pair<QString, int>> items;
        if (workbench.scan()) items.append({"Live slices of the job", 0});
        for (const ResultPointer& result : workbench.runs().results()) items.append({result->title(), result->id});
        while (box->count() > items.size()) box->removeItem(box->count() - 1);
        for (int at = 0; at < items.size(); ++at) {
            if (at == box->count()) box->addItem({});
            box->setItemText(at, items[at].first);
            box->setItemData(at, items[at].second);
        }
        box->setCurrentIndex(box->findData(workbench.panes().view().*id));
    });
    return box;
}

}  // namespace tomodesk::gui
