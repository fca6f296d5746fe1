// What is measured, as a PDF report and as one table for many volumes.
#pragma once

#include "engine/run/volume/analysis.hpp"

namespace tomodesk {

/// Names and values with units, for people.
std::vector<std::pair<std::string, std::string>> describeMeasures(const Measures& measures);

/// With the job, its `findings` (plain sentences), the middle slices, the results, charts and the largest pores.
/// `name` is the sample's.
void writeReport(const std::filesystem::path& file, const std::string& name, const Job& job,
                 const std::vector<std::string>& findings, const Analysis& analysis, bool overwrite,
                 Progress& progress);

struct SummaryRow {
    std::string name;
    /// Absent if it failed, with this `error`.
    std::optional<Measures> measures;
    std::string error;
};

/// A CSV file with a line for each.
void writeSummary(const std::filesystem::path& file, const std::vector<SummaryRow>& rows, bool overwrite);

}  // namespace tomodesk
