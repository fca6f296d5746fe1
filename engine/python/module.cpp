// tomodesk._core: the public C++ interface for the package's Python code, which checks and converts what it is given.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "engine/api/jobs.hpp"
#include "engine/core/host_memory.hpp"
#include "tomodesk/tomodesk.hpp"

namespace tomodesk::api {
namespace {

namespace nb = nanobind;

template <class Float>
using Tensor = nb::ndarray<Float, nb::ndim<3>, nb::c_contig>;
using Input = Tensor<const float>;
using Output = Tensor<float>;
using Given = std::map<std::string, std::variant<Input, std::string, Numbers, double>>;

/// The package has asked DLPack to order a GPU array on the default stream.
template <class Float>
BasicArray<Float> arrayOf(const Tensor<Float>& tensor) {
    const std::int64_t* shape = tensor.shape_ptr();
    const bool onHost = tensor.device_type() == nb::device::cpu::value;
    return {tensor.data(), {shape[0], shape[1], shape[2]}, onHost ? -1 : tensor.device_id()};
}

Options optionsOf(const Given& given) {
    Options options;
    for (const auto& [name, value] : given)
        options[name] = std::visit(
            []<class Kind>(const Kind& held) -> Value {
                if constexpr (std::is_same_v<Kind, Input>)
                    return arrayOf(held);
                else
                    return held;
            },
            value);
    return options;
}

/// A message may quote a file whose name or text is not UTF-8.
nb::str decoded(const std::string& text) {
    return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

/// Runs work(monitor) without the GIL. Ctrl-C stops it, as does an exception from the listener.
template <class Work>
auto heard(nb::handle listener, Work work) {
    const Monitor monitor{[listener](const std::string& stage, double fraction) {
                              const nb::gil_scoped_acquire held;
                              if (PyErr_CheckSignals() != 0) throw nb::python_error();
                              listener.attr("progress")(stage, fraction);
                          },
                          [listener](const std::string& warning) {
                              const nb::gil_scoped_acquire held;
                              listener.attr("warning")(decoded(warning));
                          }};
    const nb::gil_scoped_release released;
    return work(monitor);
}

std::string asKeyword(std::string_view name) {
    std::string keyword(name);
    std::ranges::replace(keyword, '-', '_');
    return name == keys::overwrite.name ? "overwrite=True" : "`" + keyword + "`";
}

void translate(const std::exception_ptr& failure, void* /*payload*/) {
    const auto raise = [](PyObject* type, const std::exception& error) {
        PyErr_SetObject(type, decoded(worded(error.what(), wording)).ptr());
    };
    try {
        std::rethrow_exception(failure);
    } catch (const InputError& error) {
        raise(PyExc_ValueError, error);
    } catch (const std::invalid_argument& error) {
        raise(PyExc_ValueError, error);
    } catch (const OutOfDeviceMemory& error) {
        raise(PyExc_MemoryError, error);
    }
}

void bindOptions(nb::module_& core) {
    nb::class_<Option>(core, "Option")
        .def_ro("name", &Option::name)
        .def_ro("unit", &Option::unit)
        .def_ro("help", &Option::help)
        .def_ro("choices", &Option::choices)
        .def_prop_ro("default", &describeDefault)
        .def_prop_ro("of_geometry", [](const Option& option) { return takes(Taker::geometry, option); })
        .def_prop_ro("of_conversion", [](const Option& option) { return takes(Taker::conversion, option); })
        .def_prop_ro("of_measurement", [](const Option& option) { return takes(Taker::measurement, option); })
        .def_prop_ro("of_operator", [](const Option& option) { return takes(Taker::projector, option); })
        .def_prop_ro("of_scan", [](const Option& option) { return takes(Taker::scan, option); });
    const auto table = [] {
        std::vector<const Option*> all;
        for (const Option& each : optionTable()) all.push_back(&each);
        return all;
    };
    core.def("option_table", table, nb::rv_policy::reference);
    core.def("checked_numbers", [](const Given& given) {
        Job job;
        Progress unheard;
        layOver(job, Taker::projector, optionsOf(given), unheard);
        std::map<std::string_view, Numbers> checked;
        for (const auto& [option, value] : job.values()) checked[option->name] = std::get<Numbers>(value);
        return checked;
    });
}

void bindGeometry(nb::module_& core) {
    nb::class_<Grid>(core, "Grid")
        .def(nb::init<decltype(Grid::size), decltype(Grid::voxelSize), decltype(Grid::volumeCenter)>())
        .def_ro("size", &Grid::size)
        .def_ro("voxel_size", &Grid::voxelSize)
        .def_ro("volume_center", &Grid::volumeCenter);
    nb::class_<Geometry>(core, "Geometry")
        .def(nb::new_([](const Given& given, nb::handle listener) {
            return heard(listener, [&](const Monitor& monitor) { return Geometry(optionsOf(given), monitor); });
        }))
        .def_prop_ro("shape", &Geometry::shape)
        .def_prop_ro("vectors", &Geometry::vectors)
        .def_prop_ro("options", [](const Geometry& geometry) {
            std::map<std::string, std::variant<double, Numbers, std::string>> options;
            for (const auto& [name, value] : geometry.options()) {
                if (const auto* number = ValueReader::as<double>(value)) options[name] = *number;
                if (const auto* numbers = ValueReader::as<Numbers>(value)) options[name] = *numbers;
                if (const auto* text = ValueReader::as<std::string>(value)) options[name] = *text;
            }
            return options;
        });
}

template <auto Product>
void multiply(const Projector& projector, const Input& from, const Output& to, nb::handle listener) {
    heard(listener, [&](const Monitor& monitor) { (projector.*Product)(arrayOf(from), arrayOf(to), monitor); });
}

void bindProjector(nb::module_& core) {
    nb::class_<Projector>(core, "Projector")
        .def(nb::new_([](const Geometry& geometry, const Given& given, nb::handle listener) {
            return heard(listener,
                         [&](const Monitor& monitor) { return Projector(geometry, optionsOf(given), monitor); });
        }))
        .def_prop_ro("grid", &Projector::grid)
        // A converted output would be a copy, which nobody sees.
        .def("project", &multiply<&Projector::project>, nb::arg(), nb::arg().noconvert(), nb::arg())
        .def("backproject", &multiply<&Projector::backproject>, nb::arg(), nb::arg().noconvert(), nb::arg());
}

/// It borrows the arrays that it is made with, which the package keeps alive.
void bindScan(nb::module_& core) {
    nb::class_<Calibration>(core, "Calibration")
        .def_ro("center", &Calibration::center)
        .def_ro("center_uncertainty", &Calibration::centerUncertainty)
        .def_ro("tilt", &Calibration::tilt)
        .def_ro("tilt_uncertainty", &Calibration::tiltUncertainty)
        .def_ro("found", &Calibration::found)
        .def_ro("preset", &Calibration::preset);
    core.def("load_preset", &loadPreset);
    core.def("save_preset", &savePreset);
    nb::class_<Result>(core, "Result")
        .def_ro("grid", &Result::grid)
        .def_ro("device", &Result::device)
        .def_ro("residuals", &Result::residuals)
        .def_ro("found", &Result::found);
    nb::class_<Scan>(core, "Scan")
        .def_static("of_file",
                    [](const std::filesystem::path& path, const Given& given) { return Scan(path, optionsOf(given)); })
        .def_static(
            "of_frames",
            [](const Input& frames, const Given& given) { return Scan(arrayOf(frames), optionsOf(given)); },
            nb::arg().noconvert(), nb::arg())
        .def_static("joined", [](const std::vector<Scan>& scans,
                                 const Given& given) { return Scan::joined(scans, optionsOf(given)); })
        .def("at_time", &Scan::atTime)
        .def("times", &Scan::times, nb::call_guard<nb::gil_scoped_release>())
        .def("with_options", [](const Scan& scan, const Given& given) { return scan.with(optionsOf(given)); })
        .def("shape", &Scan::shape, nb::call_guard<nb::gil_scoped_release>())
        .def("grid", &Scan::grid, nb::call_guard<nb::gil_scoped_release>())
        .def("searched",
             [](const Scan& scan, nb::handle listener) {
                 return heard(listener, [&](const Monitor& monitor) { return scan.searched(monitor); });
             })
        .def("geometry",
             [](const Scan& scan, nb::handle listener) {
                 return heard(listener, [&](const Monitor& monitor) { return scan.geometry(monitor); });
             })
        .def("motion",
             [](const Scan& scan, nb::handle listener) {
                 return heard(listener, [&](const Monitor& monitor) { return scan.motion(monitor); });
             })
        .def("calibrate",
             [](const Scan& scan, nb::handle listener) {
                 return heard(listener, [&](const Monitor& monitor) { return scan.calibrate(monitor); });
             })
        .def(
            "line_integrals",
            [](const Scan& scan, const Output& stack, nb::handle listener) {
                heard(listener, [&](const Monitor& monitor) { scan.lineIntegrals(arrayOf(stack), monitor); });
            },
            nb::arg().noconvert(), nb::arg())
        .def(
            "reconstruct",
            [](const Scan& scan, const Output& volume, nb::handle listener) {
                return heard(listener,
                             [&](const Monitor& monitor) { return scan.reconstruct(arrayOf(volume), monitor); });
            },
            nb::arg().noconvert(), nb::arg());
    core.def("save", [](const std::filesystem::path& path, const Input& volume, const Grid& grid, bool overwrite,
                        nb::handle listener) {
        heard(listener, [&](const Monitor& monitor) { save(path, arrayOf(volume), grid, overwrite, monitor); });
    });
}

void bindConversion(nb::module_& core) {
    using Path = std::filesystem::path;
    core.def("convert_file",
             [](const Path& volume, const Path& output, const Given& given, bool overwrite, nb::handle listener) {
                 return heard(listener, [&](const Monitor& monitor) {
                     return convert(volume, output, optionsOf(given), overwrite, monitor);
                 });
             });
    core.def("convert_values", [](const Input& volume, const Grid& grid, const Path& output, const Given& given,
                                  bool overwrite, nb::handle listener) {
        return heard(listener, [&](const Monitor& monitor) {
            return convert(arrayOf(volume), grid, output, optionsOf(given), overwrite, monitor);
        });
    });
}

/// The fields of tomodesk.Measures. Its tables are the bytes of their records, and its maps are flat.
nb::dict fieldsOf(Measures found) {
    const auto records = [](const std::vector<Feature>& all) {
        return nb::bytes(all.data(), all.size() * sizeof(Feature));
    };
    const auto owned = [](std::vector<float>& values) {
        const nb::capsule owner(new std::vector(std::move(values)),
                                [](void* held) noexcept { delete static_cast<std::vector<float>*>(held); });
        auto& held = *static_cast<std::vector<float>*>(owner.data());
        return held.empty() ? nb::none() : nb::cast(nb::ndarray<nb::numpy, float>(held.data(), {held.size()}, owner));
    };
    nb::dict fields;
    fields["threshold"] = found.threshold;
    fields["smoothing"] = found.smoothing;
    fields["material_volume"] = found.materialVolume;
    fields["pore_volume"] = found.poreVolume;
    fields["selected_volume"] = found.selectedVolume;
    fields["porosity"] = found.porosity;
    fields["surface_area"] = found.surfaceArea;
    fields["cut_area"] = found.cutArea;
    fields["pores"] = records(found.pores);
    fields["particles"] = records(found.particles);
    fields["thickness"] = nb::none();
    if (const auto& walls = found.thickness)
        fields["thickness"] = std::map<std::string, double>{{"median", walls->median},
                                                            {"mean", walls->mean},
                                                            {"deviation", walls->deviation},
                                                            {"least", walls->least},
                                                            {"most", walls->most}};
    fields["grid"] = nb::cast(found.grid, nb::rv_policy::copy);
    fields["thickness_map"] = owned(found.thicknessMap);
    fields["label_map"] = owned(found.labelMap);
    return fields;
}

void bindMeasuring(nb::module_& core) {
    nb::class_<MeasureOutputs>(core, "MeasureOutputs")
        .def(nb::init<decltype(MeasureOutputs::files), bool, bool, bool>());
    core.def("measure_file", [](const std::filesystem::path& volume, const Given& given, const MeasureOutputs& outputs,
                                nb::handle listener) {
        return fieldsOf(heard(
            listener, [&](const Monitor& monitor) { return measure(volume, optionsOf(given), outputs, monitor); }));
    });
    core.def("measure_values", [](const Input& volume, const Grid& grid, const Given& given,
                                  const MeasureOutputs& outputs, nb::handle listener) {
        return fieldsOf(heard(listener, [&](const Monitor& monitor) {
            return measure(arrayOf(volume), grid, optionsOf(given), outputs, monitor);
        }));
    });
}

void bindAll(nb::module_& core) {
    // A daemon thread may hold objects at exit, which is no fault.
    nb::set_leak_warnings(false);
    wording = asKeyword;
    nb::register_exception_translator(translate);
    core.attr("version") = version();
    core.def("available_memory", &availableHostMemory);
    bindOptions(core);
    bindGeometry(core);
    bindProjector(core);
    bindScan(core);
    bindConversion(core);
    bindMeasuring(core);
}

}  // namespace
}  // namespace tomodesk::api

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's macro declares the parameter.
NB_MODULE(_core, core) {
    tomodesk::api::bindAll(core);
}
