#include "gui/panels/option_help.hpp"

#include <QtWidgets>

#include "gui/model/angles.hpp"
#include "gui/model/text.hpp"
#include "gui/panels/dialogs.hpp"
#include "gui/views/plain_text.hpp"
#include "gui/views/symbols.hpp"

namespace tomodesk::gui {
namespace {

struct Offer {
    QString text, icon;
    std::function<void()> take;
};

QList<Offer> offersFor(Workbench& workbench, JobDocument& document, const Option& option, QWidget* parent) {
    QList<Offer> offers;
    const auto set = [&document, &option](const QString& text) { document.setText(option, text); };
    const auto offerPath = [&](const QString& text, Ask what) {
        offers.append({text, what == Ask::file ? "file" : "start", [=, &document, &option] {
                           askForPath(parent, what, qt(option.label), {}, document.job().scan().parent_path(),
                                      [set](const std::filesystem::path& path) { set(pathText(path)); });
                       }});
    };
    for (const std::string_view choice : option.choices)
        offers.append({"Set to " + qt(choice), choice == "auto" ? "find" : "", [=] { set(qt(choice)); }});
    if (option == keys::angles && workbench.scan())
        for (const Spread& spread : usualSpreads(workbench.scan()->resolved))
            offers.append({spread.name, "", [=] { set(spread.value); }});
    if (option == keys::flat)
        offers.append(
            {"The air in a projection…", "box", [&workbench] { workbench.panes().pickAir(Tool::flatLevel); }});
    if (option == keys::airPatch)
        offers.append(
            {"Drag the patch on a projection", "box", [&workbench] { workbench.panes().pickAir(Tool::airPatch); }});

    if (option.type == OptionType::numberOrFile) {
        offerPath("An image or a stack…", Ask::file);
        offerPath("A folder of images…", Ask::folder);
    }
    if (option.type == OptionType::anglesOrFile) offerPath("A file with an angle for each view…", Ask::file);
    if (option.type == OptionType::file) offerPath("A file…", Ask::file);
    if (option.type == OptionType::folder) offerPath("A folder…", Ask::folder);
    return offers;
}

}  // namespace

QWidget* makeOffers(Workbench& workbench, JobDocument& document, const Option& option) {
    auto button = std::make_unique<QToolButton>();
    const auto offers = [&workbench, &document, &option, parent = button.get()] {
        return offersFor(workbench, document, option, parent);
    };
    const QList<Offer> first = offers();
    if (first.isEmpty()) return nullptr;
    button->setText("Choose for " + qt(option.label));
    if (first.size() == 1 && option != keys::angles) {
        button->setIcon(symbol(first[0].icon));
        button->setToolTip(plainTip(first[0].text));
        QObject::connect(button.get(), &QToolButton::clicked, button.get(), first[0].take);
        return button.release();
    }
    button->setIcon(symbol("choose"));
    button->setToolTip(plainTip(button->text()));
    // Made anew each time, since the offers follow the scan.
    QObject::connect(button.get(), &QToolButton::clicked, button.get(), [offers, parent = button.get()] {
        auto* menu = new QMenu(parent);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        menu->setAttribute(Qt::WA_NoMouseReplay);
        for (const Offer& offer : offers())
            menu->addAction(offer.icon.isEmpty() ? QIcon() : symbol(offer.icon), offer.text, parent, offer.take);
        menu->popup(parent->mapToGlobal(QPoint(0, parent->height())));
    });
    return button.release();
}

Note noteOn(const Option& option, const ResolvedJob& job) {
    const auto setting = job.settings.find(option);
    const bool absent = setting == job.settings.end();
    const bool confirmed = std::ranges::count(job.found, OptionId(option), &FoundValue::option) > 0;
    const bool assumed = !absent && setting->second.origin == Origin::fallback && !confirmed;
    if (option == keys::angles) {
        const QString span = describeAngles(job);
        if (assumed) return {span.isEmpty() ? "Assumed; the scan gives none" : "Assumed to run " + span, true};
        return {span.isEmpty() ? "" : QString("%1 views %2").arg(QString::number(job.frames.planes), span)};
    }
    if (option == keys::beam && assumed && job.choice(keys::beam) == "parallel")
        return {"Assumed; lab scanners use cone", true};
    if (option == keys::pixelSize && assumed) return {"Assumed; lengths are not to scale", true};
    if (option == keys::center && assumed) return {"Assumed to be the middle", true};
    if (option == keys::flat && absent && job.flatCount == 0) return {"Guessed from the brightest pixels", true};
    return {};
}

QString describeGuesses(const ResolvedJob& job) {
    QStringList labels;
    for (const Option& each : optionTable())
        if (job.whyUnavailable(each).empty() && noteOn(each, job).assumed) labels << qt(each.label).toLower();
    return labels.isEmpty() ? "" : "Still guessed: " + labels.join(", ") + ".";
}

}  // namespace tomodesk::gui
