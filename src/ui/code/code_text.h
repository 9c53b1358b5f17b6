#pragma once

#include "ui/code/code_listing.h"
#include "ui/toolkit/phrase.h"

// Source lines and instructions as coloured text.
namespace rsvp::ui {

// Empty if the row's line has no text. So many columns are left out at its start.
Phrase source_phrase(const CodeListing& listing, const CodeRow& row, int first_column);

// A callee's name is shortened to keep it within `columns`.
Phrase instruction_phrase(const Instruction& instruction, int first_column, int columns);

std::string address_text(ModuleAddress address);

}  // namespace rsvp::ui
