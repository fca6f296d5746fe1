#include "gui/panels/dialogs.hpp"
#include "gui/panels/option_field.hpp"
#include "gui/panels/panel.hpp"

namespace tomodesk::gui {
namespace {

void askForName(Panel& panel, Presets& presets) {
    auto* dialog = new QInputDialog(panel.window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Save a scanner preset");
    dialog->setLabelText("The geometry, flats and corrections are saved under this name:");
    dialog->setTextValue(presets.inUse().name.isEmpty() ? "My scanner" : presets.inUse().name);
    QObject::connect(dialog, &QInputDialog::textValueSelected, &panel, [&panel, &presets](const QString& typed) {
        const QString name = typed.trimmed();
        if (!presets.names().contains(name) || name == presets.inUse().name) return presets.save(name);
        askQuestion(&panel, "There is a preset “" + name + "”. Replace it?", QMessageBox::Yes,
                    [&presets, name](auto) { presets.save(name); });
    });
    dialog->open();
}

}  // namespace

void addPresetChooser(Panel& panel, Workbench& workbench, bool editable) {
    Presets& presets = workbench.presets();
    QComboBox* box = makeComboBox();
    box->setToolTip(
        plainTip("The geometry, flats and corrections of a scanner. The next scan with such frames takes "
                 "the preset that you choose."));
    QObject::connect(box, &QComboBox::activated, box,
                     [box, &presets] { presets.choose(box->currentData().toString()); });
    QWidget* row = panel.addRow("Scanner preset", {box});
    panel.onRefresh([=, &presets, listed = std::make_shared<QStringList>()] {
        if (std::exchange(*listed, presets.names()) != presets.names() || box->count() == 0) {
            box->clear();
            box->addItem("None", "");
            for (const QString& name : presets.names()) box->addItem(name, name);
        }
        box->setCurrentIndex(std::max(0, box->findData(presets.inUse().name)));
        row->setVisible(editable || box->count() > 1);
    });
    if (!editable) return;
    const auto remove = [&panel, &presets] {
        askQuestion(&panel, "Delete the preset “" + presets.inUse().name + "”?", QMessageBox::Yes,
                    [&presets, name = presets.inUse().name](auto) { presets.remove(name); });
    };
    panel.addRow({}, {panel.button("Save as preset…", [&panel, &presets] { askForName(panel, presets); }),
                      panel.button("Delete preset", remove, [&presets] { return !presets.inUse().name.isEmpty(); })});
}

}  // namespace tomodesk::gui
