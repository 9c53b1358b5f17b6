#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "formats/recording/schema.h"
#include "formats/recording/wire.h"

// Walks values by the lists in schema.h, and proves that those are complete.
namespace rsvp::wire {

using What = EventKinds::Variant;
using Stack = std::vector<LocationId>;

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T>
concept Composite = requires(const T& value) { layout_of(value); };

template <class T>
inline constexpr std::uint64_t kTagOf = decltype(layout_of(std::declval<T>()))::kTag;

namespace detail {

template <auto Member>
struct AnyField {
  template <class T>
  operator T() const;
};

template <class T, auto... Members>
concept HasMoreFields = requires { T{AnyField<Members>{}..., AnyField<0>{}}; };

template <class T, class Visit, auto... Members>
void visit_fields(T& value, Visit& visit, Fields<Members...> /*fields*/) {
  static_assert(!HasMoreFields<std::remove_const_t<T>, Members...>,
                "add the new field to the end of its list in formats/recording/schema.h");
  (visit(value.*Members), ...);
}

// Compilers print a value without a name as a cast, such as (Topic)12.
template <auto Value>
constexpr bool is_enumerator() {
  const std::string_view name = __PRETTY_FUNCTION__;
  return name[name.find_last_not_of("0123456789]")] != ')';
}

template <class Enum, auto... Enumerators>
constexpr auto list_choices(Choices<Enumerators...> /*choices*/) {
  static_assert(is_enumerator<Enum{}>() && !is_enumerator<static_cast<Enum>(sizeof...(Enumerators))>(),
                "add the new enumerator to the end of its list in formats/recording/schema.h");
  return std::array{Enumerators...};
}

template <class... Kinds>
constexpr bool have_own_tags(const std::variant<Kinds...>* /*what*/) {
  static_assert((Composite<Kinds> && ...), "add the new event to formats/recording/schema.h");
  std::array tags{kTagOf<Kinds>...};
  std::ranges::sort(tags);
  return tags.front() >= kFirstEventTag && std::ranges::count(tags, kTagOf<WarningText>) == 0 &&
         std::ranges::adjacent_find(tags) == tags.end();
}

static_assert(have_own_tags(static_cast<What*>(nullptr)), "each event needs a tag of its own");

}  // namespace detail

template <class Enum>
inline constexpr auto kChoices = detail::list_choices<Enum>(decltype(choices_of(Enum{})){});

static_assert(std::ranges::equal(kChoices<Mode>, kMeasures, {}, {}, &Measure::mode),
              "each Mode needs its row in kMeasures, in order");

template <class T, class Visit>
void for_each_field(T& value, Visit visit) {
  detail::visit_fields(value, visit, decltype(layout_of(value)){});
}

// Calls `visit` with the type of each event, until it returns true.
template <class Visit>
bool any_kind_of_event(Visit visit) {
  return [&]<class... Kinds>(const std::variant<Kinds...>*) {
    return (visit(std::type_identity<Kinds>{}) || ...);
  }(static_cast<What*>(nullptr));
}

// What a value costs a reader beyond its own bytes; see kMaxWeightPerByte.
inline constexpr std::uint64_t kEventWeight = 256;
inline constexpr std::uint64_t kItemWeight = 64;
inline constexpr std::uint64_t kTextByteWeight = 4;
inline constexpr std::uint64_t kFrameWeight = 1;

}  // namespace rsvp::wire
