#include "gui/panels/option_help.hpp"

#include "gui/panels/dialogs.hpp"

namespace tomodesk::gui {
namespace {

struct Offer {
    QString text, icon;
    std::function<void()> take;
};

/// Over a full and a half turn, without and with a view at the end. None for a single view.
QList<Offer> usualSpreads(const ResolvedJob& job, const std::function<void(const QString&)>& set) {
    QList<Offer> spreads;
    const Index views = job.frames.planes;
    if (views < 2) return spreads;
    const bool radians = job.get(keys::angleUnit) == "rad";
    for (const auto& [name, arc] : {std::pair("Full turn", 360.0), std::pair("Half turn", 180.0)})
        for (const Index steps : {views, views - 1}) {
            const double step = arc / steps;
            const QString text = QString("%1%2: 0° to %3° in steps of %4°")
                                     .arg(name, steps == views ? "" : " with both ends",
                                          numberText(step * (views - 1), 6), numberText(step));
            spreads.append({text, "", [=] { set("0:" + numberText(radians ? qDegreesToRadians(step) : step, 8)); }});
        }
    return spreads;
}

/// Such as "from 0° to 357°"; empty if the job has no angles.
QString describeAngles(const ResolvedJob& job) {
    if (!job.circular || job.circular->angles.empty()) return {};
    const std::vector<double>& angles = job.circular->angles;
    return QString("from %1° to %2°").arg(numberText(angles.front(), 6), numberText(angles.back(), 6));
}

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
    if (option == keys::angles && workbench.scan()) offers += usualSpreads(workbench.scan()->resolved, set);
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
    const bool confirmed = std::ranges::count(job.found, OptionId(option), &FoundValue::option) > 0;
    const bool assumed = job.origin(option) == Origin::fallback && !confirmed;
    if (option == keys::angles) {
        const QString span = describeAngles(job);
        if (assumed) return {span.isEmpty() ? "Assumed; the scan gives none" : "Assumed to run " + span, true};
        return {span.isEmpty() ? "" : QString("%1 views %2").arg(QString::number(job.frames.planes), span)};
    }
    if (option == keys::beam && assumed && job.choice(keys::beam) == "parallel")
        return {"Assumed; lab scanners use cone", true};
    if (option == keys::pixelSize && assumed) return {"Assumed; lengths are not to scale", true};
    if (option == keys::iterations && job.iterative() && runsUntilConverged(job.method(), job))
        return {"At most; it stops once converged"};
    if (option == keys::center && assumed) return {"Assumed to be the middle", true};
    if (option == keys::flat && !job.has(option) && job.flatCount == 0)
        return {"Guessed from the brightest pixels", true};
    return {};
}

QString describeGuesses(const ResolvedJob& job) {
    QStringList labels;
    for (const Option& each : optionTable())
        if (job.whyUnavailable(each).empty() && noteOn(each, job).assumed) labels << qt(each.label).toLower();
    return labels.isEmpty() ? "" : "Still guessed: " + labels.join(", ") + ".";
}

}  // namespace tomodesk::gui
