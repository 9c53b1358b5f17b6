#include "ui/functions/function_phrases.h"

#include "analysis/wording/wording.h"

namespace rsvp::ui {

bool is_kernel_function(const Snapshot& snapshot, FunctionId function) {
  const ModuleId module = snapshot[function].module;
  return module && snapshot[module].kind == Module::Kind::Kernel;
}

Phrase kernel_mark(const Snapshot& snapshot, FunctionId function) {
  return is_kernel_function(snapshot, function) ? faint(" [k]") : Phrase();
}

Phrase function_title(const Snapshot& snapshot, FunctionId function, int columns, int module_rank) {
  const std::string& name = snapshot[function].name;
  const std::string module = snapshot.module_name_of(function);
  return Phrase(shorten_name(name, columns), name_colour(snapshot[function], theme::kAccent), true) +
         optional_part(module_rank, label(module.empty() || module == name ? "" : " in " + module));
}

Phrase amount_phrase(const ProfileView& profile, const Tally& tally, std::string_view adjective) {
  const std::string before_noun = adjective.empty() ? "" : " " + std::string(adjective);
  if (profile.is_timed)
    return figure(profile.text_of(tally)) + label(adjective.empty() ? "" : before_noun + " time");
  if (profile.query.measure().is_of_blocks) return figure(profile.text_of(tally)) + label(before_noun);
  const std::string noun = " " + std::string(profile.unit()) + (tally.samples == 1 ? "" : "s");
  return figure(profile.text_of(tally)) + label(before_noun) +
         optional_part(adjective.empty() ? 0 : 2, label(noun));
}

Phrase change_phrase(const std::optional<Change>& change) {
  if (!change) return faint(kUnknownFigure);
  if (change->is_noise) return faint(difference_text(*change));
  return {difference_text(*change), change->difference() > 0 ? theme::kGrown : theme::kShrunk, true};
}

Phrase former_amount_phrase(const Change& change, const Comparison& comparison) {
  return label("was ") + figure(quantity_text(change.before, change.quantity)) +
         optional_part(2, label(comparison.per_text())) + label(", ") +
         (change.is_noise ? faint("within noise") : change_phrase(change));
}

}  // namespace rsvp::ui
