#include "ui/toolkit/mouse.h"

#include <cstdlib>
#include <utility>

namespace rsvp::ui {

namespace {

// A hand shakes a little during a click.
constexpr int kLeastDragPixels = 3;

double share_along(int pixel, int start, int length) {
  return std::clamp((pixel - start + 0.5) / std::max(1, length), 0.0, 1.0);
}

}  // namespace

const Area* Mouse::top_area(const std::optional<Pixel>& place, bool Area::* wanted) const {
  if (!place) return nullptr;
  // A scroll bar lies over the rows that were declared after it.
  for (const Area& area : areas_) {
    if (area.*wanted && area.takes_drags && area.on_screen && area.box.holds(place->x, place->y))
      return &area;
  }
  const auto area = std::find_if(areas_.rbegin(), areas_.rend(), [&](const Area& each) {
    return each.*wanted && each.box.holds(place->x, place->y);
  });
  return area == areas_.rend() ? nullptr : &*area;
}

Reaction Mouse::act(const Area& area, Gesture gesture, const MouseEvent& event) const {
  const Box& box = area.box;
  const Pointed pointed{.gesture = gesture,
                        .spot = area.spot,
                        .x = share_along(event.x, box.x, box.width),
                        .y = share_along(event.y, box.y, box.height),
                        .from_x = share_along(pressed_at_.x, box.x, box.width),
                        .notches = event.notches,
                        .shift = event.shift,
                        .control = event.control};
  if (area.on_screen) {
    area.on_screen(pointed);
    return {.needs_redraw = true};
  }
  if (!area.command) return {pointed};
  // The right button is the key with Shift.
  Key key = binding_of(*area.command).key;
  key.shift = key.shift || event.shift || gesture == Gesture::RightClick;
  return {command_for(key).value_or(*area.command)};
}

Reaction Mouse::move(const MouseEvent& event, const std::optional<Pixel>& from) {
  if (held_ && event.kind == MouseEvent::Kind::Move) {
    is_dragging_ = is_dragging_ ||
                   std::abs(event.x - pressed_at_.x) + std::abs(event.y - pressed_at_.y) >= kLeastDragPixels;
    if (is_dragging_) return act(*held_, Gesture::Drag, event);
  }
  return {.needs_redraw = top_area(from, &Area::follows_pointer) != nullptr ||
                          top_area(pointer_, &Area::follows_pointer) != nullptr ||
                          top_area(from, &Area::takes_clicks) != top_area(pointer_, &Area::takes_clicks)};
}

Reaction Mouse::handle(const MouseEvent& event) {
  using Kind = MouseEvent::Kind;
  const std::optional<Pixel> from = std::exchange(pointer_, Pixel{event.x, event.y});
  if (event.kind == Kind::Leave) pointer_.reset();
  if (event.kind == Kind::Move || event.kind == Kind::Leave) return move(event, from);
  if (event.kind == Kind::Wheel) {
    const Area* area = top_area(pointer_, &Area::takes_wheel);
    return area != nullptr ? act(*area, Gesture::Wheel, event) : Reaction{};
  }
  if (const std::optional<Area> held = std::exchange(held_, std::nullopt);
      held && held->waits_for_release && event.kind == Kind::Release)
    return act(*held, is_dragging_ ? Gesture::DragEnd : Gesture::Click, event);
  const Area* area = top_area(pointer_, &Area::takes_clicks);
  if (event.kind == Kind::Release || area == nullptr) return {};
  pressed_at_ = *pointer_;
  is_dragging_ = false;
  if (event.kind == Kind::RightPress) return act(*area, Gesture::RightClick, event);
  const bool waits = area->waits_for_release;
  if (area->takes_drags && (!waits || event.kind == Kind::Press)) held_ = *area;
  if (held_ && waits) return {};
  return act(*area, event.kind == Kind::Press ? Gesture::Click : Gesture::DoubleClick, event);
}

}  // namespace rsvp::ui
