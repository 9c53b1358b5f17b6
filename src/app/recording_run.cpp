#include "app/recording_run.h"

namespace rsvp {

bool run_on_recording(Options options) {
  throw Error("this version cannot open " + options.recording);
}

}  // namespace rsvp
