// The values that options have for one job.
#pragma once

#include <algorithm>
#include <map>

#include "engine/options/option.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// Typed reading, for a Holder whose `find` gives an option's value or null.
template <class Holder>
struct ReadsOptions {  // NOLINT(bugprone-crtp-constructor-accessibility): holders are aggregates
    bool has(const Option& option) const { return holder().find(option) != nullptr; }
    /// Absent if the option has no value of this kind.
    template <class T>
    std::optional<T> as(const Option& option) const {
        const T* value = std::get_if<T>(holder().find(option));
        return value ? std::optional<T>(*value) : std::nullopt;
    }
    template <class T>
    std::optional<T> get(const Key<T>& key) const {
        return as<T>(key);
    }
    /// For options that have such a value.
    double number(const Key<double>& key) const { return get(key).value(); }
    std::string choice(const Key<std::string>& key) const { return get(key).value(); }
    /// Its file, or what stands for that; else null.
    const Value* source(const Option& option) const {
        const Value* value = holder().find(option);
        return isSource(value) ? value : nullptr;
    }

    bool operator==(const ReadsOptions&) const = default;

private:
    const Holder& holder() const { return static_cast<const Holder&>(*this); }
};

/// Where a value came from: the scan's file, an automatic search, the job, or the option's default.
enum class Origin { file, found, typed, fallback };

struct Setting {
    Value value;
    Origin origin = Origin::fallback;
};

struct Settings : ReadsOptions<Settings> {
    std::map<OptionId, Setting> settings;
    /// Why the job can't run, at most one for each option.
    std::vector<OptionError> errors;
    std::vector<std::string> warnings;

    const Value* find(const Option& option) const {
        const auto found = settings.find(option);
        return found == settings.end() ? nullptr : &found->second.value;
    }
    /// Absent if it has no value.
    std::optional<Origin> origin(const Option& option) const {
        return has(option) ? std::optional(settings.at(option).origin) : std::nullopt;
    }
    /// Unless it has a value already.
    void byDefault(const Option& option, Value value) { settings.emplace(option, Setting{std::move(value)}); }
    /// Throws the first of `errors`.
    void check() const {
        if (!errors.empty()) throw OptionError(errors.front());
    }
};

/// Throws the job's first error, and passes its warnings on.
inline void accept(const Settings& job, Progress& progress) {
    job.check();
    for (const std::string& warning : job.warnings) progress.warn(warning);
}

/// Unless its option has an error already.
inline void addError(Settings& job, const OptionError& error) {
    if (std::ranges::count(job.errors, error.option(), &OptionError::option) == 0) job.errors.push_back(error);
}

/// Runs `step`, and notes its bad input in the job's errors. True if there was none.
template <class Step>
bool attempt(Settings& job, const Option& option, Step step) {
    try {
        blaming(option, step);
        return true;
    } catch (const OptionError& error) {
        addError(job, error);
        return false;
    }
}

}  // namespace tomodesk
