
#include "gui/panels/option_field.hpp"

namespace tomodesk::gui {

namespace {

/// Long lists of numbers are set with the mouse.
bool isFolded(const Option& option) {
    return option.advanced || option.parts.size() > 4;
}

}  // namespace

QWidget* makeOptionForm(Workbench& workbench, JobDocument& document, const std::function<bool(const Option&)>& wanted) {
    auto* form = new QWidget;
    auto* layout = tightLayout<QVBoxLayout>(form);
    auto* fold = new QToolButton;
    fold->setObjectName("advanced");
    fold->setText("Advanced");
    fold->setAutoRaise(true);
    fold->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    fold->setIconSize({12, 12});
    fold->setArrowType(Qt::RightArrow);

    QList<OptionField*> fields;
    for (const bool advanced : {false, true}) {
        if (advanced) layout->addWidget(fold);
        for (const Option& option : optionTable())
            if (isFolded(option) == advanced && wanted(option)) {
                fields.append(new OptionField(workbench, document, option));
                layout->addWidget(fields.last());
            }
    }

    const auto refresh = [&workbench, &document, fields, fold] {
        const bool ofScan = &document == &workbench.document() && workbench.scan();
        const bool scanless = &document == &workbench.document() && !ofScan;
        bool anyAdvanced = false;
        for (OptionField* field : fields) {
            const Option& option = field->option();
            // What is set or wrong is never hidden.
            const bool urgent = document.job().has(option) || document.refusals().contains(option) ||
                                (ofScan && !workbench.problemWith(option).isEmpty());
            const bool available = ofScan ? workbench.scan()->resolved.whyUnavailable(option).empty()
                                          : !scanless || asTyped(document.job()).whyUnavailable(option).empty();
            const bool shown = urgent || (available && (!isFolded(option) || fold->arrowType() == Qt::DownArrow));
            anyAdvanced |= isFolded(option) && (available || urgent);
            if (shown) field->refresh();
            field->setVisible(shown);
        }
        fold->setVisible(anyAdvanced);
    };
    QObject::connect(fold, &QToolButton::clicked, form, [fold, refresh] {
        fold->setArrowType(fold->arrowType() == Qt::DownArrow ? Qt::RightArrow : Qt::DownArrow);
        refresh();
    });
    follow(workbench, form, refresh);
    return form;
}

}  // namespace tomodesk::gui
