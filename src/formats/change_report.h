#pragma once

#include "formats/report_findings.h"
#include "formats/report_table.h"

// What the text and the HTML report say of a comparison. The report must have one.
namespace rsvp {

// The verdict, and the functions that changed.
std::vector<ReportFinding> change_findings(const Report& report);
ReportTable changes_table(const Report& report);

}  // namespace rsvp
