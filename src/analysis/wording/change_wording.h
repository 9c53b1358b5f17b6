#pragma once

#include <string>
#include <vector>

#include "analysis/comparison/comparison.h"

// How a comparison is put into words, the same in the window and in reports.
namespace rsvp {

// "Worse than before.rsvp".
std::string verdict_text(const Comparison& comparison);
// "fps", "frame p99", "CPU time per frame".
std::string label_of(const FigureChange& figure, const WorkUnit& unit);
// "16.7 ms to 33.4 ms".
std::string from_to_text(const Change& change);
// "+100%", "~+2%" within the noise, or "new".
std::string percent_change_text(const Change& change);
// "+4.21 ms", or "~+0.10 ms" within the noise.
std::string marked_difference_text(const Change& change);

// On failures, on a busy machine, and on causes: "No longer seen: autosave (3 delays lost 150 ms)."
std::vector<std::string> cause_sentences(const Verdict& verdict);
// "parse went from 1.20 ms to 2.41 ms per frame", with the next few that changed. Or that none did.
std::string changed_functions_text(const Comparison& comparison);
// A sentence on how the two sides were made comparable, where that was inferred. Otherwise empty.
std::string inferred_work_text(const WorkUnit& unit);

}  // namespace rsvp
