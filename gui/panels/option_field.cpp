#include "gui/panels/option_field.hpp"

#include "gui/model/day/choice_names.hpp"
#include "gui/panels/option_help.hpp"
#include "gui/panels/value_edit.hpp"
#include "gui/views/handles.hpp"

namespace tomodesk::gui {
namespace {

class ComboBox : public QComboBox {
protected:
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }

    /// A long name keeps its end, which often holds its usual abbreviation.
    void paintEvent(QPaintEvent* /*event*/) override {
        QStylePainter painter(this);
        QStyleOptionComboBox look;
        initStyleOption(&look);
        painter.drawComplexControl(QStyle::CC_ComboBox, look);
        const int room =
            style()->subControlRect(QStyle::CC_ComboBox, &look, QStyle::SC_ComboBoxEditField, this).width();
        const int icon = look.currentIcon.isNull() ? 0 : look.iconSize.width();
        look.currentText = fontMetrics().elidedText(look.currentText, Qt::ElideMiddle, room - icon - 2);
        painter.drawControl(QStyle::CE_ComboBoxLabel, look);
    }
};

bool hasParts(const Option& option) {
    return option.type == OptionType::numbers && !option.onePartForAll;
}

bool hasDial(const Option& option) {
    if (option.type != OptionType::number || option.limits.whole) return false;
    return option.step == Step::geometry || option.step == Step::align || option.step == Step::correct ||
           option == keys::filterCutoff || option == keys::filterParameter || option.dialStep > 0;
}

double stepPerPixel(const Option& option, double value) {
    if (option.unit == "pixels") return 0.1;
    if (option.unit == "degrees") return 0.01;
    if (option.dialStep > 0) return option.dialStep;
    const double span = option.limits.most - option.limits.least;
    return roundStepBelow(span <= 100 ? span / 200 : value == 0 ? 0.1 : std::abs(value) / 500);
}

/// A value that was worked out, without its last ten digits.
Value shortened(Value value) {
    constexpr int digits = 7;
    if (auto* number = std::get_if<double>(&value)) *number = roundedTo(*number, digits);
    if (auto* numbers = std::get_if<Numbers>(&value))
        for (double& number : *numbers) number = roundedTo(number, digits);
    return value;
}

/// Lists and images that the scan's file holds have no value to show, but they have an origin.
bool comesWithScan(const Option& option, const ResolvedJob& job) {
    return (option == keys::flat && job.flatCount > 0) || (option == keys::dark && job.darkCount > 0) ||
           (option == keys::angles && job.circular);
}

/// Each device, and all cards together.
QStringList deviceChoices(const QStringList& devices) {
    QStringList cards = devices.filter("cuda:"), choices = QStringList{"auto"} + devices;
    if (cards.size() > 1) choices << "cuda:" + cards.replaceInStrings("cuda:", "").join(',');
    return choices;
}

/// What fits into an empty field; the tooltip has all of it.
QString shortDefault(const Option& option) {
    constexpr qsizetype mostLetters = 15;
    static const QRegularExpression needless("^the file's(; else )?| in a simulation.*");
    const QString text = qt(describeDefault(option)).remove(needless);
    return text.size() > mostLetters ? "automatic" : text;
}

QString tipOf(const Option& option) {
    return plainTip(QString("%1\nDefault: %2\nCommand line: --%3 %4")
                        .arg(qt(option.help), qt(describeDefault(option)), qt(option.name), qt(valueSyntax(option))));
}

}  // namespace

int labelWidth(const QWidget& widget) {
    return widget.fontMetrics().horizontalAdvance("Source to detector") + 4;
}

QComboBox* makeComboBox() {
    auto* box = new ComboBox;
    box->setFocusPolicy(Qt::StrongFocus);
    box->setMaxVisibleItems(20);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    return box;
}

OptionField::OptionField(Workbench& workbench, JobDocument& document, const Option& option)
    : workbench_(workbench),
      document_(document),
      option_(option),
      origin_(new QToolButton),
      note_(plainLabel()),
      problem_(plainLabel({}, errorRole)) {
    setObjectName(qt(option.name));
    setToolTip(tipOf(option));
    auto* lines = tightLayout<QVBoxLayout>(this);
    lines->setSpacing(3);
    auto* row = new QHBoxLayout;
    lines->addLayout(row);

    // Three numbers need a line of their own.
    const bool twoLines = hasParts(option) && option.parts.size() > 2;
    QLabel* label = plainLabel(qt(option.label) +
                               (twoLines && option.parts.size() == 3 && option.parts[0] == "X" ? " in x, y, z" : "") +
                               (hasParts(option) && !option.unit.empty() ? " (" + qt(option.unit) + ")" : ""));
    row->addWidget(label, twoLines ? 1 : 0);
    QHBoxLayout* editors = twoLines ? new QHBoxLayout : row;
    if (twoLines) {
        lines->addLayout(editors);
    } else {
        label->setFixedWidth(labelWidth(*this));
        label->setWordWrap(true);
    }
    if (option.type == OptionType::choice || option.type == OptionType::device)
        addChoices(*editors);
    else
        addEdits(*editors);
    if (QWidget* offers = choices_ == nullptr ? makeOffers(workbench, document, option) : nullptr)
        editors->addWidget(offers);
    label->setBuddy(choices_ != nullptr ? static_cast<QWidget*>(choices_) : edits_.first());

    origin_->setObjectName("origin");
    origin_->setAccessibleName("Take back " + qt(option.label));
    origin_->setAutoRaise(true);
    origin_->setFont(scaledFont(font(), 0.85));
    origin_->setFixedWidth(origin_->fontMetrics().horizontalAdvance("found ×") + 13);
    connect(origin_, &QToolButton::clicked, this, [this] { document_.setText(option_, {}); });
    row->addWidget(origin_);
    if (hasDial(option)) addDial();
    note_->setObjectName("note");
    note_->setWordWrap(true);
    note_->setFont(scaledFont(font(), 0.9));
    note_->setIndent(twoLines ? 0 : labelWidth(*this) + 4);
    lines->addWidget(note_);
    problem_->setObjectName("problem");
    problem_->setWordWrap(true);
    lines->addWidget(problem_);
}

void OptionField::addChoices(QHBoxLayout& row) {
    choices_ = makeComboBox();
    choices_->setAccessibleName(qt(option_.label));
    connect(choices_, &QComboBox::activated, this,
            [this] { document_.setText(option_, choices_->currentData().toString()); });
    row.addWidget(choices_, 1);
    if (option_.type != OptionType::device) return;
    // Any list of cards can be typed.
    choices_->setLineEdit(new ValueEdit({}));
    choices_->setInsertPolicy(QComboBox::NoInsert);
    choices_->setCompleter(nullptr);
    connect(choices_->lineEdit(), &QLineEdit::editingFinished, this, [this, edit = choices_->lineEdit()] {
        if (!edit->isModified()) return;
        edit->setModified(false);
        document_.setText(option_, edit->text());
    });
}

void OptionField::addEdits(QHBoxLayout& row) {
    const bool parts = hasParts(option_);
    QHBoxLayout* line = &row;
    for (const std::string_view part : parts ? option_.parts : std::vector<std::string_view>{""}) {
        auto* edit = new ValueEdit(parts ? "" : qt(option_.unit));
        edit->setAccessibleName((qt(option_.label) + " " + qt(part)).trimmed());
        edit->setPlaceholderText(qt(part).toLower());
        connect(edit, &QLineEdit::editingFinished, this, [this, edit] {
            if (edit->isModified()) commitEdits();
        });
        // More than four take several lines.
        if (const qsizetype inLine = option_.parts.size() == 6 ? 2 : 3;
            parts && option_.parts.size() > 4 && !edits_.isEmpty() && edits_.size() % inLine == 0)
            static_cast<QBoxLayout*>(layout())->addLayout(line = new QHBoxLayout);
        line->addWidget(edit, 1);
        edits_.append(edit);
    }
    if (!takesFigures(option_)) return;
    QAbstractButton* pad =
        static_cast<ValueEdit*>(edits_.last())->addButton("keypad", "Keypad for " + qt(option_.label));
    connect(pad, &QAbstractButton::clicked, this, [this] {
        showKeypad(*edits_.last(), option_, typedText(), [this](const QString& text) {
            for (QLineEdit* edit : edits_) edit->setModified(false);
            document_.setText(option_, text);
        });
    });
}

void OptionField::addDial() {
    dial_ = new Dial;
    dial_->setObjectName("dial");
    dial_->setAccessibleName(qt(option_.label));
    dial_->gripped = [this] { gesture_ = document_.beginGesture(); };
    dial_->turned = [this](double value) { document_.setNumber(option_, value, gesture_); };
    layout()->addWidget(dial_);
}

QString OptionField::typedText() const {
    QStringList parts;
    for (const QLineEdit* edit : edits_) parts << edit->text().trimmed();
    return parts.join("").isEmpty() ? "" : parts.join(option_.separator);
}

void OptionField::commitEdits() {
    // The next part gets its turn before anything is refused.
    const qsizetype next = edits_.indexOf(QApplication::focusWidget());
    const auto isEmpty = [this](qsizetype at) { return edits_[at]->text().trimmed().isEmpty(); };
    const bool unfinished = next > 0 && isEmpty(next) && !isEmpty(next - 1);
    for (QLineEdit* edit : edits_) edit->setModified(unfinished);
    if (!unfinished) document_.setText(option_, typedText());
}

std::optional<Setting> OptionField::setting() const {
    std::optional<Setting> resolved;
    if (const auto& scan = workbench_.scan();
        &document_ == &workbench_.document() && scan && scan->resolved.has(option_))
        resolved = Setting{shortened(*scan->resolved.find(option_)), *scan->resolved.origin(option_)};
    if (const Value* typed = document_.job().find(option_)) {
        if (isAutomatic(document_.job(), option_) && resolved && resolved->origin == Origin::found) return resolved;
        return Setting{*typed, Origin::typed};
    }
    return resolved || !option_.fallback ? resolved : Setting{*option_.fallback};
}

void OptionField::refresh() {
    const std::optional<Setting> now = setting();
    const auto refusal = document_.refusals().find(option_);
    const bool refused = refusal != document_.refusals().end();
    const QString text = refused ? refusal->second.text : now ? qt(formatValue(option_, now->value)) : "";
    if (choices_ != nullptr)
        showChoice(text);
    else
        showText(text);

    const bool ofScan = &document_ == &workbench_.document();
    const QString problem = refused ? refusal->second.reason : ofScan ? workbench_.problemWith(option_) : "";
    problem_->setText(asSentence(problem));
    problem_->setVisible(!problem.isEmpty());
    const Note note = ofScan && workbench_.scan() ? noteOn(option_, workbench_.scan()->resolved) : Note();
    note_->setText(note.text);
    note_->setForegroundRole(note.assumed ? warningRole : QPalette::PlaceholderText);
    note_->setVisible(!note.text.isEmpty() && problem.isEmpty());

    const bool stored = !now && ofScan && workbench_.scan() && comesWithScan(option_, workbench_.scan()->resolved);
    if (edits_.size() == 1) edits_[0]->setPlaceholderText(stored ? "in the scan" : shortDefault(option_));
    Origin origin = now ? now->origin : stored ? Origin::file : Origin::fallback;
    const bool typed = refused || document_.job().has(option_);

    if (refused) origin = Origin::typed;
    origin_->setVisible(ofScan);
    const bool automatic = origin == Origin::found && isAutomatic(document_.job(), option_);
    origin_->setText((automatic ? "auto" : qt(originName(origin))) + (typed ? " ×" : ""));
    if (text.isEmpty() && !stored && !problem.isEmpty()) origin_->setText("needed");
    origin_->setEnabled(typed);
    origin_->setToolTip(typed ? "The job holds this value. Click to take it back." : "Where this value came from.");
    QPalette colours;
    colours.setColor(QPalette::ButtonText, palette().color(typed                        ? QPalette::Link
                                                           : origin == Origin::fallback ? QPalette::PlaceholderText
                                                                                        : QPalette::Text));
    origin_->setPalette(colours);

    if (dial_ == nullptr) return;
    const double* number = now ? std::get_if<double>(&now->value) : nullptr;
    dial_->setVisible(number != nullptr);
    if (number != nullptr) dial_->present(*number, stepPerPixel(option_, *number));
}

void OptionField::showChoice(const QString& text) {
    if (choices_->isEditable() && choices_->lineEdit()->isModified()) return;
    QStringList values;
    for (const std::string_view choice : option_.choices) values << qt(choice);
    if (option_.type == OptionType::device) values = deviceChoices(workbench_.devices());
    if (!text.isEmpty() && !values.contains(text)) values << text;
    if (choices_->count() != values.size() || choices_->findData(text) != values.indexOf(text)) {
        choices_->clear();
        for (const QString& value : values) choices_->addItem(choiceName(option_, value), value);
    }
    choices_->setPlaceholderText(asSentence(shortDefault(option_)).remove('.'));
    choices_->setCurrentIndex(static_cast<int>(values.indexOf(text)));
    choices_->view()->setMinimumWidth(choices_->view()->sizeHintForColumn(0) + 16);
    if (choices_->isEditable() && choices_->currentText() != text) choices_->setEditText(text);
}

void OptionField::showText(const QString& text) {
    if (std::ranges::any_of(edits_, &QLineEdit::isModified)) return;
    const QStringList parts = edits_.size() > 1 ? text.split(option_.separator) : QStringList{text};
    for (qsizetype at = 0; at < edits_.size(); ++at) {
        if (edits_[at]->text() == parts.value(at)) continue;
        edits_[at]->setText(parts.value(at));
        // A number is known by its start, a path by its end.
        if (!text.startsWith('/')) edits_[at]->setCursorPosition(0);
    }
}

}  // namespace tomodesk::gui
