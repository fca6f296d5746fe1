#include "gui/model/day/choice_names.hpp"

#include <QMap>

#include "gui/model/text.hpp"

namespace tomodesk::gui {

QString choiceName(const Option& option, const QString& choice) {
    // By the choice, or by "option choice" where the word alone says too little.
    static const QMap<QString, QString> names{{"auto", "Automatic"},
                                              {"algorithm fbp", "Filtered back-projection (FDK)"},
                                              {"fourier", "Fourier gridding"},
                                              {"sirt", "SIRT (simultaneous iterative)"},
                                              {"sart", "SART (algebraic)"},
                                              {"cgls", "CGLS (conjugate gradients)"},
                                              {"mlem", "MLEM (maximum likelihood)"},
                                              {"osem", "OSEM (ordered subsets)"},
                                              {"tv", "Total variation (TV)"},
                                              {"mbir", "Model-based (MBIR)"},
                                              {"chebyshev", "Chebyshev iteration"},
                                              {"ram-lak", "Ram-Lak (ramp)"},
                                              {"shepp-logan", "Shepp-Logan"},
                                              {"bartlett-hann", "Bartlett-Hann"},
                                              {"blackman-harris", "Blackman-Harris"},
                                              {"blackman-nuttall", "Blackman-Nuttall"},
                                              {"flat-top", "Flat top"},
                                              {"deg", "Degrees"},
                                              {"rad", "Radians"},
                                              {"hounsfield", "Hounsfield units"},
                                              {"bilateral", "Edge-preserving (bilateral)"},
                                              {"keep all", "All parts"},
                                              {"keep largest", "The largest part"},
                                              {"values attenuation", "Line integrals"},
                                              {"uint8", "8-bit unsigned"},
                                              {"uint16", "16-bit unsigned"},
                                              {"int16", "16-bit signed"},
                                              {"uint32", "32-bit unsigned"},
                                              {"int32", "32-bit signed"},
                                              {"float32", "32-bit float"},
                                              {"float64", "64-bit float"}};
    if (option.type != OptionType::choice || choice.isEmpty()) return choice;
    if (choice.endsWith("-be")) return choiceName(option, choice.chopped(3)) + ", big-endian";
    const QString plain = choice.first(1).toUpper() + choice.sliced(1);
    const QString name = names.value(qt(option.name) + " " + choice, names.value(choice, plain));
    return choice[0].isDigit() ? (name + " " + qt(option.unit)).trimmed() : name;
}

}  // namespace tomodesk::gui
