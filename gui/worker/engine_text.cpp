#include "gui/worker/engine_text.hpp"

#include "engine/job/options/options.hpp"

namespace tomodesk::gui {

QString qt(std::string_view text) {
    const Wording asLabel = [](std::string_view name) {
        const Option* found = findOption(name);
        return fmt::format("“{}”", found != nullptr ? found->label : name);
    };
    return QString::fromStdString(worded(text, asLabel));
}

}  // namespace tomodesk::gui
