#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "engine/job/job.hpp"

namespace tomodesk {

/// Each test runs in a new, empty folder.
class InScratchFolder : public testing::Test {
protected:
    InScratchFolder() {
        std::string name = std::filesystem::temp_directory_path() / "tomodesk-XXXXXX";
        folder = std::filesystem::canonical(mkdtemp(name.data()));
        std::filesystem::current_path(folder);
    }
    ~InScratchFolder() override {
        std::filesystem::current_path(earlier_);
        std::filesystem::remove_all(folder);
    }

    static void writeText(const std::filesystem::path& file, const std::string& text) { std::ofstream(file) << text; }
    static std::string readText(const std::filesystem::path& file) {
        std::ifstream stream(file);
        return {std::istreambuf_iterator<char>(stream), {}};
    }

    std::filesystem::path folder;

private:
    std::filesystem::path earlier_ = std::filesystem::current_path();
};

using Typed = std::vector<std::pair<std::string, std::string>>;

inline Job with(Job job, const Typed& options) {
    for (const auto& [name, text] : options) job.setText(option(name), text);
    return job;
}

/// The message of the InputError that `call` throws.
template <class Call>
std::string refusal(Call call) {
    try {
        call();
    } catch (const InputError& error) {
        return error.what();
    }
    return "(accepted)";
}

}  // namespace tomodesk
